-- Columns are what queries filter and sort by. The rest is in `body`, a message of warpsweep.v1.
-- Times are microseconds since 1970, and an origin or a state is the number of its enum value.

-- One row for each start of a coordinator, whose id leads its worker and lease numbers.
CREATE TABLE epochs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  started INTEGER NOT NULL
) STRICT;

CREATE TABLE environments (
  id INTEGER PRIMARY KEY,
  model TEXT NOT NULL,
  origin INTEGER NOT NULL,
  registered INTEGER NOT NULL,  -- When a worker last brought it.
  body BLOB NOT NULL UNIQUE  -- Environment
) STRICT;

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  state INTEGER NOT NULL,
  fingerprint TEXT NOT NULL,  -- Equal for jobs that can resume each other.
  body BLOB NOT NULL  -- Job, without its searches
) STRICT;
CREATE INDEX jobs_by_fingerprint ON jobs (fingerprint);

CREATE TABLE idempotency_keys (
  name TEXT PRIMARY KEY,
  job INTEGER NOT NULL REFERENCES jobs
) STRICT;

CREATE TABLE searches (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  job INTEGER NOT NULL REFERENCES jobs,
  problem TEXT NOT NULL,
  model TEXT NOT NULL,
  evaluated INTEGER NOT NULL,
  body BLOB NOT NULL  -- Search
) STRICT;
CREATE INDEX searches_by_job ON searches (job);
CREATE INDEX searches_by_problem ON searches (problem, model);

-- Apart from `searches`, which is rewritten with every report.
CREATE TABLE plans (
  search INTEGER PRIMARY KEY REFERENCES searches,
  kernel TEXT NOT NULL,
  parameters TEXT NOT NULL,  -- The sorted names, by which other tools' files are matched.
  body BLOB NOT NULL  -- Plan
) STRICT;

CREATE TABLE reports (
  lease INTEGER PRIMARY KEY,
  search INTEGER NOT NULL REFERENCES searches,
  environment INTEGER NOT NULL REFERENCES environments,
  received INTEGER NOT NULL,
  body BLOB NOT NULL  -- ReportRequest, without the measurements that are in `results`
) STRICT;
CREATE INDEX reports_by_search ON reports (search);

CREATE TABLE results (
  id INTEGER PRIMARY KEY,
  search INTEGER NOT NULL REFERENCES searches,
  variant TEXT NOT NULL,
  lease INTEGER NOT NULL REFERENCES reports,
  score REAL,  -- NULL if it failed.
  peak REAL,  -- Its greatest speedup.
  body BLOB NOT NULL,  -- Measurement
  UNIQUE (search, variant)
) STRICT;
CREATE INDEX results_by_score ON results (search, score DESC);

-- Overall winners. Rows are only added, and the newest of each key is current.
CREATE TABLE winners (
  id INTEGER PRIMARY KEY,
  problem TEXT NOT NULL,
  model TEXT NOT NULL,
  origin INTEGER NOT NULL,
  workloads TEXT NOT NULL,  -- The sorted names of those that it was confirmed on.
  body BLOB NOT NULL  -- Answer, without bands
) STRICT;
CREATE INDEX winners_by_key ON winners (problem, model, origin, workloads);

-- The current size bands, which do not overlap. Earlier ones remain in their searches.
CREATE TABLE bands (
  problem TEXT NOT NULL,
  model TEXT NOT NULL,
  origin INTEGER NOT NULL,
  min_elements INTEGER NOT NULL,
  body BLOB NOT NULL,  -- Answer, with this one band and no result
  PRIMARY KEY (problem, model, origin, min_elements)
) STRICT;
