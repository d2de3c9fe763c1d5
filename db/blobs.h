#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/sqlite.h"

// Stores files by their SHA-256, in chunks, so that no whole file is ever in memory or in one
// transaction.
namespace warpsweep::db {

// Call BeginBlob, then AddChunk for each chunk, then FinishBlob. FinishBlob returns false if the
// same content has arrived meanwhile. A blob left without a SHA-256 must be removed with DropBlob.
uint64_t BeginBlob(Connection& db, uint64_t size);
void AddChunk(Connection& db, uint64_t blob, std::string_view bytes);
bool FinishBlob(Connection& db, uint64_t blob, const std::string& sha256);

// Makes a blob count as just uploaded.
void RenewBlob(Connection& db, const std::string& sha256);

// Returns the SHA-256 of each blob that was last uploaded before the time `before`.
std::vector<std::string> BlobsBefore(Connection& db, int64_t before);

// Clears a blob's SHA-256, and returns its id for DropBlob. Returns 0 and changes nothing if the
// blob has been uploaded since `before`.
uint64_t ReleaseBlob(Connection& db, const std::string& sha256, int64_t before);

// Removals are numbered in order, so that a worker can ask for those that it has not heard of. A
// blob's removal is forgotten when the blob is uploaded again.
uint64_t AddRemoval(Connection& db, const std::string& sha256);
uint64_t LastRemoval(Connection& db);
std::map<uint64_t, std::string> RemovalsAfter(Connection& db, uint64_t id, size_t limit);

// Returns nullopt if there is no such blob.
std::optional<uint64_t> BlobSize(Connection& db, const std::string& sha256);

// Returns the chunk after `cursor` and advances the cursor, which starts at 0. Returns nullopt
// after the last chunk.
std::optional<std::string> NextChunk(Connection& db, const std::string& sha256, uint64_t& cursor);

}  // namespace warpsweep::db
