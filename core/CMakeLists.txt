warpsweep_library(warpsweep_core
  SOURCES element_type.cc gpu_names.cc gpu_support.cc hash.cc room.cc text.cc toolchain.cc units.cc
          wire.cc results/recording.cc results/result.cc results/screening.cc results/statistics.cc
          results/tick.cc space/domain.cc space/shapes.cc space/space.cc space/steps.cc
          space/value.cc space/workload.cc
  USES warpsweep_messages fmt::fmt OpenSSL::Crypto absl::strings absl::synchronization)
