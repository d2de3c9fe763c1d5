#include "capture/describe/settle.h"

#include <algorithm>
#include <cstring>

#include "core/element_type.h"
#include "os/data_file.h"

namespace warpsweep::capture {
namespace {

constexpr uint32_t kUsualRuns = 2;
constexpr uint32_t kSpreadRuns = 8;
constexpr double kSpreadMargin = 4;
constexpr double kAnyError = 1e300;
constexpr int kMostRolesTried = 8;

bool HoldsNan(const std::filesystem::path& file, uint64_t bytes, const TypeInfo& type) {
  const uint64_t magnitude = (uint64_t{1} << (8 * type.bytes - 1)) - 1;
  const uint64_t infinity = magnitude >> type.mantissa_bits << type.mantissa_bits;
  DataReader reader(file, std::filesystem::file_size(file), true);
  for (std::vector<std::byte> piece; bytes > 0; bytes -= piece.size()) {
    piece.resize(std::min(bytes, kMostReadBytes));
    reader.Read(piece);
    piece.resize(piece.size() + sizeof(uint64_t));  // Each element is read as a whole word.
    for (size_t at = 0; at + sizeof(uint64_t) < piece.size(); at += type.bytes) {
      uint64_t bits = 0;
      std::memcpy(&bits, &piece[at], sizeof bits);
      if ((bits & magnitude) > infinity) return true;
    }
    piece.resize(piece.size() - sizeof(uint64_t));
  }
  return false;
}

class Settler {
 public:
  Settler(Draft& draft, const std::filesystem::path& folder, Bench& bench)
      : draft_(draft), buffers_(draft.buffers()), folder_(folder), bench_(bench) {}

  std::vector<std::string> Run() {
    for (const size_t b : Outputs()) AllowNans(b);
    if (!Outputs().empty()) {
      last_ = Replay(draft_, kUsualRuns);
      if (!last_.failure().empty()) AllowSpread();
    }
    FindPureOutputs();
    if (Outputs().empty())
      throw BadInput("the launch changed nothing that a variant could be checked on");
    // A default tolerance can hide a small change to large numbers.
    if (!last_.warnings().empty() && last_.max_error() == 0) {
      Draft exact = draft_;
      for (BufferPlan& buffer : exact.buffers()) buffer.tolerance = buffer.tolerance.value_or(0);
      Adopt(exact);
    }
    notes_.insert(notes_.end(), last_.warnings().begin(), last_.warnings().end());
    return notes_;
  }

 private:
  std::vector<size_t> Outputs() const {
    std::vector<size_t> outputs;
    for (size_t b = 0; b < buffers_.size(); ++b) {
      if (buffers_[b].role != v1::BUFFER_ROLE_IN) outputs.push_back(b);
    }
    return outputs;
  }

  v1::ReplayResponse Replay(const Draft& draft, uint32_t runs) {
    const Draft::Subject& subject = draft.subject();
    return bench_.Replay(ParseSpec(draft.Text(), folder_ / (subject.name + ".toml")),
                         subject.launches.front().gpu_uuid, runs);
  }

  // Takes over the trial's buffers if it passes.
  bool Adopt(Draft& trial) {
    v1::ReplayResponse outcome = Replay(trial, kUsualRuns);
    if (!outcome.failure().empty()) return false;
    buffers_ = trial.buffers();
    last_ = std::move(outcome);
    return true;
  }

  // A NaN never passes, though it may be the program's answer, or lie in a part that it never set.
  void AllowNans(size_t b) {
    const TypeInfo& type = Describe(buffers_[b].type);
    const auto has_nan = [&](const Snapshot& launch) {
      return HoldsNan(folder_ / launch.memory[b].after, launch.memory[b].bytes, type);
    };
    if (!type.floating() || std::ranges::none_of(draft_.subject().launches, has_nan)) return;
    buffers_[b].remark =
        fmt::format("It holds {} with NaNs, so its bits are compared exactly.", type.name);
    buffers_[b].type = FindType(fmt::format("u{}", 8 * type.bytes)).value();
  }

  v1::ReplayResponse ReplayOne(size_t b, BufferPlan::Check check, std::optional<double> tolerance) {
    Draft trial = draft_;
    for (BufferPlan& buffer : trial.buffers()) buffer.check = BufferPlan::Check::kNone;
    trial.buffers()[b].check = check;
    trial.buffers()[b].tolerance = tolerance;
    return Replay(trial, kSpreadRuns);
  }

  // A kernel that does not repeat itself may differ from the program as much as from itself.
  void AllowSpread() {
    const auto differs = [&] {
      return BadInput("its replay differs from the program: {}", last_.failure());
    };
    const auto error_of = [&](size_t b, BufferPlan::Check check) {
      const v1::ReplayResponse outcome = ReplayOne(b, check, kAnyError);
      if (!outcome.failure().empty()) throw BadInput("its replay failed: {}", outcome.failure());
      return outcome.max_error();
    };
    for (const size_t b : Outputs()) {
      BufferPlan& buffer = buffers_[b];
      if (ReplayOne(b, buffer.check, buffer.tolerance).failure().empty()) continue;
      const double spread = error_of(b, BufferPlan::Check::kAgainstItself);
      const double error = error_of(b, BufferPlan::Check::kAgainstProgram);
      if (spread == 0 || error > kSpreadMargin * spread) throw differs();
      buffer.tolerance = kSpreadMargin * std::max(spread, error);
      if (!Describe(buffer.type).floating() ||
          !ReplayOne(b, buffer.check, buffer.tolerance).warnings().empty()) {
        throw BadInput(
            "it leaves other values in {} on every run, so a wrong variant could not be told "
            "from a right one",
            buffer.name);
      }
      buffer.remark =
          fmt::format("Runs differ by up to {:.3g}, which gives its tolerance.", spread);
      notes_.push_back(
          fmt::format("{} differs by up to {:.3g} from run to run, so its tolerance is {:.3g}",
                      buffer.name, spread, *buffer.tolerance));
    }
    last_ = Replay(draft_, kUsualRuns);
    if (!last_.failure().empty()) throw differs();
  }

  // An earlier launch may have left the right answer behind, and a variant that wrote nothing would
  // then pass. So a buffer is poisoned wherever the kernel can do without its content.
  void FindPureOutputs() {
    std::vector<size_t> candidates = Outputs();
    for (size_t b = 0; b < buffers_.size(); ++b) {
      if (buffers_[b].role == v1::BUFFER_ROLE_IN && buffers_[b].may_be_written)
        candidates.push_back(b);
    }
    int tried = 0;
    for (const size_t b : candidates) {
      if (!draft_.subject().launches.front().memory[b].variable.empty()) continue;
      if (++tried > kMostRolesTried) return;
      Draft trial = draft_;
      trial.buffers()[b].role = v1::BUFFER_ROLE_OUT;
      Adopt(trial);
    }
  }

  Draft& draft_;
  std::vector<BufferPlan>& buffers_;
  const std::filesystem::path& folder_;
  Bench& bench_;
  v1::ReplayResponse last_;  // This is the outcome of the draft as it is.
  std::vector<std::string> notes_;
};

}  // namespace

std::vector<std::string> Settle(Draft& draft, const std::filesystem::path& folder, Bench& bench) {
  return Settler(draft, folder, bench).Run();
}

}  // namespace warpsweep::capture
