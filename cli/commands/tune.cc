#include "cli/client/follow.h"
#include "cli/commands/commands.h"
#include "cli/commands/tune_many.h"
#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "cli/print/profile.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/text.h"
#include "core/units.h"
#include "os/program.h"
#include "tunable/all_of_cub.h"

namespace warpsweep {
namespace {

struct SubmitOptions : OrderOptions {
  bool watch = false;
};

struct VerifyOptions : TuneOptions {
  std::vector<std::string> variants;
};

struct ProfileOptions : VerifyOptions {
  std::string size;
  std::string file;
};

Order VerifyOrder(const VerifyOptions& arguments) {
  Order order(arguments, !arguments.recording.empty());
  v1::Verify& verify = *order.spec.mutable_verify();
  for (const std::string& variant : arguments.variants)
    verify.add_variants(Printable(variant, 4096));
  return order;
}

int Tune(const TuneOptions& arguments) {
  if (NamesAllOfCub(arguments.kernel) && arguments.recording.empty())
    return TuneAllOfCub(arguments);
  if (const auto captured = ReadCapture(arguments.kernel); captured && arguments.recording.empty())
    return TuneCapture(arguments, *captured);
  return RunHere(arguments, Order(arguments, !arguments.recording.empty()));
}

int Verify(const VerifyOptions& arguments) { return RunHere(arguments, VerifyOrder(arguments)); }

int Profile(const ProfileOptions& arguments) {
  if (arguments.file.empty() == arguments.kernel.empty())
    throw BadInput("profile needs either a kernel, as in `warpsweep profile scan`, or --read FILE");
  if (!arguments.file.empty()) return SummarizeReport(arguments.file, arguments.json);
  Order order = VerifyOrder(arguments);
  order.spec.mutable_verify()->set_profile(true);
  if (!arguments.size.empty()) order.spec.add_sizes(ParseSize(arguments.size));
  return RunHere(arguments, order);
}

int Submit(const SubmitOptions& arguments) {
  const Order order(arguments, false);
  if (RunningCoordinator(arguments).empty() || order.own) order.Check();
  if (!arguments.gpu.empty()) RequireDatabase(arguments, "GPU to choose");
  v1::Job job;
  {
    Session session(arguments, Coordinator::Role::kEdit);
    job = SubmitSpec(session, arguments, order);
    if (session.embedded())
      Say("No coordinator is running; the job starts with `warpsweep serve`.");
  }
  if (!arguments.watch) {
    Print(arguments.json ? JsonText(job) : fmt::format("{}\n", job.id()));
    return kExitDone;
  }
  return WatchToEnd(arguments, job.id());
}

// Declares the flags of a job that runs here, on a server or on a recording.
void DeclareAnywhere(Command& command, TuneOptions& o) {
  command.Replay(o.recording)
      .Base(o.base)
      .Option("--gpu", "MODEL", o.gpu,
              "Which of a server's models; or a recording's, if it names none")
      .Option("--arch", "ARCH", o.arch, "Each of a server's models of sm_90, say; or a recording's")
      .Gpus(o);
}

}  // namespace

void DeclareTune(Commands& commands) {
  commands.Add({kJobsGroup, "tune", "Find the fastest variant on this machine's GPUs",
                "warpsweep tune scan --type i32 --budget 60s"},
               Tune, [](Command& command, TuneOptions& o) {
                 command
                     .Problem(o, false,
                              "One that `warpsweep kernels` lists, cub for all of them, a spec, a "
                              "T1 file or a capture's folder")
                     .Search(o, o.fresh);
                 DeclareAnywhere(command, o);
               });
  commands.Add({kJobsGroup, "submit", "Give a coordinator a job",
                "warpsweep submit reduce --type f32 --arch sm_90 --server localhost:7421"},
               Submit, [](Command& command, SubmitOptions& o) {
                 command.Problem(o)
                     .Search(o, o.fresh)
                     .Option("--arch", "ARCH", o.arch,
                             "Search each GPU model of sm_90, say, or of all")
                     .Option("--gpu", "MODEL", o.gpu, "Search only this GPU model, such as H100")
                     .Option("--priority", "N", o.priority, "Higher goes first; default: 0")
                     .Option("--idempotency-key", "KEY", o.idempotency_key,
                             "Submitting a key again adds no job")
                     .Flag("--watch", o.watch, "Follow the job to its end");
               });
  commands.Add({kJobsGroup, "verify", "Measure the winners, or named variants, again",
                "warpsweep verify scan --type i32"},
               Verify, [](Command& command, VerifyOptions& o) {
                 command.Problem(o)
                     .Positionals("variant", o.variants,
                                  "Names such as ipt_16.tpb_256.ipv_2; default: the winners")
                     .Workloads(o)
                     .Option("--regression-limit", "PERCENT", o.regression_limit,
                             "What a variant that holds may lose on any workload; default: 2%");
                 DeclareAnywhere(command, o);
               });
  commands.Add(
      {kJobsGroup, "profile", "Show why a winner wins, with Nsight Compute",
       "warpsweep profile scan --type i32 --size 2^28"},
      Profile, [](Command& command, ProfileOptions& o) {
        command.Problem(o, false)
            .Positionals("variant", o.variants, "Those to set beside the base; default: the winner")
            .Option("--size", "N", o.size, "The element count; default: the kernel's largest")
            .Repeated("--axis", "NAME=VALUE", o.axes,
                      "The value of another axis; default: its last")
            .Option("--read", "FILE", o.file,
                    "Summarise what ncu printed, as text or CSV, in place of running it")
            .Option("--gpu", "MODEL", o.gpu, "Which of a server's models")
            .Option("--arch", "ARCH", o.arch, "Each of a server's models of sm_90, say")
            .Gpus(o);
      });
}

}  // namespace warpsweep
