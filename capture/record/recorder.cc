#include "capture/record/recorder.h"

#include <sys/un.h>

#include <cstring>

#include "capture/record/installation.h"
#include "core/error.h"
#include "core/text.h"

namespace warpsweep::capture {

Recorder::Recorder(const Wishes& wishes, DataStore& store)
    : capturing_(wishes.capturing),
      store_(store),
      library_(FindInjectedLibrary()),
      cupti_(FindCupti()),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)),
      seen_{Tally(wishes)} {
  sockaddr_un address{.sun_family = AF_UNIX};
  Variables().at(kSocketVariable).copy(address.sun_path, sizeof address.sun_path - 1);
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0)
    throw Failed("cannot listen on {}: {}", address.sun_path, std::strerror(errno));
  acceptor_ = std::jthread([this] {
    while (true) {
      Descriptor process(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!process && errno != EINTR && errno != ECONNABORTED) return;
      if (!process) continue;
      // A program may start thousands of short processes.
      if (idle()) clients_.clear();
      ++open_;
      Client& client = clients_.emplace_back(Client{Wire(std::move(process))});
      client.thread = std::jthread([this, &wire = client.wire] {
        Serve(wire);
        shutdown(wire.descriptor(), SHUT_RDWR);
        --open_;
      });
    }
  });
}

std::map<std::string, std::string> Recorder::Variables() const {
  return {{"CUDA_INJECTION64_PATH", library_}, {kSocketVariable, socket_folder_.path() / "socket"}};
}

void Recorder::Close() {
  shutdown(listener_.get(), SHUT_RDWR);
  acceptor_ = {};
  for (const Client& client : clients_) shutdown(client.wire.descriptor(), SHUT_RDWR);
  clients_.clear();
}

Observations Recorder::Finish() {
  Close();
  const absl::MutexLock lock(&mutex_);
  return std::move(seen_);
}

void Recorder::Note(const std::string& note) {
  if (std::ranges::count(seen_.notes, note) == 0) seen_.notes.push_back(note);
}

void Recorder::TakeTimes(const Message& message) {
  if (message.at("dropped") != 0) Note("CUPTI dropped some launches, so the shares are not exact");
  for (const auto& [symbol, shapes] : message.at("times").items()) {
    for (const Message& sum : shapes) {
      seen_.tally.AddTime(symbol, sum.at("shape"), 1e-9 * sum.at("nanoseconds").get<double>(),
                          sum.at("launches"), sum.at("in_graphs"));
    }
  }
}

void Recorder::TakeLaunch(const Message& launch, Photographer& photographer) {
  const std::string symbol = launch.at("launch");
  const Shape shape = Shape::Of(launch.at("grid"), launch.at("block"), launch.at("shared_bytes"));
  if (!seen_.disk_error.empty() || !seen_.tally.Wants(symbol, shape, launch.at("count"))) return;
  try {
    Snapshot snapshot = photographer.Take(launch);
    uint64_t bytes = 0;
    for (const Snapshot::Memory& memory : snapshot.memory) bytes += memory.bytes;
    seen_.tally.NoteTaken(symbol, shape, bytes);
    seen_.snapshots[symbol].push_back(std::move(snapshot));
  } catch (const DataStore::Full& error) {
    // The program may need the room.
    seen_.disk_error = error.what();
    seen_.snapshots.clear();
    store_.KeepOnly({});
  } catch (const Hangup& error) {
    seen_.tally.NoteRefusal(symbol, error.what());
    throw;
  } catch (const Error& error) {
    seen_.tally.NoteRefusal(symbol, Printable(error.what(), 500));
  }
}

void Recorder::Serve(Wire& wire) {
  Photographer photographer(wire, store_);
  try {
    wire.Send({{"cupti", cupti_}, {"capturing", capturing_}});
    {
      const absl::MutexLock lock(&mutex_);
      ++seen_.processes;
    }
    while (true) {
      const Message message = wire.Receive();
      const absl::MutexLock lock(&mutex_);
      if (message.contains("times")) {
        TakeTimes(message);
      } else if (message.contains("launch")) {
        TakeLaunch(message, photographer);
        wire.Send({{"do", "end"}});
      } else {
        Note("a process was not watched, since " +
             Printable(message.at("note").get<std::string>(), 500));
      }
    }
  } catch (const Hangup&) {
    return;
  } catch (const std::exception& error) {
    const absl::MutexLock lock(&mutex_);
    Note("a process was not watched to its end, since " + Printable(error.what(), 500));
  }
}

}  // namespace warpsweep::capture
