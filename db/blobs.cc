#include "db/blobs.h"

#include "db/database.h"

namespace warpsweep::db {

uint64_t BeginBlob(Connection& db, uint64_t size) {
  return db.Run("INSERT INTO blobs (size, created) VALUES (?, ?) RETURNING id", size, Now());
}

void AddChunk(Connection& db, uint64_t blob, std::string_view bytes) {
  db.Run("INSERT INTO chunks (blob, bytes) VALUES (?, ?)", blob, Bytes{bytes});
}

bool FinishBlob(Connection& db, uint64_t blob, const std::string& sha256) {
  db.Run("DELETE FROM removals WHERE sha256 = ?", sha256);
  return db.Run("UPDATE OR IGNORE blobs SET sha256 = ? WHERE id = ? RETURNING id", sha256, blob) !=
         0;
}

void RenewBlob(Connection& db, const std::string& sha256) {
  db.Run("UPDATE blobs SET created = ? WHERE sha256 = ?", Now(), sha256);
}

std::vector<std::string> BlobsBefore(Connection& db, int64_t before) {
  std::vector<std::string> names;
  Query query =
      db.Select("SELECT sha256 FROM blobs WHERE sha256 IS NOT NULL AND created < ?", before);
  while (query.Step()) names.push_back(query.Text(0));
  return names;
}

uint64_t ReleaseBlob(Connection& db, const std::string& sha256, int64_t before) {
  return db.Run("UPDATE blobs SET sha256 = NULL WHERE sha256 = ? AND created < ? RETURNING id",
                sha256, before);
}

uint64_t AddRemoval(Connection& db, const std::string& sha256) {
  return db.Run("INSERT OR REPLACE INTO removals (sha256) VALUES (?) RETURNING id", sha256);
}

uint64_t LastRemoval(Connection& db) { return db.Run("SELECT max(id) FROM removals"); }

std::map<uint64_t, std::string> RemovalsAfter(Connection& db, uint64_t id, size_t limit) {
  std::map<uint64_t, std::string> removals;
  Query query =
      db.Select("SELECT id, sha256 FROM removals WHERE id > ? ORDER BY id LIMIT ?", id, limit);
  while (query.Step()) removals[query.Integer(0)] = query.Text(1);
  return removals;
}

std::optional<uint64_t> BlobSize(Connection& db, const std::string& sha256) {
  Query row = db.Select("SELECT size FROM blobs WHERE sha256 = ?", sha256);
  return row.Step() ? std::optional(row.Integer(0)) : std::nullopt;
}

std::optional<std::string> NextChunk(Connection& db, const std::string& sha256, uint64_t& cursor) {
  Query row = db.Select(
      "SELECT id, bytes FROM chunks WHERE blob = (SELECT id FROM blobs WHERE sha256 = ?) "
      "AND id > ? ORDER BY id LIMIT 1",
      sha256, cursor);
  if (!row.Step()) return std::nullopt;
  cursor = row.Integer(0);
  return row.Text(1);
}

}  // namespace warpsweep::db
