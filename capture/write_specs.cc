#include "capture/write_specs.h"

#include <algorithm>

#include "capture/describe/settle.h"
#include "capture/symbol.h"
#include "core/units.h"
#include "spec/code/kernel_sites.h"

namespace warpsweep::capture {
namespace {

constexpr double kLeastWeight = 0.02;

// Keeps the launches that stand for the most time, among those that one spec can hold.
void ChooseLaunches(const Tally::Kernel& kernel, size_t most, Draft::Subject& subject) {
  std::vector<Snapshot>& launches = subject.launches;
  const auto weigh = [&] {
    std::vector<Shape> shapes;
    std::ranges::transform(launches, std::back_inserter(shapes), &Snapshot::shape);
    subject.weights = Tally::Weights(kernel, shapes);
  };
  weigh();
  const Snapshot heaviest =
      launches[std::ranges::max_element(subject.weights) - subject.weights.begin()];
  std::erase_if(launches, [&](const Snapshot& launch) { return !AreAlike(launch, heaviest); });
  for (weigh(); launches.size() > most || std::ranges::min(subject.weights) < kLeastWeight; weigh())
    launches.erase(launches.begin() +
                   (std::ranges::min_element(subject.weights) - subject.weights.begin()));
}

std::string WhyMissed(const Tally::Kernel& kernel) {
  if (kernel.in_graphs == kernel.launches) return "only CUDA graphs launch it";
  if (!kernel.refusal.empty()) return kernel.refusal;
  return "its launches passed before it was known to matter, or --skip is too high; name it with "
         "--kernel";
}

// Returns the spec's text, and adds what the user should know to `kernel`.
std::string MakeSpec(const Draft::Subject& subject, SourceFinder& finder, Bench& bench,
                     const std::filesystem::path& folder, v1::CapturedKernel& kernel) {
  const auto settle = [&](const Source* source) {
    Draft draft(subject, source);
    for (const std::string& note : Settle(draft, folder, bench)) kernel.add_notes(note);
    return draft.Text();
  };
  std::string why_not;
  std::optional<Error> with_source;
  if (const std::optional<Source> source =
          finder.Find(subject.symbol, subject.launches.front(), why_not)) {
    try {
      std::string text = settle(&*source);
      kernel.set_source(source->path);
      kernel.mutable_launch_sites()->Assign(source->facts.launch_sites.begin(),
                                            source->facts.launch_sites.end());
      if (!source->same_code) {
        kernel.add_notes(
            "the source gives the program's answers, but not its very machine code, so times "
            "may differ; --compile-commands or --options gives the build's flags");
      }
      return text;
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::kFailed) throw;
      with_source = error;
      why_not =
          fmt::format("with {}, {}", source->path.filename().string(), OneLine(error.what(), 400));
    }
  }
  std::string text;
  try {
    text = settle(nullptr);
  } catch (const Error& error) {
    throw with_source.value_or(error);  // The first has the source's names.
  }
  kernel.add_notes(
      fmt::format("only its launch can be tuned, since {}; --source names a file", why_not));
  return text;
}

}  // namespace

v1::Capture Rank(const Observations& seen) {
  v1::Capture capture;
  capture.set_version(1);
  capture.set_gpu_seconds(seen.tally.seconds());
  capture.mutable_notes()->Assign(seen.notes.begin(), seen.notes.end());
  for (const Tally::Kernel* tallied : seen.tally.Ranked()) {
    v1::CapturedKernel& kernel = *capture.add_kernels();
    kernel.set_symbol(OneLine(tallied->symbol));
    kernel.set_name(OneLine(Demangle(tallied->symbol).name));
    kernel.set_gpu_seconds(tallied->seconds);
    kernel.set_share(tallied->seconds > 0 ? tallied->seconds / seen.tally.seconds() : 0);
    kernel.set_launches(tallied->launches);
  }
  return capture;
}

std::set<std::string> WriteSpecs(const Observations& seen, size_t most_launches,
                                 SourceFinder& finder, Bench& bench,
                                 const std::filesystem::path& folder,
                                 const std::function<void(const std::string&)>& announce,
                                 v1::Capture& capture) {
  std::set<std::string> needed;
  Names names;
  for (int k = 0; const Tally::Kernel* tallied : seen.tally.Ranked()) {
    v1::CapturedKernel& kernel = *capture.mutable_kernels(k++);
    if (!seen.tally.IsChosen(*tallied)) continue;
    if (!seen.snapshots.contains(tallied->symbol)) {
      kernel.set_reason(WhyMissed(*tallied));
      continue;
    }
    Draft::Subject subject{names.Take(std::string(spec::PlainName(kernel.name()))),
                           tallied->symbol};
    subject.launches = seen.snapshots.at(tallied->symbol);
    ChooseLaunches(*tallied, most_launches, subject);
    capture.set_gpu(OneLine(subject.launches.front().gpu_model));
    subject.heading =
        fmt::format("{} took {:.1f}% of the program's GPU time on {}, in {} launch{}.",
                    OneLine(kernel.name(), 200), 100 * kernel.share(), capture.gpu(),
                    FormatCount(kernel.launches()), kernel.launches() == 1 ? "" : "es");
    announce(subject.name);
    std::string text;
    try {
      text = MakeSpec(subject, finder, bench, folder, kernel);
    } catch (const Error& error) {
      kernel.set_reason(OneLine(error.what(), 800));
      continue;
    }
    kernel.set_spec(subject.name + ".toml");
    ReplaceFile(folder / kernel.spec(), text);
    const auto need = [&](const std::string& path) {
      if (text.find(path) != std::string::npos) needed.insert(path);
    };
    for (const Snapshot& launch : subject.launches) {
      need(launch.cubin);
      for (const Snapshot::Memory& memory : launch.memory)
        std::ranges::for_each(std::array{memory.before, memory.after}, need);
    }
  }
  return needed;
}

}  // namespace warpsweep::capture
