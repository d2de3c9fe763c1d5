#pragma once

#include "server/rpc/backend.h"
#include "server/rpc/rpc_service.h"

// Each function adds the methods of one service. What it is given must outlive the service.
namespace warpsweep {

// WatchJob is added apart, by Watches.
void AddClientMethods(RpcService& service, const Backend& backend);

void AddSweepMethods(RpcService& service, const Backend& backend);

void AddWorkerMethods(RpcService& service, Writers& writers);

void AddCompileMethods(RpcService& service, Writers& writers);

// The methods keep `access` up to date with the tokens that they change.
void AddAdminMethods(RpcService& service, const Backend& backend, Access& access);

// Adds a method that any reader may call, and that a function answers from one snapshot.
template <typename Request, typename Response>
void AddQuery(RpcService& service, const Backend& backend,
              Response (*query)(db::Connection&, const Request&)) {
  service.Unary<Request>({}, [&backend, query](const Request& request) {
    return backend.readers->Read([&](db::Connection& db) { return query(db, request); });
  });
}

// Refuses a bad name or role.
void CheckNewToken(const v1::CreateTokenRequest& request);

}  // namespace warpsweep
