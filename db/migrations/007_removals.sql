-- Data files that users have removed, which workers delete from their caches.
CREATE TABLE removals (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  sha256 TEXT NOT NULL UNIQUE
) STRICT;
