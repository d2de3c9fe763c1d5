#include "core/results/result.h"
#include "db/band_merge.h"
#include "db/results.h"
#include "db/winners.h"
#include "server/searches/finisher.h"
#include "server/winners/answers.h"
#include "tunable/job.h"

namespace warpsweep {
namespace {

// Adds the published winner and bands, which a new winner must beat.
void AddIncumbents(db::Connection& db, const v1::Environment& environment, const v1::Plan* coverage,
                   Confirmation::Setup& setup) {
  const auto recorded =
      coverage != nullptr ? std::optional<Space>(coverage->space()) : std::nullopt;
  const auto can_run = [&](const v1::Result& result) {
    return result.variant() != kBase && (!recorded || recorded->Find(VariantOf(result)));
  };
  const db::WinnerKey key = db::KeyOf(setup.plan.problem(), environment);
  if (const auto winner = db::FindWinner(db, key, setup.plan);
      winner && can_run(winner->result())) {
    setup.incumbent = winner->result();
  }
  for (const v1::Answer& answer : db::Bands(db, key)) {
    if (can_run(answer.bands(0).result())) setup.incumbent_bands.push_back(answer.bands(0));
  }
  setup.incumbent_shapes = db::MergeShapes(db::CurrentWinners(db, key));
  for (v1::ShapeWinner& shape : setup.incumbent_shapes) {
    if (!can_run(shape.result())) shape.clear_result();
    for (v1::Band& band : std::exchange(*shape.mutable_bands(), {})) {
      if (can_run(band.result())) *shape.add_bands() = std::move(band);
    }
  }
}

// Returns the shipped bands of this model, or else of its architecture, that lie in the job's
// space.
std::vector<v1::ShapeWinner> ShippedBands(db::Connection& db, const SearchSetup& setup,
                                          const v1::Gpu& gpu) {
  std::vector<v1::Answer> answers = CurrentAnswers(db, setup.plan->problem());
  std::erase_if(answers, [&](const v1::Answer& answer) {
    return answer.environment().origin() != v1::ORIGIN_SHIPPED ||
           answer.environment().gpu().arch() != gpu.arch();
  });
  if (answers.empty()) return {};
  const v1::Answer& nearest = *std::ranges::max_element(answers, {}, [&](const v1::Answer& answer) {
    return answer.environment().gpu().model() == gpu.model();
  });
  std::vector<v1::ShapeWinner> winners = ToVector(nearest.shapes());
  *winners.emplace_back().mutable_bands() = nearest.bands();
  const Space space(setup.plan->space());
  for (v1::ShapeWinner& winner : winners) {
    for (v1::Band& band : std::exchange(*winner.mutable_bands(), {})) {
      if (space.Find(setup.tunable->Complete(VariantOf(band.result()))))
        *winner.add_bands() = std::move(band);
    }
  }
  return winners;
}

class Prover : public Finisher {
 public:
  Prover(SearchSetup setup, Confirmation::Setup entries, bool partly_audited)
      : setup_(std::move(setup)),
        partly_audited_(partly_audited),
        confirmation_(std::move(entries)) {}

  const std::optional<v1::Confirm>& next() const override { return confirmation_.next(); }

  void Take(const v1::ConfirmReport& report, std::optional<Confirmation::Clock> clock) override {
    provenance_.Take(report);
    confirmation_.Take(report, clock);
  }

  void Conclude(v1::Search& search) const override {
    const Confirmation::Verdict verdict = confirmation_.Conclude();
    provenance_.Stamp(search, *search.mutable_fastest() = verdict.fastest);
    *search.mutable_winner() = verdict.winner;
    search.mutable_bands()->Assign(verdict.bands.begin(), verdict.bands.end());
    search.mutable_shapes()->Assign(verdict.shapes.begin(), verdict.shapes.end());
    ChangeEachPlace(search, [&](const Place& /*place*/, v1::Result& result) {
      provenance_.Stamp(search, result);
    });
    for (const std::string& note : verdict.notes) AddOnce(note, *search.mutable_notes());
    if (partly_audited_) {
      const char* warning =
          "a worker of release 0.1 proved this, so it is audited neither warm nor misaligned; "
          "upgrade the worker";
      AddOnce(warning, *search.mutable_notes());
      AddOnce(warning, *search.mutable_warnings());
    }
    if (verdict.kept_incumbent)
      AddOnce("the published winner stays, since nothing beat it head to head",
              *search.mutable_notes());
  }

  void Publish(db::Connection& db, v1::Search& search) const override {
    db::Publish(db, setup_.job->id(), *setup_.plan, search);
  }

 private:
  const SearchSetup setup_;
  const bool partly_audited_;
  Confirmation confirmation_;
  Provenance provenance_;
};

}  // namespace

std::unique_ptr<Finisher> MakeProof(db::Connection& db, const SearchSetup& setup,
                                    const v1::Search& search, const Handover& handover) {
  const v1::Plan& plan = *setup.plan;
  Confirmation::Setup entries{.plan = plan,
                              .most_builds = handover.most_builds,
                              .regression_limit = RegressionLimit(setup.spec())};
  if (handover.sizes_between) entries.ladder = setup.tunable->Ladder(plan);
  entries.allows = std::bind_front(&Tunable::Allows, setup.tunable);
  entries.only_measured_sizes = setup.tunable->traits().bound_to_sizes || !handover.sizes_between;
  if (!handover.coverage) {
    entries.proof_seconds = handover.proof_seconds;
    entries.seconds_left = handover.seconds_left;
    entries.audit = setup.tunable->AuditOf(plan);
    entries.audit.seconds = handover.audit_seconds;
    entries.audit.seed = setup.seed();
    entries.audit.sm_count = search.environment().gpu().sm_count();
    if (setup.spec().strategy() == v1::STRATEGY_AUTO && !setup.spec().no_warm_start())
      entries.favourites = ShippedBands(db, setup, search.environment().gpu());
  }
  const bool partly_audited =
      !handover.knows_conditions && !std::exchange(entries.audit.conditions, {}).empty();
  for (const std::string& name : handover.finalists) {
    const auto result = db::FindResult(db, search.id(), name);
    if (result && !result->has_failure() && result->same_as().empty())
      entries.finalists.push_back(ScreenedResult(plan, *result));
  }
  AddIncumbents(db, search.environment(), handover.coverage.get(), entries);
  return std::make_unique<Prover>(setup, std::move(entries), partly_audited);
}

}  // namespace warpsweep
