-- The hash of the spec that came with the key, which resuming the job does not change.
ALTER TABLE idempotency_keys ADD COLUMN spec_sha256 TEXT;
