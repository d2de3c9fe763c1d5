#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "core/text.h"
#include "os/clock.h"
#include "os/paths.h"
#include "os/process.h"
#include "tests/support/scratch.h"

namespace warpsweep {

inline constexpr const char* kShippedRecording =
    WARPSWEEP_SOURCE_DIR "/examples/scan-i32-h100.json.gz";

// Runs the built program, with a database in a scratch folder.
class CommandTest : public testing::Test {
 protected:
  struct Outcome {
    int code;
    std::string out;
    std::string err;

    nlohmann::json json() const { return nlohmann::json::parse(out); }
  };

  class Running {
   public:
    Running(const std::vector<std::string>& command, const std::string& stem)
        : stem_(stem),
          process_({.command = command, .output = stem + ".out", .errors = stem + ".err"}) {}

    Process& process() { return process_; }
    std::string out() const { return ReadBytes(stem_ + ".out").value_or(""); }
    std::string err() const { return ReadBytes(stem_ + ".err").value_or(""); }

    Outcome Finish() {
      const int code = process_.Wait(200).value_or(-1);
      return {code, out(), err()};
    }

   private:
    std::string stem_;
    Process process_;
  };

  // Words are split at spaces. REC is the shipped recording, and @NAME a file in the scratch
  // folder.
  std::unique_ptr<Running> Start(const std::string& line) {
    std::vector<std::string> command{ProgramPath().parent_path() / "warpsweep"};
    for (const std::string& word : Split(line, ' ')) {
      if (word == "REC") {
        command.emplace_back(kShippedRecording);
      } else {
        command.push_back(word.starts_with('@') ? data_.Path(word.substr(1)) : word);
      }
    }
    if (line.find("--db") == std::string::npos && line.find("--server") == std::string::npos) {
      command.push_back("--db=" + data_.Path("test.db"));
    }
    return std::make_unique<Running>(command, logs_.Path(std::to_string(++started_)));
  }

  Outcome Run(const std::string& line) { return Start(line)->Finish(); }

  // Of a command that must succeed.
  nlohmann::json Json(const std::string& line) {
    const Outcome outcome = Run(line + " --json");
    EXPECT_EQ(outcome.code, 0) << line << ": " << outcome.err;
    return outcome.json();
  }

  // Of another program, found on the path.
  Outcome Tool(std::vector<std::string> command) {
    command.insert(command.begin(), "/usr/bin/env");
    return Running(command, logs_.Path(std::to_string(++started_))).Finish();
  }

  // A line of sh, in which $0 is the program. It runs in the scratch folder, on the usual database.
  Outcome Shell(const std::string& line) {
    return Tool({"-C", data_.Path(""), "WARPSWEEP_DB=test.db", "sh", "-c", line,
                 ProgramPath().parent_path() / "warpsweep"});
  }

  // Starts a coordinator, and gives what it prints.
  nlohmann::json Serve(const std::string& flags, const std::string& listen = "127.0.0.1:0") {
    server_ = Start(Trim("serve --json --listen " + listen + " " + flags));
    WaitUntil([&] { return server_->out().ends_with("}\n"); });
    return nlohmann::json::parse(server_->out());
  }

  static void WaitUntil(const std::function<bool()>& reached) {
    const double end = SteadySeconds() + 120;
    while (!reached() && SteadySeconds() < end)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    ASSERT_LT(SteadySeconds(), end);
  }

  Scratch data_;
  Scratch logs_;
  int started_ = 0;
  std::unique_ptr<Running> server_;
};

}  // namespace warpsweep
