#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/space/shapes.h"
#include "search/prove/audit.h"
#include "search/prove/bands.h"

namespace warpsweep {

// Holds some of a job's workloads, which get one winner between them and bands along their sizes.
// A job has an arena for all its workloads, and one for each shape.
struct Arena {
  // `sizes` is the ladder, which may be empty. `published` has the incumbents.
  Arena(const v1::Plan& plan, std::optional<Shape> of_shape, const std::vector<uint64_t>& sizes,
        const v1::ShapeWinner& published, double floor);

  // Returns the arena's workloads of each size.
  std::vector<std::vector<Workload>> BySize() const;

  std::optional<Shape> shape;
  std::vector<Workload> asked;   // These are the job's own workloads.
  std::vector<Workload> ladder;  // The bands are placed on these. It is empty if there are none.
  Contest overall;
  Banding banding;
  std::set<std::string> band_candidates;
};

// Chooses every arena's challengers and band candidates by the shortlist, a trial of `variants`.
// The shapes share as few variants as stay within 1% of each shape's best.
void ChooseEntrants(const Trial& shortlist, const std::vector<std::string>& variants,
                    const std::vector<std::string>& conditions, std::vector<Arena>& arenas);

// Leaves a band to its variant only within `spans`, and gives the rest to the base. A part that
// `stands` refuses goes to the base too. The parts are appended to `bands`, where the base's merge.
void AppendCut(const Banding::Choice& band, const std::vector<Audit::Span>& spans,
               const std::map<std::string, Workload>& workloads,
               const std::function<bool(const Banding::Choice&)>& stands,
               std::vector<Banding::Choice>& bands);

}  // namespace warpsweep
