warpsweep_library(warpsweep_search
  SOURCES ledger.cc strategy.cc walk.cc
  USES warpsweep_core)

warpsweep_library(warpsweep_proof
  SOURCES bands.cc confirmation.cc contest.cc leaderboard.cc trial.cc
  USES warpsweep_core)
