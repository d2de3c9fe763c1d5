#include "worker/confirmer.h"

#include "core/random.h"

namespace warpsweep {
namespace {

// This many rounds go to the device in one call, between looks at the stop token.
constexpr uint32_t kRoundsAtOnce = 16;

class Confirmer {
 public:
  Confirmer(CheckedDevice& checked, const Program& base, uint64_t seed, std::stop_token stop)
      : checked_(checked), base_(base), random_(seed), stop_(std::move(stop)) {}

  void RunHeat(const v1::Heat& heat, const std::vector<Program>& programs) {
    std::vector<const Program*> entrants{&base_};
    for (const uint32_t index : heat.variants()) entrants.push_back(&programs.at(index));
    for (const Program* program : entrants) {
      ThrowIfStopped(stop_);
      if (HasFailed(program)) continue;
      auto failure = checked_.Check(*program);
      // A family's small checks cover the edge cases, so one check here serves every condition.
      const Workload checked =
          base_.compiler.empty() ? WithoutConditions(heat.workload()) : heat.workload();
      if (!failure) failure = checked_.Check(*program, &checked);
      if (failure) Blame(*program, *failure);
    }
    v1::HeatReport& out = *report_.add_heats();
    // A GPU that stayed disturbed through one heat's retakes has spoilt the whole report already.
    int retakes = report_.disturbance().empty() ? kRetakes : 0;
    while (true) {
      std::erase_if(entrants, [&](const Program* program) { return HasFailed(program); });
      const double start = checked_.device().Now();
      if (!TakeRounds(heat, entrants, out)) continue;
      const std::string disturbance = checked_.device().Disturbance(start);
      if (disturbance.empty()) return;
      if (retakes-- == 0) return report_.set_disturbance(disturbance);
    }
  }

  // A variant may be right only on the inputs that chose it.
  void CheckAfresh(const v1::Confirm& confirm, const std::vector<Program>& programs) {
    // Each variant is checked in its largest heat, since it may not be legal in the others.
    std::map<uint32_t, const v1::Heat*> largest;
    for (const v1::Heat& heat : confirm.heats()) {
      for (const uint32_t index : heat.variants()) {
        const v1::Heat*& known = largest[index];
        if (known == nullptr || Elements(heat.workload()) > Elements(known->workload()))
          known = &heat;
      }
    }
    for (const v1::Heat& heat : confirm.heats()) {
      std::set<std::string> entered;
      for (const auto& [index, of_variant] : largest) {
        if (of_variant == &heat) entered.insert(programs.at(index).variant.name());
      }
      for (const auto& [name, failure] :
           checked_.CheckAfresh(base_, programs, heat.workload(), entered, random_.Next() | 1))
        report_.mutable_failures()->insert({name, failure});
    }
  }

  // A variant may keep state, and be right only in its first runs.
  void Recheck(const v1::Heat& heat, const std::vector<Program>& programs) {
    for (const uint32_t index : heat.variants()) {
      const Program& program = programs.at(index);
      std::optional<v1::Failure> failure =
          HasFailed(&program) ? std::nullopt : checked_.Recheck(program, heat.workload());
      if (!failure) continue;
      failure->set_reason("after its timed runs, " + failure->reason());
      Blame(program, *failure);
    }
  }

  v1::ConfirmReport& report() { return report_; }

 private:
  bool HasFailed(const Program* program) const {
    return report_.failures().contains(program->variant.name());
  }

  void Blame(const Program& program, const v1::Failure& failure) {
    if (&program == &base_) throw BaseFailed(failure);
    (*report_.mutable_failures())[program.variant.name()] = failure;
  }

  // Returns false if an entrant failed. The others then start afresh, on what may be a new runner.
  bool TakeRounds(const v1::Heat& heat, const std::vector<const Program*>& entrants,
                  v1::HeatReport& out) {
    out.Clear();
    *out.mutable_workload() = heat.workload();
    std::vector<Shots> round;
    for (const Program* program : entrants) {
      v1::Samples* samples = program == &base_
                                 ? out.mutable_base()
                                 : &(*out.mutable_variants())[program->variant.name()];
      round.push_back({program, &heat.workload(), 1, samples});
    }
    for (uint32_t done = 0; done < heat.rounds();) {
      ThrowIfStopped(stop_);
      std::vector<Shots> shots;
      for (uint32_t i = 0; i < kRoundsAtOnce && done < heat.rounds(); ++i, ++done) {
        random_.Shuffle(round);  // No entrant may gain from its place, or from what it follows.
        shots.insert(shots.end(), round.begin(), round.end());
      }
      if (const auto timing_failure = checked_.Time(shots)) {
        Blame(*shots[timing_failure->index].program, timing_failure->failure);
        return false;
      }
    }
    return true;
  }

  CheckedDevice& checked_;
  const Program& base_;
  Random random_;
  std::stop_token stop_;
  v1::ConfirmReport report_;
};

}  // namespace

v1::ConfirmReport RunConfirm(CheckedDevice& checked, const v1::Lease& lease, const Program& base,
                             const std::vector<Program>& programs, const std::stop_token& stop) {
  Confirmer confirmer(checked, base, lease.seed(), stop);
  const bool by_user = !base.compiler.empty();
  for (const v1::Heat& heat : lease.confirm().heats()) {
    confirmer.RunHeat(heat, programs);
    if (by_user) confirmer.Recheck(heat, programs);
  }
  if (by_user && !lease.confirm().as_screened() && !lease.confirm().heats().empty())
    confirmer.CheckAfresh(lease.confirm(), programs);
  confirmer.report().set_compiler(base.compiler);
  return std::move(confirmer.report());
}

v1::ConfirmReport RunProfiles(CheckedDevice& checked, Device& device, const v1::Lease& lease,
                              const Program& base, const std::vector<Program>& programs,
                              const std::stop_token& stop) {
  const Workload& workload = lease.confirm().heats(0).workload();
  if (const auto failure = checked.Check(base, &workload)) throw BaseFailed(*failure);
  v1::ConfirmReport report;
  std::vector<const Program*> working{&base};
  for (const Program& program : programs) {
    if (const auto failure = checked.Check(program, &workload)) {
      (*report.mutable_failures())[program.variant.name()] = *failure;
    } else {
      working.push_back(&program);
    }
  }
  for (const Program* program : working)
    (*report.add_profiles() = device.Profile(lease, *program, stop))
        .set_variant(program->variant.name());
  return report;
}

}  // namespace warpsweep
