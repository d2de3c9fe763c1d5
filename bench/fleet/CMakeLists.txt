warpsweep_program(fleet_bench SOURCES main.cc simulated_farm.cc simulated_gpu.cc
  USES warpsweep_kernels warpsweep_session warpsweep_spec_formats warpsweep_worker CLI11::CLI11)
