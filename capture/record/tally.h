#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "capture/wire.h"

namespace warpsweep::capture {

// Says which kernels the user wants.
struct Wishes {
  bool capturing = true;
  std::vector<std::string> patterns;  // With none, any kernel will do.
  size_t top = 5;
  size_t launches = 3;  // This limits the launches in each spec.
  uint64_t skip = 0;    // So many launches of each shape pass first.
};

// Ranks a program's kernels while it runs, and decides which launches to capture. The program runs
// only once, so a launch is taken on spec while that is cheap, and later only if it has proved to
// matter. Kernels go by their names in the cubin. Not thread-safe.
class Tally {
 public:
  struct Kernel {
    std::string symbol;
    bool matches = false;  // It suits the user's patterns.
    double seconds = 0;
    uint64_t launches = 0;
    uint64_t in_graphs = 0;
    std::map<Shape, double> shapes;  // The values are seconds.
    std::set<Shape> taken;
    int refusals = 0;
    std::string refusal;  // Says why the last launch that was wanted could not be captured.
  };

  explicit Tally(Wishes wishes) : wishes_(std::move(wishes)) {}

  void AddTime(const std::string& symbol, const Shape& shape, double seconds, uint64_t launches,
               uint64_t in_graphs);

  // The launch is the `count`th of its shape.
  bool Wants(const std::string& symbol, const Shape& shape, uint64_t count);
  void NoteTaken(const std::string& symbol, const Shape& shape, uint64_t bytes);
  void NoteRefusal(const std::string& symbol, const std::string& reason);

  double seconds() const { return seconds_; }

  // Returns the kernels with the most time first.
  std::vector<const Kernel*> Ranked() const;

  // Whether the kernel should get a spec, as far as the times so far tell.
  bool IsChosen(const Kernel& kernel) const;

  // Gives each of the kernel's shapes to the nearest of `captured`, and returns the part of the
  // kernel's time that each of those then stands for.
  static std::vector<double> Weights(const Kernel& kernel, const std::vector<Shape>& captured);

 private:
  Kernel& Find(const std::string& symbol);

  Wishes wishes_;
  std::map<std::string, Kernel> kernels_;
  double seconds_ = 0;
  uint64_t bytes_taken_ = 0;
  size_t launches_taken_ = 0;
};

}  // namespace warpsweep::capture
