#pragma once

#include <absl/synchronization/mutex.h>

#include <atomic>
#include <list>
#include <thread>

#include "capture/record/photographer.h"
#include "capture/record/tally.h"
#include "capture/snapshot.h"
#include "os/paths.h"

namespace warpsweep::capture {

// Holds all that was seen of a program.
struct Observations {
  Tally tally;
  std::map<std::string, std::vector<Snapshot>> snapshots;  // The key is the kernel's symbol.
  std::vector<std::string> notes;
  std::string disk_error;  // If this is set, the snapshots are gone.
  int processes = 0;       // So many processes have used CUDA.
};

// Serves the injected library in each of a program's processes, on threads of its own.
class Recorder {
 public:
  // `store` must outlive it. Throws if the library or CUPTI is missing.
  Recorder(const Wishes& wishes, DataStore& store);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() { Close(); }

  // Returns what the program's environment needs.
  std::map<std::string, std::string> Variables() const;

  // Whether every process that has used CUDA has ended.
  bool idle() const { return open_ == 0; }

  // Lets go of the processes that still run. Call it once.
  Observations Finish();

 private:
  struct Client {
    Wire wire;
    std::jthread thread;
  };

  void Close();
  void Serve(Wire& wire);
  void TakeTimes(const Message& message) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Note(const std::string& note) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void TakeLaunch(const Message& launch, Photographer& photographer)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const bool capturing_;
  DataStore& store_;
  const std::string library_;
  const std::string cupti_;
  const TempFolder socket_folder_{"/tmp"};  // A socket's path has little room.
  Descriptor listener_;
  absl::Mutex mutex_;
  Observations seen_ ABSL_GUARDED_BY(mutex_);
  std::atomic<int> open_ = 0;
  std::list<Client> clients_;  // Only the acceptor touches this while it runs.
  std::jthread acceptor_;
};

}  // namespace warpsweep::capture
