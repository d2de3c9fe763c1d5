#include "worker/replay/replay_device.h"

#include <map>

#include "core/error.h"
#include "core/random.h"
#include "core/results/recording.h"
#include "core/space/space.h"

namespace warpsweep {
namespace {

class ReplayDevice : public Device {
 public:
  explicit ReplayDevice(v1::Recording recording) : recording_(std::move(recording)) {
    rows_[kBase] = &recording_.base();
    for (const v1::RecordedVariant& row : recording_.rows()) rows_[row.variant().name()] = &row;
    for (int w = 0; w < recording_.workloads_size(); ++w) {
      columns_[WorkloadName(recording_.workloads(w))] = w;
    }
  }

  v1::RegisterRequest Describe() const override {
    v1::RegisterRequest request;
    *request.mutable_environment() = recording_.environment();
    request.mutable_environment()->set_origin(v1::ORIGIN_REPLAYED);
    *request.mutable_coverage() = Coverage(recording_);
    return request;
  }

  std::vector<Program> Build(const v1::Lease& /*lease*/, const std::vector<v1::Variant>& variants,
                             const std::stop_token& /*stop*/) override {
    std::vector<Program> programs;
    for (const v1::Variant& variant : variants) {
      const v1::RecordedVariant& row = *Find(rows_, variant.name());
      Program& program = programs.emplace_back(
          Program{.variant = variant, .policy = row.policy(), .kernel = variant.name()});
      if (row.has_failure()) program.failure = row.failure();
    }
    return programs;
  }

  std::optional<v1::Unfit> Prepare(const v1::Lease& lease,
                                   const std::vector<Workload>& /*workloads*/) override {
    random_ = Random(lease.seed());
    return std::nullopt;
  }

  // The recording's failures hold what its own checks found.
  std::optional<v1::Failure> Check(const Program& program, const Workload* /*workload*/) override {
    return program.failure;
  }

  std::optional<TimingFailure> Time(const std::vector<Shots>& shots) override {
    for (const Shots& shot : shots) {
      const v1::RecordedVariant& row = *Find(rows_, shot.program->variant.name());
      const auto& times = row.samples(Find(columns_, WorkloadName(*shot.workload))).gpu_seconds();
      shot.samples->set_drawn_from(times.size());
      for (int i = 0; i < shot.count; ++i) {
        shot.samples->add_gpu_seconds(times[static_cast<int>(random_.Below(times.size()))]);
      }
    }
    return std::nullopt;
  }

  double Now() const override { return 0; }
  std::string Disturbance(double /*since*/) const override { return ""; }

 private:
  template <typename T>
  static T Find(const std::map<std::string, T>& index, const std::string& name) {
    const auto found = index.find(name);
    if (found == index.end()) throw Failed("the recording has nothing for {}", name);
    return found->second;
  }

  const v1::Recording recording_;
  std::map<std::string, const v1::RecordedVariant*> rows_;
  std::map<std::string, int> columns_;
  Random random_{0};
};

}  // namespace

std::unique_ptr<Device> MakeReplayDevice(v1::Recording recording) {
  return std::make_unique<ReplayDevice>(std::move(recording));
}

}  // namespace warpsweep
