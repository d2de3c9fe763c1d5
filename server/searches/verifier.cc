#include <google/protobuf/util/message_differencer.h>

#include <algorithm>

#include "core/error.h"
#include "core/results/result.h"
#include "search/prove/verification.h"
#include "server/searches/finisher.h"
#include "server/winners/answers.h"
#include "server/winners/early_winners.h"
#include "tunable/job.h"

namespace warpsweep {
namespace {

// Gives a result the plan's workloads that lie in the place and allow its variant, with no figures.
v1::Result OnPlan(v1::Result result, const SearchSetup& setup, const Place& place = {}) {
  const v1::Plan& plan = *setup.plan;
  result.clear_speedups();
  for (int w = 0; w < plan.workloads_size(); ++w) {
    if (!place.Holds(plan.workloads(w)) ||
        !setup.tunable->Allows(VariantOf(result), plan.workloads(w)))
      continue;
    v1::Speedup& speedup = *result.add_speedups();
    *speedup.mutable_workload() = plan.workloads(w);
    speedup.set_weight(std::max(plan.weights(w), 1e-12));  // A band may hold only weights of 0.
  }
  return result;
}

// The figures that `published` has on the workloads of `asked`, with its weights, if it has all.
std::optional<v1::Result> PartOn(const v1::Result& published, const v1::Result& asked) {
  std::vector<v1::Speedup> speedups;
  std::vector<double> weights;
  for (const v1::Speedup& wanted : asked.speedups()) {
    const auto found = std::ranges::find(published.speedups(), WorkloadName(wanted.workload()),
                                         [](auto& each) { return WorkloadName(each.workload()); });
    if (found == published.speedups().end()) return std::nullopt;
    speedups.push_back(*found);
    weights.push_back(wanted.weight());
  }
  v1::Result part = MakeResult(VariantOf(published), speedups, weights);
  part.set_policy(published.policy());
  part.set_origin(published.origin());
  return part;
}

std::vector<Verification::Subject> LoadSubjects(db::Connection& db, const SearchSetup& setup,
                                                const v1::Environment& environment) {
  const v1::JobSpec& spec = setup.spec();
  const v1::Plan& plan = *setup.plan;
  std::vector<Verification::Subject> subjects;
  for (const v1::Variant& variant : NamedVariants(spec, *setup.tunable, plan)) {
    v1::Result& result =
        subjects.emplace_back(Verification::Subject{OnPlan(MakeResult(variant, {}, {}), setup)})
            .result;
    if (result.speedups().empty())
      throw Failed("the constraints allow {} on none of the job's workloads", variant.name());
    result.set_policy(setup.tunable->PolicyText(plan.problem(), variant));
  }
  if (!subjects.empty()) return subjects;

  const std::optional<v1::Answer> answer = AnswerFor(db, plan.problem(), environment);
  if (!answer) {
    throw Failed("{} has no winner to verify on {}; tune it first, or name variants",
                 ProblemName(plan.problem()), environment.gpu().model());
  }
  // Only a replay can have another base for the same problem.
  if (!answer->base().params().fields().empty() &&
      !google::protobuf::util::MessageDifferencer::Equals(answer->base().params(),
                                                          plan.base().params())) {
    throw Failed("job {} measured the winner against another base; give its --base, or tune again",
                 answer->job_id());
  }
  // A winner is measured where it was proven, unless the job has workloads of its own.
  const bool elsewhere = !spec.sizes().empty() || !spec.axes().empty();
  ForEachPlace(*answer, [&](const Place& place, const v1::Result& result) {
    if (result.variant() == kBase) return;
    const v1::Result asked =
        elsewhere || result.speedups().empty() ? OnPlan(result, setup, place) : result;
    if (asked.speedups().empty()) return;
    // A winner need not have gained on each of its workloads.
    const std::optional<v1::Result> part = elsewhere ? PartOn(result, asked) : std::nullopt;
    subjects.push_back({asked, part.value_or(result), place.min_elements, place.max_elements,
                        !part || part->score_interval().low() > 1});
    if (place.shape != nullptr) subjects.back().shape = *place.shape;
  });
  return subjects;
}

class Verifier : public Finisher {
 public:
  Verifier(SearchSetup setup, std::vector<Verification::Subject> subjects, double seconds)
      : setup_(std::move(setup)),
        verification_(std::move(subjects), RegressionLimit(setup_.spec()), seconds),
        only_base_(!verification_.next()) {}

  const std::optional<v1::Confirm>& next() const override { return verification_.next(); }

  void Take(const v1::ConfirmReport& report,
            std::optional<Confirmation::Clock> /*clock*/) override {
    provenance_.Take(report);
    verification_.Take(report);
  }

  void Conclude(v1::Search& search) const override {
    if (only_base_)
      AddOnce("the base is the winner, so there is nothing to measure", *search.mutable_notes());
    for (const v1::Verified& verified : verification_.Conclude())
      provenance_.Stamp(search, *(*search.add_verified() = verified).mutable_result());
  }

  void Publish(db::Connection& db, v1::Search& search) const override {
    const v1::JobSpec& spec = setup_.spec();
    const bool as_published =
        spec.verify().variants().empty() && spec.sizes().empty() && spec.axes().empty();
    if (as_published && setup_.tunable->traits().written_by_user &&
        RenewEarlyWinner(db, setup_.job->id(), setup_.plan->problem(), search))
      AddOnce("these figures replace those that release 0.1 published", *search.mutable_notes());
  }

 private:
  const SearchSetup setup_;
  Verification verification_;
  const bool only_base_;
  Provenance provenance_;
};

}  // namespace

std::unique_ptr<Finisher> MakeVerifier(db::Connection& db, const SearchSetup& setup,
                                       const v1::Environment& environment, double proof_seconds) {
  return std::make_unique<Verifier>(setup, LoadSubjects(db, setup, environment), proof_seconds);
}

}  // namespace warpsweep
