warpsweep_library(warpsweep_os
  SOURCES cgroup.cc checked_file.cc data_file.cc log.cc paths.cc process.cc program.cc signals.cc
  USES warpsweep_core absl::time nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads
       PkgConfig::ZSTD ${CMAKE_DL_LIBS})
