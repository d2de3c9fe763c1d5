warpsweep_library(warpsweep_os
  SOURCES paths.cc process.cc program.cc signals.cc
  USES warpsweep_core spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})
