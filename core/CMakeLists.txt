warpsweep_library(warpsweep_core
  SOURCES cards.cc domain.cc hash.cc recording.cc result.cc screening.cc space.cc statistics.cc
          text.cc units.cc value.cc workload.cc
  USES warpsweep_messages fmt::fmt OpenSSL::Crypto absl::strings absl::synchronization)
