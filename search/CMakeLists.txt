warpsweep_library(warpsweep_search
  SOURCES ledger.cc strategy.cc walk.cc
  USES warpsweep_core)
