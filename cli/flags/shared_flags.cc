// The declarations of the flags that several commands have.

#include "cli/flags/command.h"

namespace warpsweep {

Command& Command::Problem(ProblemFlags& to, bool required, const char* kernels) {
  Option("kernel", "KERNEL", to.kernel, kernels, required);
  Option("--type", "TYPE", to.type,
         "The item type, such as i32, u8 or bf16; see `warpsweep kernels`");
  Option("--offset", "BYTES", to.offset, "The size of offsets: 4 (default) or 8");
  Option("--source", "FILE", to.source,
         "Your own Item and Op for reduce or scan; needs --set bytes=N");
  return Repeated("--set", "NAME=VALUE", to.options, "An option of the kernel, such as op=min");
}

Command& Command::Workloads(JobFlags& to) {
  Repeated("--sizes", "LIST", to.sizes, "Element counts; default: 2^16,2^20,2^24,2^28");
  Repeated("--axis", "NAME=LIST", to.axes, "Values of another axis: entropy=1,0.544 or k=100");
  return Repeated("--weights", "[NAME=]LIST", to.weights,
                  "One weight for each size, or for each value of an axis");
}

Command& Command::Ranges(JobFlags& to) {
  Repeated("--param", "NAME=RANGE", to.params,
           "Replaces a parameter's range: ipt=7:24:1, tpb=128,256 or algorithm=lookback");
  Flag("--all-params", to.all_params, "Search the optional parameters too");
  return Workloads(to);
}

Command& Command::Search(JobFlags& to, bool& fresh) {
  Ranges(to);
  Option("--budget", "TIME", to.budget, "Time for the job; default: 60s, or none if exhaustive");
  Option("--max-variants", "N", to.max_variants, "Try at most this many variants");
  Option("--strategy", "NAME", to.strategy, "auto (default), exhaustive or random");
  Option("--seed", "N", to.seed, "Seeds the search; default: the job's number");
  Option("--regression-limit", "PERCENT", to.regression_limit,
         "What a winner may lose on any workload; default: 2%");
  Option("--min-samples", "N", to.min_samples,
         "Screen with at least this many samples; default: 1");
  Flag("--no-warm-start", to.no_warm_start, "Do not learn from earlier results");
  Flag("--no-drafts", to.no_drafts,
       "Build every variant in full, even where drafts would be quicker");
  return Flag("--fresh", fresh, "Start again, even if this job was interrupted");
}

Command& Command::Compilers(WorkerFlags& to) {
  Option("--compilers", "N", to.compilers,
         "Compiler processes; default: one for each core, as memory allows");
  Option("--cache-size", "MIB", to.cache_size, "What the compile cache is cut to; default: 4096");
  return Option("--cache", "FOLDER", to.cache, "The compile cache; default: ~/.cache/warpsweep");
}

Command& Command::Gpus(WorkerFlags& to) {
  Repeated("--device", "INDEX", to.devices, "A GPU to use, by CUDA index; default: all");
  Flag("--allow-shared-gpu", to.allow_shared_gpu,
       "Measure even while another process keeps the GPU busy, and say so in a note");
  return Compilers(to);
}

Command& Command::Replay(std::string& to) {
  return Option("--replay", "FILE", to, "Answer from a recording, with no GPU");
}

Command& Command::Base(std::string& to) {
  return Option("--base", "VARIANT", to, "The recording's base; default: its own or its first row");
}

Command& Command::RecordingNames(RecordingFlags& to) {
  Base(to.base).Option("--gpu", "MODEL", to.gpu, "The recording's card, if it names none");
  return Option("--arch", "ARCH", to.arch, "That card's architecture, such as sm_90");
}

Command& Command::Origin(std::string& to) {
  return Option("--origin", "WORD", to, "Only measured, replayed, imported or shipped figures");
}

Command& Command::Logs(std::string& to) {
  return Option("--log-format", "FORMAT", to, "text (default) or json");
}

Command& Command::Job(std::string& to) {
  return Option("job", "JOB", to, "The job's number", true);
}

Command& Command::Model(std::string& to) {
  return Option("--gpu", "MODEL", to, "A GPU model, such as H100");
}

}  // namespace warpsweep
