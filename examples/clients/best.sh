#!/usr/bin/env bash
# Asks for a winner with grpcurl, which learns the API by reflection: best.sh HOST:PORT KERNEL TYPE.
# With $WARPSWEEP_TLS_CA it uses TLS, and with $WARPSWEEP_TOKEN a token.
set -euo pipefail

transport=(-plaintext)
[[ -z ${WARPSWEEP_TLS_CA:-} ]] || transport=(-cacert "$WARPSWEEP_TLS_CA")
export WARPSWEEP_TOKEN=${WARPSWEEP_TOKEN:-}
# shellcheck disable=SC2016 # grpcurl expands it, so that it does not show among the processes.
grpcurl "${transport[@]}" -expand-headers -H 'authorization: Bearer ${WARPSWEEP_TOKEN}' \
  -d "{\"problem\": {\"kernel\": \"$2\", \"options\": {\"type\": \"$3\"}}}" \
  "$1" warpsweep.v1.ClientService/GetBest
