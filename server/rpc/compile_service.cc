#include "proto/channel.h"
#include "server/rpc/services.h"

namespace warpsweep {
namespace {

constexpr int kMostUnitKeys = 4096;

v1::FindUnitsResponse FindUnits(Writers& writers, const v1::FindUnitsRequest& request) {
  if (request.keys_size() > kMostUnitKeys)
    throw BadInput("at most {} units can be asked for at once", kMostUnitKeys);
  v1::FindUnitsResponse response;
  response.set_compilers(writers.scheduler.compiles().Compilers(request.toolchain()));
  size_t bytes = 0;
  for (const std::string& key : request.keys()) {
    std::optional<std::string> entry = writers.units ? writers.units->Find(key) : std::nullopt;
    if (!entry) continue;
    bytes += entry->size();
    if (bytes > kMaxMessageBytes / 2) break;
    (*response.mutable_entries())[key] = std::move(*entry);
  }
  return response;
}

}  // namespace

void AddCompileMethods(RpcService& service, Writers& writers) {
  CompileExchange& exchange = writers.scheduler.compiles();
  service.Unary<v1::FindUnitsRequest>(
      {v1::ROLE_WORKER}, [&](const auto& request) { return FindUnits(writers, request); });
  service.Unary<v1::StoreUnitsRequest>({.role = v1::ROLE_WORKER, .most_bytes = kMaxMessageBytes},
                                       [&](const auto& request) {
                                         for (const auto& [key, entry] : request.entries()) {
                                           if (writers.units) writers.units->Add(key, entry);
                                         }
                                         return v1::StoreUnitsResponse();
                                       });
  service.Streaming<v1::OrderCompileRequest>({v1::ROLE_WORKER}, [&](RpcCall& call) {
    call.Reply(exchange.OrderCompile(call.ReadOne<v1::OrderCompileRequest>(),
                                     [&] { return call.cancelled(); }));
  });
  service.Unary<v1::TakeCompilesRequest>(
      {v1::ROLE_COMPILER}, [&](const auto& request) { return exchange.TakeCompiles(request); });
  service.Unary<v1::FinishCompileRequest>(
      {.role = v1::ROLE_COMPILER, .most_bytes = kMaxMessageBytes / 2}, [&](const auto& request) {
        exchange.FinishCompile(request);
        return v1::FinishCompileResponse();
      });
}

}  // namespace warpsweep
