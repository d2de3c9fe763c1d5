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
  if (db.Run("UPDATE OR IGNORE blobs SET sha256 = ? WHERE id = ? RETURNING id", sha256, blob) != 0)
    return true;
  DropBlob(db, blob);
  return false;
}

void DropBlob(Connection& db, uint64_t blob) { db.Run("DELETE FROM blobs WHERE id = ?", blob); }

void DropPartialBlobs(Connection& db) { db.Run("DELETE FROM blobs WHERE sha256 IS NULL"); }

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
