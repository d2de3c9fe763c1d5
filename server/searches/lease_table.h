#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// The leases that a search has handed out, and who holds them.
class LeaseTable {
 public:
  struct Entry {
    uint64_t worker;
    v1::Lease lease;
    bool timing;        // It fills a timing slot, and not a compiling one.
    double issued = 0;  // This is the search's elapsed time when it was handed out.
    int deaths = 0;     // So many workers have died while they held its variants.
  };

  // A confirm lease with no heats only builds a likely finalist, and nothing waits for it.
  static bool Prebuilds(const v1::Lease& lease) {
    return lease.has_confirm() && lease.confirm().heats().empty();
  }

  bool Awaited() const {
    return std::ranges::any_of(entries_,
                               [](const auto& entry) { return !Prebuilds(entry.second.lease); });
  }

  size_t workers() const { return by_worker_.size(); }
  const Entry& at(uint64_t lease) const { return entries_.at(lease); }

  // The ids of a worker's leases, oldest first. The list is valid until the table changes.
  const std::vector<uint64_t>& Of(uint64_t worker) const {
    static const std::vector<uint64_t> kNone;
    const auto held = by_worker_.find(worker);
    return held == by_worker_.end() ? kNone : held->second;
  }

  void Add(Entry entry) {
    const uint64_t id = entry.lease.id();
    by_worker_[entry.worker].push_back(id);
    entries_.emplace(id, std::move(entry));
  }

  // Removes the screens, and the prebuilds of variants that are not among the `finalists`.
  void KeepOnlyBuildsOf(const std::vector<std::string>& finalists) {
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const auto& [id, each] = *entry++;
      if (!Prebuilds(each.lease) ||
          std::ranges::count(finalists, each.lease.confirm().variants(0).name()) == 0)
        Remove(id);
    }
  }

  // The lease must be in the table.
  Entry Remove(uint64_t lease) {
    Entry entry = std::move(entries_.extract(lease).mapped());
    std::vector<uint64_t>& held = by_worker_.at(entry.worker);
    std::erase(held, lease);
    if (held.empty()) by_worker_.erase(entry.worker);
    return entry;
  }

 private:
  std::map<uint64_t, Entry> entries_;
  std::map<uint64_t, std::vector<uint64_t>> by_worker_;
};

}  // namespace warpsweep
