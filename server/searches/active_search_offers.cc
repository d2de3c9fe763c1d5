// These methods of ActiveSearch choose a worker's next leases.

#include "core/hash.h"
#include "core/results/result.h"
#include "server/searches/active_search.h"

namespace warpsweep {
namespace {

using Standing = Backlog::Standing;

// More compilers than this would outrun any GPU, and each of their leases takes a thread.
constexpr uint32_t kMostFarmShare = 256;

}  // namespace

v1::Lease ActiveSearch::NewLease() {
  v1::Lease lease;
  lease.set_id(journal_->store().NewNumber());
  lease.set_search_id(search_.id());
  *lease.mutable_problem() = setup_.plan->problem();
  lease.mutable_blobs()->Assign(blobs_.begin(), blobs_.end());
  lease.set_seed(Mix(setup_.seed(), ++leases_made_));
  return lease;
}

v1::Lease ActiveSearch::Lend(uint64_t worker, Backlog::Batch batch, bool timing) {
  v1::Lease lease = NewLease();
  v1::Screen& screen = *lease.mutable_screen();
  for (v1::Variant& variant : batch.variants) *screen.add_variants() = std::move(variant);
  screening_->Fill(screen);
  leases_.Add({worker, lease, timing, search_.elapsed_seconds(), batch.deaths});
  return lease;
}

void ActiveSearch::Quarantine(const WorkerRecord& worker, const v1::Variant& variant) {
  auto report = std::make_shared<v1::ReportRequest>();
  report->set_lease_id(journal_->store().NewNumber());
  v1::Measurement& measurement = *report->mutable_screen()->add_measurements();
  *measurement.mutable_variant() = variant;
  *measurement.mutable_failure() =
      MakeFailure(v1::VARIANT_STATUS_CRASHED, "it is quarantined, since four workers died with it");
  screening_->Learn(measurement);
  Save(std::move(report), worker.environment_id);
}

Offer ActiveSearch::OfferSurvey(const WorkerRecord& worker) {
  v1::Lease lease = NewLease();
  screening_->Fill(*lease.mutable_screen());
  lease.mutable_screen()->set_survey(true);
  leases_.Add({worker.id, lease, false, search_.elapsed_seconds()});
  return {.leases = {std::move(lease)}};
}

uint32_t ActiveSearch::CompilersOf(const WorkerRecord& worker) const {
  return worker.info->compilers() +
         (traits_.portable ? std::min(worker.farm_share, kMostFarmShare) : 0);
}

Offer ActiveSearch::OfferScreens(const WorkerRecord& worker) {
  if (screening_->awaits_survey()) {
    if (!leases_.Awaited()) return OfferSurvey(worker);
    // Large batches are few, so they wait for the answer. Small ones keep the compilers busy.
    if (timetable_.batching()) return {};
  }
  Backlog& backlog = screening_->backlog();
  // A suspect batch has its worker to itself.
  const std::vector<uint64_t> held = Held(worker.id);
  const bool on_trial =
      !held.empty() && Backlog::StandingAfter(leases_.at(held[0]).deaths) != Standing::kUsual;
  if (on_trial || (!held.empty() && backlog.Has(Standing::kSuspect))) return {};
  if (auto suspect = backlog.Take(Standing::kSuspect))
    return {.leases = {Lend(worker.id, std::move(*suspect), false)}};

  Offer offer;
  const uint32_t compilers = CompilersOf(worker);
  // Fills slots of one kind from the waiting batches, and returns how many are still free.
  const auto fill = [&](bool timing, uint32_t slots) {
    auto used = static_cast<uint32_t>(
        std::ranges::count(held, timing, [&](uint64_t id) { return leases_.at(id).timing; }));
    for (; used < slots; ++used) {
      std::optional<Backlog::Batch> batch = screening_->NextBatch(timing, compilers);
      if (!batch) return slots - used;
      offer.leases.push_back(Lend(worker.id, std::move(*batch), timing));
    }
    return 0U;
  };
  const Slots slots(compilers,
                    timetable_.SpareShare(setup_.spec().strategy() == v1::STRATEGY_AUTO));
  const uint32_t timing = fill(true, slots.timing);
  const uint32_t compiling = fill(false, slots.compiling);
  // Only compilers that would idle build finalists early. A worker of release 0.1 cannot.
  for (uint32_t used = slots.compiling - compiling;
       used < compilers && worker.info->spec_revision() > 0; ++used) {
    std::optional<v1::Variant> finalist = screening_->NextToPrebuild(compilers);
    if (!finalist) break;
    v1::Lease& lease = offer.leases.emplace_back(NewLease());
    *lease.mutable_confirm()->add_variants() = std::move(*finalist);
    leases_.Add({worker.id, lease, false});
  }
  // The workers that share the search are taken to be alike.
  const auto all_compilers =
      static_cast<uint32_t>(compilers * (leases_.workers() + (held.empty() ? 1 : 0)));
  if (offer.leases.empty()) offer.chore = screening_->Propose(all_compilers, timing, compiling);
  return offer;
}

bool ActiveSearch::MayConfirm(uint64_t worker) const {
  if (confirmer_ != 0) return confirmer_ == worker;
  return !has_quiet_worker_ || !SeemsDisturbed(worker);
}

Offer ActiveSearch::OfferConfirm(const WorkerRecord& worker) {
  if (!MayConfirm(worker.id)) return {};
  if (confirmer_ == 0) return {.chore = StartFinishing(worker)};
  if (leases_.Awaited()) return {};
  if (!finisher_) return {.pending = true};
  v1::Lease lease = NewLease();
  *lease.mutable_confirm() = finisher_->next().value();
  leases_.Add({worker.id, lease, false});
  return {.leases = {std::move(lease)}};
}

Offer ActiveSearch::OfferTo(const WorkerRecord& worker) {
  if (Barred(worker.id)) return {};
  if (search_.phase() == v1::SEARCH_PHASE_SCREENING) {
    while (const auto guilty = screening_->backlog().Take(Standing::kGuilty))
      Quarantine(worker, guilty->variants.front());
    EndScreeningIfDue();
  }
  if (search_.phase() == v1::SEARCH_PHASE_SCREENING) return OfferScreens(worker);
  return search_.phase() == v1::SEARCH_PHASE_CONFIRMING ? OfferConfirm(worker) : Offer();
}

bool ActiveSearch::HasWorkFor(uint64_t worker) const {
  if (Barred(worker)) return false;
  if (search_.phase() == v1::SEARCH_PHASE_SCREENING) return screening_->HasWork();
  return MayConfirm(worker);
}

}  // namespace warpsweep
