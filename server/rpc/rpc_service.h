#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/sync_stream.h>

#include <functional>
#include <list>
#include <string>

#include "server/rpc/guard.h"

namespace warpsweep {

// One call that has been admitted.
class RpcCall {
 public:
  using Stream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

  RpcCall(RpcGuard& guard, const CallRule& rule, grpc::ServerContext& context, Stream& stream);

  const v1::Token& caller() const { return pass_.caller; }
  bool cancelled() const { return context_.IsCancelled(); }

  // Reads the next request, or gives false after the last. Throws if the request is too large or
  // malformed, or if the client has gone.
  bool Read(google::protobuf::Message& request);

  // Reads the only request of a call.
  template <typename Request>
  Request ReadOne() {
    Request request;
    RequireRequest(Read(request));
    return request;
  }

  // Sends one of several responses, and gives false once the client has gone.
  bool Write(const google::protobuf::Message& response);

  // Sends the only response, together with the status.
  void Reply(const google::protobuf::Message& response);

 private:
  static void RequireRequest(bool came);

  RpcGuard& guard_;
  const CallRule& rule_;
  grpc::ServerContext& context_;
  Stream& stream_;
  RpcGuard::Pass pass_;
  RpcGuard::Share memory_;
};

// A gRPC service whose calls are admitted before a byte of their requests is read. The generated
// services parse a request first, so anyone could make them spend fifty times its size in memory.
class RpcService : public grpc::Service {
 public:
  using AsyncStream = grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;
  // Asks the queue to give `tag` when the next call of one method has come.
  using Acceptor = std::function<void(grpc::ServerContext&, AsyncStream&,
                                      grpc::ServerCompletionQueue&, void* tag)>;

  // `name` is the service's, such as ClientService. `guard` must outlive it.
  RpcService(const std::string& name, RpcGuard& guard)
      : prefix_("/warpsweep.v1." + name + "/"), guard_(guard) {}

  // Adds the method whose request is a `Request`. The handler takes the request, and the caller's
  // token if it wants, and returns the response. What it throws becomes the status.
  template <typename Request, typename Handler>
  void Unary(CallRule rule, Handler handler) {
    Streaming<Request>(rule, [handler](RpcCall& call) {
      if constexpr (std::is_invocable_v<Handler, Request, const v1::Token&>) {
        call.Reply(handler(call.ReadOne<Request>(), call.caller()));
      } else {
        call.Reply(handler(call.ReadOne<Request>()));
      }
    });
  }

  // Adds a method whose handler reads and writes for itself.
  template <typename Request>
  void Streaming(CallRule rule, std::function<void(RpcCall&)> handler) {
    Add(*Request::descriptor(), rule, std::move(handler));
  }

  // Adds a method whose calls take no thread, and are admitted by whoever accepts them.
  Acceptor Async(const google::protobuf::Descriptor& request);

 private:
  void Add(const google::protobuf::Descriptor& request, CallRule rule,
           std::function<void(RpcCall&)> handler);

  const std::string prefix_;
  RpcGuard& guard_;
  std::list<std::string> paths_;  // gRPC keeps pointers into these.
};

// Gives a call's authorization header, or an empty text.
std::string_view AuthorizationOf(const grpc::ServerContext& context);

grpc::ByteBuffer Serialize(const google::protobuf::Message& message);

// Parses a request within its limits, or throws. The share stands for the memory that it takes.
RpcGuard::Share ParseRequest(RpcGuard& guard, grpc::ByteBuffer& bytes, size_t most_bytes,
                             google::protobuf::Message& request);

}  // namespace warpsweep
