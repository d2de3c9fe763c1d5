#include <algorithm>
#include <ranges>

#include "core/results/result.h"
#include "server/searches/finisher.h"
#include "server/winners/answers.h"
#include "tunable/job.h"

namespace warpsweep {
namespace {

// Runs the named variants, or else the winner, on the plan's largest workload.
v1::Confirm ProfileLease(db::Connection& db, const v1::Plan& plan, std::vector<v1::Variant> named,
                         const v1::Environment& environment) {
  const Workload workload = std::ranges::max(plan.workloads() | std::views::reverse, {}, Elements);
  if (auto answer = AnswerFor(db, plan.problem(), environment); answer && named.empty()) {
    if (Elements(workload) != 0) NarrowToSize(db, Elements(workload), *answer);
    if (answer->result().variant() != kBase) named.push_back(VariantOf(answer->result()));
  }
  Heats heats;
  heats.Add(workload, 0);
  for (const v1::Variant& variant : named) heats.Add(workload, 0, variant);
  v1::Confirm confirm = heats.Lease().value_or(v1::Confirm());
  confirm.set_profile(true);
  return confirm;
}

class Profiler : public Finisher {
 public:
  explicit Profiler(v1::Confirm lease)
      : only_base_(lease.variants().empty()), next_(std::move(lease)) {}

  const std::optional<v1::Confirm>& next() const override { return next_; }

  void Take(const v1::ConfirmReport& report,
            std::optional<Confirmation::Clock> /*clock*/) override {
    profiles_ = report.profiles();
    next_.reset();
  }

  void Conclude(v1::Search& search) const override {
    if (only_base_)
      AddOnce("no winner beats the base here, so it is profiled alone", *search.mutable_notes());
    *search.mutable_profiles() = profiles_;
  }

  // A profile changes no winner.
  void Publish(db::Connection& /*db*/, v1::Search& /*search*/) const override {}

 private:
  const bool only_base_;
  std::optional<v1::Confirm> next_;
  google::protobuf::RepeatedPtrField<v1::Profile> profiles_;
};

}  // namespace

std::unique_ptr<Finisher> MakeProfiler(db::Connection& db, const SearchSetup& setup,
                                       const v1::Environment& environment) {
  const v1::Plan& plan = *setup.plan;
  return std::make_unique<Profiler>(
      ProfileLease(db, plan, NamedVariants(setup.spec(), *setup.tunable, plan), environment));
}

}  // namespace warpsweep
