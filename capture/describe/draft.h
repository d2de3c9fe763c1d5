#pragma once

#include <string>
#include <vector>

#include "capture/describe/arguments.h"
#include "capture/describe/proposal.h"

namespace warpsweep::capture {

// Holds a captured kernel's spec while replays settle the roles and tolerances of its buffers.
class Draft {
 public:
  struct Subject {
    std::string name;  // The spec gets this name.
    std::string symbol;
    std::string heading;             // This becomes the spec's first comment.
    std::vector<Snapshot> launches;  // They must be alike.
    std::vector<double> weights;
  };

  // Without a `source`, the spec runs the program's own cubin. `subject` must outlive the draft.
  Draft(const Subject& subject, const Source* source);

  const Subject& subject() const { return *subject_; }
  std::vector<BufferPlan>& buffers() { return arguments_.buffers; }

  std::string Text() const;

 private:
  std::string BufferTable(size_t index) const;
  std::string CheckTables() const;
  std::vector<std::string> Paths(size_t index, std::string Snapshot::Memory::* which) const;

  const Subject* subject_;
  bool has_source_;
  std::string code_keys_;
  Arguments arguments_;
  Proposal proposal_;
};

}  // namespace warpsweep::capture
