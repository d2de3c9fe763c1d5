#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/space/space.h"
#include "warpsweep/v1/job.pb.h"
#include "warpsweep/v1/recording.pb.h"

namespace warpsweep {

inline constexpr const char* kRecordingFormat = "warpsweep-recording";
inline constexpr uint32_t kRecordingVersion = 1;

// Checks a recording, and returns a plan whose space lists its rows. Throws bad input if the
// recording is inconsistent, or holds a time that is zero, negative, NaN or infinite.
v1::Plan Coverage(const v1::Recording& recording);

// Does the work of Coverage for a recording whose rows arrive one by one, and throws as Coverage
// does. The object must not be used after Finish.
class CoverageCheck {
 public:
  // `head` is the recording without its rows.
  explicit CoverageCheck(const v1::Recording& head);

  void Add(const v1::RecordedVariant& row);
  v1::Plan Finish();

 private:
  v1::Plan plan_;
  Space ranges_;
  std::vector<Algorithm> listed_;
  std::set<std::string> names_{kBase};
};

// Returns a note for the user if another tool tuned the recording for something besides time, such
// as energy. Returns nothing if it was tuned for time alone.
std::optional<std::string> ObjectiveNote(const v1::Recording& recording);

// Splits a recording into parts that are small enough to send. Merging the parts restores it.
std::vector<v1::Recording> SplitRecording(v1::Recording recording);

}  // namespace warpsweep
