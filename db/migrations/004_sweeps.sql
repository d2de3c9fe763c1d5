CREATE TABLE sweeps (
  name TEXT PRIMARY KEY,
  body BLOB NOT NULL  -- Sweep
) STRICT;

-- They outlive their sweep.
CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  sweep TEXT NOT NULL,
  cards INTEGER NOT NULL,  -- How many it had.
  body BLOB NOT NULL  -- SweepRun
) STRICT;
CREATE INDEX runs_by_sweep ON runs (sweep);

-- What is answered in place of a model's current winner and bands.
CREATE TABLE pins (
  problem TEXT NOT NULL,
  model TEXT NOT NULL,
  body BLOB NOT NULL,  -- Answer
  PRIMARY KEY (problem, model)
) STRICT;
