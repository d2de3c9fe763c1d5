#include "server/fleet/fleet_health.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/results/statistics.h"
#include "core/text.h"
#include "core/toolchain.h"

namespace warpsweep {
namespace {

constexpr double kTolerance = 0.03;  // Bandwidth may differ by this share.

// Returns an empty string unless the card trails the median of its model's other cards.
std::string Shortfall(const WorkerRecord& card, const Workers& fleet) {
  std::vector<double> others;
  for (const auto& [id, other] : fleet) {
    if (id != card.id && other.calibration &&
        other.environment().gpu().model() == card.environment().gpu().model())
      others.push_back(Ceiling(*other.calibration));
  }
  if (!card.calibration || others.empty()) return "";
  const double own = Ceiling(*card.calibration);
  const double usual = Median(others);
  if (own >= usual * (1 - kTolerance)) return "";
  return fmt::format("its {:.0f} GB/s are {:.1f}% below its siblings' {:.0f}", own,
                     100 * (1 - own / usual), usual);
}

}  // namespace

double Ceiling(const v1::Calibration& card) {
  return std::max(card.copy_gb_per_second(), card.triad_gb_per_second());
}

std::vector<v1::Worker> DescribeWorkers(const Workers& fleet) {
  std::vector<v1::Worker> list;
  for (const auto& [id, record] : fleet) {
    v1::Worker& worker = list.emplace_back();
    worker.set_id(id);
    worker.set_host(record.info->host());
    *worker.mutable_environment() = record.environment();
    worker.set_draining(record.draining);
    worker.set_compilers(record.info->compilers());
    if (record.calibration) *worker.mutable_calibration() = *record.calibration;
    if (record.calibration_due) {
      worker.set_health(v1::WORKER_HEALTH_CALIBRATING);
    } else if (!record.calibration_error.empty() || !record.lease_error.empty()) {
      worker.set_health(v1::WORKER_HEALTH_FAILING);
      worker.set_message(record.calibration_error.empty()
                             ? "its last lease failed: " +
                                   Printable(Split(record.lease_error, '\n').front(), 300)
                             : "it cannot be calibrated: " + record.calibration_error);
    } else {
      worker.set_message(Shortfall(record, fleet));
      worker.set_health(worker.message().empty() ? v1::WORKER_HEALTH_OK : v1::WORKER_HEALTH_SLOW);
    }
  }
  return list;
}

std::string CardName(const v1::Worker& worker) {
  const v1::Gpu& gpu = worker.environment().gpu();
  return fmt::format("{} on {}", Trim(gpu.model() + " " + gpu.uuid()), worker.host());
}

bool SameCard(const v1::Worker& a, const v1::Worker& b) {
  const std::string& uuid = a.environment().gpu().uuid();
  return uuid.empty() ? CardName(a) == CardName(b) : uuid == b.environment().gpu().uuid();
}

std::vector<std::string> EnvironmentChanges(const Cards& before, const Cards& now) {
  const auto find = [](const Cards& cards, const v1::Worker& card) {
    return std::ranges::find_if(cards, [&](const auto& other) { return SameCard(card, other); });
  };
  std::vector<std::string> changes;
  // Counts the cards by model and change.
  std::map<std::pair<std::string, std::string>, int> toolchains;
  for (const v1::Worker& card : now) {
    const std::string& model = card.environment().gpu().model();
    auto then = find(before, card);
    if (then == before.end()) {
      changes.push_back(CardName(card) + " is new");
      // A cluster may lend other cards each night.
      then = std::ranges::find(before, model,
                               [](const auto& other) { return other.environment().gpu().model(); });
      if (then == before.end()) continue;
    } else if (const double was = Ceiling(then->calibration()), is = Ceiling(card.calibration());
               was > 0 && is > 0 && std::abs(is / was - 1) > kTolerance) {
      changes.push_back(fmt::format("{}: {:.0f} GB/s are now {:.0f}", CardName(card), was, is));
    }
    const std::string change =
        ToolchainChanges(then->environment().toolchain(), card.environment().toolchain());
    if (!change.empty()) ++toolchains[{model, change}];
  }
  for (const v1::Worker& card : before) {
    if (find(now, card) == now.end()) changes.push_back(CardName(card) + " is gone");
  }
  for (const auto& [what, cards] : toolchains) {
    changes.insert(changes.begin(), fmt::format("{} ({} card{}): {}", what.first, cards,
                                                cards == 1 ? "" : "s", what.second));
  }
  return changes;
}

}  // namespace warpsweep
