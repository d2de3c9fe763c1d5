-- So that finding a current winner takes no longer as its history grows.

-- It is the newest of its key.
ALTER TABLE winners ADD COLUMN latest INTEGER NOT NULL DEFAULT 0;
-- An Answer with only the bands that came with it.
ALTER TABLE winners ADD COLUMN bands BLOB NOT NULL DEFAULT x'';
UPDATE winners SET latest = 1
WHERE id IN (SELECT max(id) FROM winners GROUP BY problem, model, origin, workloads);

DROP INDEX winners_by_key;
CREATE UNIQUE INDEX winners_by_key ON winners (problem, model, origin, workloads) WHERE latest;
CREATE INDEX winners_by_problem ON winners (problem);

DROP INDEX searches_by_problem;
CREATE INDEX searches_by_problem ON searches (problem, model, evaluated);
