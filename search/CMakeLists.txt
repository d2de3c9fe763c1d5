warpsweep_library(warpsweep_search
  SOURCES choose/auto_strategy.cc choose/compile_cost.cc choose/features.cc choose/gaussian_process.cc choose/inert_parameters.cc
          choose/kernel_search.cc choose/ledger.cc choose/sampling.cc choose/settings_search.cc choose/strategy.cc choose/surroundings.cc choose/walk.cc choose/warm_start.cc
  USES warpsweep_core)
target_link_libraries(warpsweep_search PRIVATE Eigen3::Eigen)

warpsweep_library(warpsweep_proof
  SOURCES prove/arena.cc prove/audit.cc prove/bands.cc prove/compiler_trial.cc prove/confirmation.cc prove/contest.cc prove/draft_leaders.cc prove/draft_trial.cc prove/fewest.cc prove/leaderboard.cc prove/regression.cc
          prove/stage_pacer.cc prove/trial.cc prove/verification.cc
  USES warpsweep_core)
