#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "db/sqlite.h"

// Files by their SHA-256, kept in chunks so that none is ever in memory or in a transaction whole.
namespace warpsweep::db {

// A blob is begun, given its chunks, and then finished or dropped. Finishing drops it if the same
// one has arrived meanwhile, and then gives false.
uint64_t BeginBlob(Connection& db, uint64_t size);
void AddChunk(Connection& db, uint64_t blob, std::string_view bytes);
bool FinishBlob(Connection& db, uint64_t blob, const std::string& sha256);
void DropBlob(Connection& db, uint64_t blob);

// Those that a coordinator left unfinished.
void DropPartialBlobs(Connection& db);

// Nothing if there is no such blob.
std::optional<uint64_t> BlobSize(Connection& db, const std::string& sha256);

// The chunk after `cursor`, which starts at 0 and is moved on. Nothing at the end.
std::optional<std::string> NextChunk(Connection& db, const std::string& sha256, uint64_t& cursor);

}  // namespace warpsweep::db
