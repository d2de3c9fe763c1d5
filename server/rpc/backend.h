#pragma once

#include <string>
#include <vector>

#include "core/error.h"
#include "db/jobs.h"
#include "server/compiles/unit_store.h"
#include "server/results/data_remover.h"
#include "server/results/recording_import.h"
#include "server/scheduling/scheduler.h"
#include "server/sweeps/sweeper.h"

namespace warpsweep {

// The parts of a coordinator that change the database.
struct Writers {
  Writers(std::unique_ptr<db::Connection> db, Readers& readers, const Clock& clock,
          Metrics& metrics, Scheduler::Options scheduling, bool run_sweeps)
      : store(std::move(db), readers),
        scheduler(store, clock, metrics, scheduling),
        sweeper(store, scheduler, clock, run_sweeps),
        importer(store),
        remover(store) {}

  Store store;
  Scheduler scheduler;
  Sweeper sweeper;
  RecordingImporter importer;
  DataRemover remover;
  std::unique_ptr<UnitStore> units;  // Only `warpsweep serve` has one.
  absl::Mutex token_changes;  // Changes of tokens take turns, so that none undoes a later one.
};

// What the RPCs and the pages work on. Its parts are thread-safe.
struct Backend {
  Readers* readers = nullptr;
  Writers* writers = nullptr;  // It is null in a coordinator that only reads.
  std::vector<std::string> reference_gpus;

  Writers& Writing() const {
    if (writers == nullptr) throw Failed("this coordinator only reads");
    return *writers;
  }

  // Marks a stored job as failed if it has stopped for an error that could not be stored.
  void Amend(v1::Job& job) const {
    if (writers != nullptr) writers->scheduler.Amend(job);
  }

  v1::Job LoadJob(uint64_t id) const {
    v1::Job job = readers->Read([&](db::Connection& db) { return db::LoadJob(db, id); });
    Amend(job);
    return job;
  }
};

}  // namespace warpsweep
