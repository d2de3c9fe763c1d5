#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/fleet/worker_record.h"
#include "server/searches/finisher.h"
#include "server/searches/lease_table.h"
#include "server/searches/screening.h"
#include "server/store/store.h"

namespace warpsweep {

// A search under way. It hands out the leases of its Screening and then of its Finisher, and takes
// their reports. All that it must not lose goes to the job's journal, and it can be rebuilt from
// what is stored. Only the constructor is slow; other slow work comes back as a chore. Not
// thread-safe.
//
// If a method throws, the search no longer matches the database and must be dropped.
class ActiveSearch {
 public:
  // Rebuilds the search from the database. It does not use `journal` before Begin, and from then
  // on the journal must outlive it.
  ActiveSearch(db::Connection& db, SearchSetup setup, v1::Search search, Journal* journal);
  void Begin();

  const v1::Search& search() const { return search_; }
  const std::vector<std::string>& blobs() const { return blobs_; }

  // Gives leases for the worker's free slots, or a step towards them.
  Offer OfferTo(const WorkerRecord& worker);

  // Whether OfferTo is likely to give the worker something, were it free.
  bool HasWorkFor(uint64_t worker) const;

  // The ids of the leases that a worker holds.
  const std::vector<uint64_t>& Held(uint64_t worker) const { return leases_.Of(worker); }
  const v1::Lease& LeaseOf(uint64_t id) const { return leases_.at(id).lease; }

  // Puts a lease's work back in the queue.
  void TakeBack(uint64_t lease, bool died = false);

  // Takes back all of a worker that has left or `died`. If finishing had begun on its GPU, that
  // starts afresh on another.
  void Forget(uint64_t worker, bool died = false);

  // Whether finishing is bound to the worker.
  bool ConfirmedBy(uint64_t worker) const { return worker == confirmer_; }

  struct Acceptance {
    bool stored = false;  // The report had measurements, and they are in the journal.
    std::optional<Chore> chore;
  };

  // Takes the checked report of a lease that the worker holds.
  Acceptance Accept(const WorkerRecord& worker,
                    const std::shared_ptr<const v1::ReportRequest>& report);

  // Counts `seconds` against the budget, if a worker is busy with the search or waits for it.
  void Tick(double seconds);

  // Stores the time that has been counted since the search was last stored. Failing to store it
  // does no harm.
  void SaveClock();

  // Says why a worker gets no more leases, if it has failed at several in a row or its GPU was
  // disturbed while it confirmed.
  std::optional<std::string> Barred(uint64_t worker) const;

  // Whether the GPU was disturbed in the worker's last screen. Such a worker does not begin to
  // confirm while the search has a quiet worker.
  bool SeemsDisturbed(uint64_t worker) const { return disturbed_.contains(worker); }
  void set_has_quiet_worker(bool has) { has_quiet_worker_ = has; }

  void Fail(const std::string& error);

 private:
  static constexpr int kErrorsToBar = 3;

  struct Errors {
    int in_a_row = 0;
    std::string last;
  };

  v1::Lease NewLease();
  v1::Lease Lend(uint64_t worker, Backlog::Batch batch, bool timing);
  uint32_t CompilersOf(const WorkerRecord& worker) const;
  Offer OfferSurvey(const WorkerRecord& worker);
  Offer OfferScreens(const WorkerRecord& worker);
  Offer OfferConfirm(const WorkerRecord& worker);
  bool MayConfirm(uint64_t worker) const;
  void TakeScreen(uint64_t worker, const v1::ScreenReport& report);
  // Bars the confirmer, so that finishing starts afresh on another GPU.
  void TakeDisturbance(const std::string& cause);
  void Quarantine(const WorkerRecord& worker, const v1::Variant& variant);
  void EndScreeningIfDue();
  Handover HandOver(const WorkerRecord& worker) const;
  Chore StartFinishing(const WorkerRecord& worker);
  void StopFinishing();
  std::optional<Chore> TakeConfirm(std::shared_ptr<const v1::ConfirmReport> report,
                                   double seconds_taken);
  // Goes on with a finisher that a chore has made or moved on.
  void Resume(std::shared_ptr<Finisher> finisher, std::optional<v1::Search> concluded);
  void TakeError(uint64_t worker, const v1::Lease& lease, const v1::ReportRequest& report);
  void TakeUnfit(uint64_t worker, const v1::Unfit& unfit);
  void TakeNotes(const v1::ReportRequest& report);
  void FailForAll();
  void Note(const std::string& note);
  void NoteHazard();
  // Stores the search, in one step with the report if there is one.
  void Save(std::shared_ptr<const v1::ReportRequest> report = nullptr, uint64_t environment = 0);

  SearchSetup setup_;
  v1::Search search_;
  Journal* const journal_;
  const Tunable::Traits traits_;
  const std::vector<std::string> blobs_;
  Timetable timetable_;
  std::unique_ptr<Screening> screening_;  // It is null if the job only verifies or profiles.

  uint64_t leases_made_ = 0;
  LeaseTable leases_;
  std::map<uint64_t, Errors> errors_;  // The key is the worker.
  std::set<uint64_t> disturbed_;
  bool has_quiet_worker_ = false;
  bool unsaved_ = false;

  uint64_t confirmer_ = 0;              // Finishing is bound to this worker, or has not begun.
  std::shared_ptr<Finisher> finisher_;  // It is null while a chore makes it or works on it.
  bool sizes_between_ = true;
  int confirmers_lost_ = 0;
  double finishing_began_ = 0;  // This is the search's elapsed time then.
  double spoilt_seconds_ = 0;   // Disturbed finishing took this long, which the next gets back.
  std::string disturbance_;     // Says what spoilt the last finishing, until the next begins.
  ChoreOwner chores_;
};

}  // namespace warpsweep
