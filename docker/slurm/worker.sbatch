#!/bin/sh
# Lends a node's GPUs to a coordinator until shortly before the job's time limit.
#
#   export WARPSWEEP_SERVER=HOST:7421 WARPSWEEP_TLS_CA=ca.pem WARPSWEEP_TOKEN_FILE=fleet.token
#   sbatch [--time=8:00:00] [--gres=gpu:4 --cpus-per-task=32] worker.sbatch [WORKER OPTIONS]
#   sbatch --gres=none --cpus-per-task=32 worker.sbatch --compile-only
#
#SBATCH --job-name=warpsweep
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=1:00:00
#
# Draining takes up to 25 s. B: spares the runners and compilers, which the worker needs for it.
#SBATCH --signal=B:TERM@60
set -eu

: "${WARPSWEEP_SERVER:?export the address of the coordinator, as HOST:PORT}"
: "${WARPSWEEP_TOKEN_FILE:?export the path of a file that holds a token with the role worker or compiler}"

# The files of a cluster are shared with many.
umask 077
case $(stat -L -c %a "$WARPSWEEP_TOKEN_FILE") in
  *00) ;;
  *)
    echo "$WARPSWEEP_TOKEN_FILE is open to others; chmod 600 it" >&2
    exit 2
    ;;
esac

# Slurm signals this process, so it must become the worker. With tls://, a missing
# WARPSWEEP_TLS_CA cannot send the token in clear.
exec warpsweep worker --server "tls://${WARPSWEEP_SERVER#tls://}" "$@"
