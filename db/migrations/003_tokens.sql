CREATE TABLE tokens (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  sha256 TEXT UNIQUE,  -- Of its secret. NULL once it is revoked.
  body BLOB NOT NULL  -- Token
) STRICT;
CREATE UNIQUE INDEX tokens_in_force ON tokens (name) WHERE sha256 IS NOT NULL;
