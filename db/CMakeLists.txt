warpsweep_library(warpsweep_db
  SOURCES band_merge.cc blobs.cc database.cc jobs.cc results.cc retention.cc sqlite.cc sweeps.cc
          tokens.cc winners.cc
  USES warpsweep_os SQLite::SQLite3)
# In order. A file that has been released never changes.
warpsweep_embed(warpsweep_db Migrations
  FILES migrations/001_initial.sql migrations/002_blobs.sql migrations/003_tokens.sql
        migrations/004_sweeps.sql migrations/005_history.sql migrations/006_requests.sql
        migrations/007_removals.sql)
