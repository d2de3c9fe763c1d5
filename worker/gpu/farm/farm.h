#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "proto/credentials.h"
#include "worker/gpu/compile/compile_cache.h"

namespace warpsweep {

// A GPU worker's view of the fleet's compile cache, and of the compile-only workers. Whatever goes
// wrong there is only a miss. Thread-safe.
class Farm {
 public:
  // The key is the one of the local cache.
  using Units = std::map<std::string, link::SharedUnit>;

  // Throws if the coordinator is unreachable.
  Farm(const std::string& address, const Credentials& credentials);
  ~Farm();

  // Returns the units that the fleet has, and adds their kernels to `cache`.
  Units Find(const std::vector<std::string>& keys, const v1::Toolchain& toolchain,
             const CompileCache& cache, const std::stop_token& stop);

  // The units' kernels are all in `cubin`.
  void Store(Units units, const std::string& cubin);

  // The compile-only workers had so many compilers at the last Find.
  int compilers() const { return compilers_; }

  // Returns nullopt if the caller must compile the request itself.
  std::optional<link::CompileReply> Compile(const link::CompileRequest& request,
                                            const v1::Toolchain& toolchain,
                                            const std::stop_token& stop);

 private:
  struct Connection;

  std::map<std::string, std::string> Fetch(const std::vector<std::string>& keys,
                                           const v1::Toolchain& toolchain,
                                           const std::stop_token& stop);

  const std::unique_ptr<Connection> connection_;
  std::atomic<int> compilers_ = 0;
  std::atomic<double> slowest_ = 5;  // This follows the longest recent wait for one unit.
};

}  // namespace warpsweep
