-- Users' specs and data files. A blob has no SHA-256 until all its chunks have come and match it.
CREATE TABLE blobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  sha256 TEXT UNIQUE,
  size INTEGER NOT NULL,
  created INTEGER NOT NULL
) STRICT;

CREATE TABLE chunks (
  id INTEGER PRIMARY KEY,  -- A blob's are in order.
  blob INTEGER NOT NULL REFERENCES blobs ON DELETE CASCADE,
  bytes BLOB NOT NULL
) STRICT;
CREATE INDEX chunks_by_blob ON chunks (blob);
