#include "web/page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/embedded.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/results/result.h"
#include "core/space/workload.h"
#include "formats/spec/writers/header_writer.h"
#include "formats/winners/cub_header.h"

namespace warpsweep {

std::span<const EmbeddedFile> WebFiles();

namespace {

std::string Joined(std::string_view ending) {
  std::string text;
  for (const EmbeddedFile& file : WebFiles()) {
    if (file.path.ends_with(ending)) text.append(file.text).append("\n");
  }
  return text;
}

}  // namespace

std::string Compact(const Json& data) {
  return absl::StrReplaceAll(data.dump(-1, ' ', false, Json::error_handler_t::replace),
                             {{"<", "\\u003c"}});
}

std::string PageHtml(const Json& data, bool live) {
  static const std::string kScript = Joined(".js");
  // Only this very script may run, whatever a name or a log might smuggle in.
  static const std::string kHash = absl::Base64Escape(absl::HexStringToBytes(Sha256(kScript)));
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{}'; style-src 'unsafe-inline'; img-src data:; connect-src {}">
<title>warpsweep</title>
<link rel="icon" href="data:,">
<style>{}</style>
<main data-live="{}"></main>
<script type="application/json" id="data">{}</script>
<script>{}</script>
</html>
)",
                     kHash, live ? "'self'" : "'none'", Joined(".css"), live, Compact(data),
                     kScript);
}

std::string CodeOf(const v1::Answer& answer) {
  try {
    if (!answer.base().params().fields().empty()) return FormatHeader({answer});
    if (FitsCubHeader(answer)) return FormatCubHeader({answer}, "warpsweep_tuned");
  } catch (const Error& error) {
    return fmt::format("// There is no header: {}\n", error.what());
  }
  return "";
}

Json JobData(const v1::DescribeJobResponse& job) {
  Json data = ToJson(job);
  data["page"] = "job";
  // Four decimals halve the size of a large page.
  for (Json& algorithm : data.at("algorithms")) {
    for (Json& score : algorithm.at("scores")) score = std::round(score.get<double>() * 1e4) / 1e4;
  }
  const auto search = std::ranges::find(job.job().searches(), job.search_id(), &v1::Search::id);
  if (search == job.job().searches().end() || !search->has_winner()) return data;
  v1::Answer answer = AnswerOf(job.plan(), *search);
  answer.mutable_problem()->clear_source();
  data["code"] = CodeOf(answer);
  return data;
}

}  // namespace warpsweep
