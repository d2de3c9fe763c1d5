#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/results/screening.h"
#include "worker/checked_device.h"

namespace warpsweep {

// Runs the screen leases of one search on one device, which must outlive the screener. Not
// thread-safe.
class Screener {
 public:
  explicit Screener(CheckedDevice& checked) : checked_(checked) {}

  // `programs` has the lease's variants, in order. Throws BaseFailed if the base fails, and throws
  // soon after `stop`.
  v1::ScreenReport Run(const v1::Screen& screen, const Program& base,
                       const std::vector<Program>& programs, const std::stop_token& stop);

 private:
  // Holds the base's latest samples on one workload.
  struct Window {
    std::vector<double> seconds;
    Baseline baseline;
    // Set if the window began on a disturbed GPU. It then lasts only until the disturbance ends.
    bool disturbed = false;
    double updated = 0;
    int others = 0;  // Counts the samples of variants since `updated`.
  };

  // Returns how many samples an empty window gets.
  int FirstSamples(const Program& base, const Workload& workload, const Window& window);
  // Takes the samples that are due, for the windows and the report.
  std::vector<Baseline> TimeBase(const v1::Screen& screen, const Program& base,
                                 v1::ScreenReport& report);
  void TimeVariant(const v1::Screen& screen, const Program& program,
                   const std::vector<Baseline>& base, v1::Measurement& measurement);
  v1::Measurement Measure(const v1::Screen& screen, const Program& program,
                          const std::vector<Baseline>& base);
  // Returns the time of NVRTC's build divided by that of nvcc's, or 0 if NVRTC's does not work.
  double NvrtcFactor(const v1::Screen& screen, const Program& program, double seconds);
  void CompareCompilers(const v1::Screen& screen, const Program& base, const Program& program,
                        v1::Measurement& measurement);

  CheckedDevice& checked_;
  std::optional<double> base_factor_;
  std::map<std::string, Window> windows_;         // The key is the WorkloadName.
  std::map<std::string, v1::Measurement> twins_;  // The key is Program::behaviour.
};

}  // namespace warpsweep
