#include "worker/gpu/farm/farm.h"

#include <algorithm>
#include <set>

#include "core/hash.h"
#include "os/clock.h"
#include "proto/channel.h"
#include "spec/binary/cubin.h"
#include "warpsweep/v1/compile_service.grpc.pb.h"
#include "worker/gpu/farm/portable.h"

namespace warpsweep {
namespace {

constexpr double kFarmCallSeconds = 5;
constexpr double kFarmPauseSeconds = 10;

// A compile is given up after the least time, plus some times what the slowest recent ones took.
constexpr double kLeastOrderSeconds = 5;
constexpr double kPatience = 3;

}  // namespace

struct Farm::Connection {
  // After a call has failed the coordinator is left alone for a while, or every compile would wait
  // for it. That of release 0.1 fails them all.
  template <typename Call>
  bool Try(double seconds, const std::stop_token& stop, const Call& call) {
    if (SteadySeconds() < resumes) return false;
    const auto context =
        CallContext(std::chrono::milliseconds(static_cast<int64_t>(1000 * seconds)));
    const std::stop_callback cancel(stop, [&] { context->TryCancel(); });
    const bool worked = call(&*context).ok();
    if (!worked && !stop.stop_requested()) resumes = SteadySeconds() + kFarmPauseSeconds;
    return worked;
  }

  std::unique_ptr<v1::CompileService::Stub> stub;
  std::atomic<double> resumes = 0;
};

Farm::Farm(const std::string& address, const Credentials& credentials)
    : connection_(new Connection{v1::CompileService::NewStub(Dial(address, credentials))}) {}

Farm::~Farm() = default;

std::map<std::string, std::string> Farm::Fetch(const std::vector<std::string>& keys,
                                               const v1::Toolchain& toolchain,
                                               const std::stop_token& stop) {
  v1::FindUnitsRequest request;
  request.mutable_keys()->Assign(keys.begin(), keys.end());
  *request.mutable_toolchain() = toolchain;
  v1::FindUnitsResponse response;
  connection_->Try(kFarmCallSeconds, stop, [&](auto* call) {
    return connection_->stub->FindUnits(call, request, &response);
  });
  if (!stop.stop_requested())
    compilers_ = static_cast<int>(std::min(response.compilers(), 1U << 20));
  return {response.entries().begin(), response.entries().end()};
}

Farm::Units Farm::Find(const std::vector<std::string>& keys, const v1::Toolchain& toolchain,
                       const CompileCache& cache, const std::stop_token& stop) {
  Units units;
  std::set<std::string> cubins;
  for (const auto& [key, entry] : Fetch(keys, toolchain, stop)) {
    link::SharedUnit unit;
    if (std::ranges::count(keys, key) == 0 || !unit.ParseFromString(entry)) continue;
    if (!unit.has_failure() &&
        !(IsSha256(unit.kernel().binary_path()) && IsDeviceCode(unit.kernel())))
      continue;
    if (!unit.has_failure()) cubins.insert(unit.kernel().binary_path());
    units[key] = std::move(unit);
  }
  if (cubins.empty()) return units;
  std::map<std::string, std::string> paths;
  for (const auto& [sha256, cubin] : Fetch({cubins.begin(), cubins.end()}, toolchain, stop)) {
    if (Sha256(cubin) == sha256 && IsCubin(cubin))
      paths[sha256] = cache.AddBinary(cubin, /*library=*/false);
  }
  std::erase_if(units, [&](const auto& entry) {
    return !entry.second.has_failure() && !paths.contains(entry.second.kernel().binary_path());
  });
  for (auto& [key, unit] : units) {
    if (unit.has_failure()) continue;
    unit.mutable_kernel()->set_binary_path(paths.at(unit.kernel().binary_path()));
    cache.Add(key, unit.kernel());
  }
  return units;
}

void Farm::Store(Units units, const std::string& cubin) {
  if (cubin.size() > kMaxMessageBytes / 4) return;
  v1::StoreUnitsRequest request;
  const std::string sha256 = Sha256(cubin);
  if (!cubin.empty()) (*request.mutable_entries())[sha256] = cubin;
  for (auto& [key, unit] : units) {
    if (!unit.has_failure()) unit.mutable_kernel()->set_binary_path(sha256);
    (*request.mutable_entries())[key] = unit.SerializeAsString();
  }
  v1::StoreUnitsResponse response;
  connection_->Try(kFarmCallSeconds, {}, [&](auto* call) {
    return connection_->stub->StoreUnits(call, request, &response);
  });
}

std::optional<link::CompileReply> Farm::Compile(const link::CompileRequest& request,
                                                const v1::Toolchain& toolchain,
                                                const std::stop_token& stop) {
  const double units = std::max(1, request.units_size());
  v1::OrderCompileRequest order;
  *order.mutable_toolchain() = toolchain;
  order.set_request(request.SerializeAsString());
  order.set_limit_seconds(kLeastOrderSeconds + kPatience * slowest_ * units);
  v1::OrderCompileResponse response;
  const double start = SteadySeconds();
  connection_->Try(order.limit_seconds() + kFarmCallSeconds, stop, [&](auto* call) {
    return connection_->stub->OrderCompile(call, order, &response);
  });
  link::CompileReply reply;
  if (!reply.ParseFromString(response.reply()) || !IsUsable(request, reply)) return std::nullopt;
  const double waited = SteadySeconds() - start;
  slowest_ = std::max(0.99 * slowest_, waited / units);
  if (!(reply.seconds() > 0 && reply.seconds() < waited)) reply.set_seconds(waited);
  return reply;
}

}  // namespace warpsweep
