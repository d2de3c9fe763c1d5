#pragma once

#include <map>
#include <vector>

#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// The leases that a search has handed out, and who holds them.
class Loans {
 public:
  struct Loan {
    uint64_t worker;
    v1::Lease lease;
    bool timing;        // It is in a timing slot.
    double issued = 0;  // In the search's own time.
    int deaths = 0;     // As in Backlog::Batch.
  };

  bool empty() const { return loans_.empty(); }
  const Loan& at(uint64_t lease) const { return loans_.at(lease); }

  // Their ids, oldest first.
  std::vector<uint64_t> Of(uint64_t worker) const {
    const auto held = by_worker_.find(worker);
    return held == by_worker_.end() ? std::vector<uint64_t>() : held->second;
  }

  void Add(Loan loan) {
    const uint64_t id = loan.lease.id();
    by_worker_[loan.worker].push_back(id);
    loans_.emplace(id, std::move(loan));
  }

  // It must be there.
  Loan Remove(uint64_t lease) {
    Loan loan = std::move(loans_.extract(lease).mapped());
    std::vector<uint64_t>& held = by_worker_.at(loan.worker);
    std::erase(held, lease);
    if (held.empty()) by_worker_.erase(loan.worker);
    return loan;
  }

 private:
  std::map<uint64_t, Loan> loans_;
  std::map<uint64_t, std::vector<uint64_t>> by_worker_;
};

}  // namespace warpsweep
