#include "db/retention.h"

#include "db/jobs.h"

namespace warpsweep::db {

// Of each: by score, by peak, and failures. They serve `top` and warm starts.
constexpr int kKept = 100;

bool ThinOneSearch(Connection& db, int64_t before) {
  Transaction transaction(db);
  // A thinned search's reports are empty. They stay, since results and late workers refer to them.
  const uint64_t search = db.Run(
      "SELECT searches.id FROM searches JOIN jobs ON jobs.id = job "
      "JOIN reports ON lease = (SELECT max(lease) FROM reports WHERE search = searches.id) "
      "JOIN environments ON environments.id = environment "
      "WHERE state IN (?, ?) AND received < ? AND length(reports.body) > 0 AND origin != ? LIMIT 1",
      v1::JOB_STATE_DONE, v1::JOB_STATE_FAILED, before, v1::ORIGIN_IMPORTED);
  if (search == 0) return false;
  db.Run("UPDATE reports SET body = x'' WHERE search = ?", search);
  db.Run(
      "DELETE FROM results WHERE search = ?1 "
      "AND id NOT IN (SELECT id FROM results WHERE search = ?1 ORDER BY score DESC, id LIMIT ?2) "
      "AND id NOT IN (SELECT id FROM results WHERE search = ?1 ORDER BY peak DESC, id LIMIT ?2) "
      "AND id NOT IN (SELECT id FROM results WHERE search = ?1 AND score IS NULL LIMIT ?2)",
      search, kKept);
  if (auto stored =
          db.Select("SELECT body FROM searches WHERE id = ?", search).First<v1::Search>()) {
    stored->add_notes(kThinnedNote);
    SaveSearch(db, *stored);
  }
  transaction.Commit();
  return true;
}

bool IsThinned(Connection& db, uint64_t search) {
  return db.Run("SELECT length(body) = 0 FROM reports WHERE search = ? LIMIT 1", search) != 0;
}

}  // namespace warpsweep::db
