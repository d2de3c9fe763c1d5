#include "db/sweeps.h"

namespace warpsweep::db {

void SaveSweep(Connection& db, const v1::Sweep& sweep) {
  db.Run("REPLACE INTO sweeps (name, body) VALUES (?, ?)", sweep.name(), sweep);
}

void RemoveSweep(Connection& db, const std::string& name) {
  db.Run("DELETE FROM sweeps WHERE name = ?", name);
}

std::vector<v1::Sweep> Sweeps(Connection& db) {
  return db.Select("SELECT body FROM sweeps ORDER BY name").All<v1::Sweep>();
}

void SaveRun(Connection& db, v1::SweepRun& run) {
  if (run.id() == 0) {
    run.set_id(db.Run("INSERT INTO runs (sweep, cards, body) VALUES (?, 0, x'') RETURNING id",
                      run.sweep()));
  }
  db.Run("UPDATE runs SET cards = ?, body = ? WHERE id = ?", run.cards_size(), run, run.id());
}

std::vector<v1::SweepRun> RunsBefore(Connection& db, const std::string& sweep, uint64_t before,
                                     size_t limit) {
  return db
      .Select("SELECT body FROM runs WHERE ?1 IN ('', sweep) AND id < ? ORDER BY id DESC LIMIT ?",
              sweep, before, limit)
      .All<v1::SweepRun>();
}

std::optional<v1::SweepRun> LastRunWithCards(Connection& db, const v1::SweepRun& run) {
  return db
      .Select("SELECT body FROM runs WHERE sweep = ? AND id < ? AND cards > 0 ORDER BY id DESC",
              run.sweep(), run.id())
      .First<v1::SweepRun>();
}

}  // namespace warpsweep::db
