# For a trial with no GPU: the worker replays times recorded on an H100.
#
#   docker compose -f compose.yaml -f compose.replay.yaml up --detach
services:
  worker:
    image: warpsweep:0.2.0
    build: !reset null
    command: [worker, --replay=/usr/share/warpsweep/examples/scan-i32-h100.json.gz]
    deploy: !reset null
