# shellcheck shell=bash disable=SC2034 # The checks use these variables.
# What the checks share. Each installs its tools, and then calls `isolate`.
set -euo pipefail

check=$(realpath "$0")
root=$(cd "$(dirname "$check")/../.." && pwd)
recording=$root/examples/scan-i32-h100.json.gz
# What `images` makes for `compose` and `systemd`.
store=$root/build/deployment
unset "${!WARPSWEEP_@}" "${!DOCKER_@}" "${!COMPOSE_@}" "${!SLURM_@}" "${!SBATCH_@}" CONTAINER_HOST

fail() {
  echo "FAILED: $*" >&2
  exit 1
}
pass() { echo "ok: $*"; }

((EUID == 0)) || fail "$check needs root, for namespaces of its own"

# debian PACKAGE...: installs them, without starting their services.
debian() { [[ -v ISOLATED_IN ]] || SYSTEMD_OFFLINE=1 "$root/scripts/setup" "$@"; }

# conda NAME=VERSION...: puts these programs of conda-forge on the PATH.
conda() {
  local prefix=$root/.deps/conda/${1/=/-}
  [[ -d $prefix/bin ]] || micromamba create --quiet --yes -p "$prefix" -c conda-forge "$@"
  PATH=$prefix/bin:$PATH
}

# Runs the check again from its start, in a scratch folder, with loopback as its only network and
# with its own processes and mounts. So ports are free, and every daemon ends with the check.
isolate() {
  if [[ ! -v ISOLATED_IN ]]; then
    debian iproute2 jq openssl
    [[ ${1:-} != --install ]] || exit 0
    scratch=$(mktemp -d -p /tmp)
    trap 'rm -rf "$scratch"' EXIT
    chmod 755 "$scratch"
    ISOLATED_IN=$scratch unshare --net --uts --pid --mount-proc --kill-child "$check"
    exit
  fi
  scratch=$ISOLATED_IN
  cd "$scratch"
  export HOME=$scratch
  hostname localhost
  ip link set lo up
  # getaddrinfo takes a host with only 127.0.0.1 to have no IPv4, and Slurm then cannot start.
  ip address add 127.0.0.254/8 dev lo
  mount -t tmpfs -o mode=755 none /run
  trap '(($? == 0)) || tail -n 20 "$scratch"/*.log >&2 2>/dev/null || true' EXIT
}

# Puts the built program where every user, and systemd, finds it.
provide_warpsweep() {
  mount -t tmpfs -o mode=755 none /usr/local/sbin
  install "$root/build/bin/warpsweep" "$root/docker/warpsweep-certificates" /usr/local/sbin
  PATH=/usr/local/sbin:$PATH
}

# within SECONDS COMMAND...: tries it until it succeeds.
within() {
  local end=$((SECONDS + $1))
  until "${@:2}" >"$scratch/last" 2>&1; do
    ((SECONDS < end)) || fail "not within $1 s: ${*:2}: $(<"$scratch/last")"
    sleep 0.2
  done
}

# says PATTERN COMMAND...: it succeeds, and its output matches.
says() {
  local output
  output=$("${@:2}" 2>&1) && grep -qE -- "$1" <<<"$output" && return
  echo "Expected /$1/ from ${*:2}, which printed: $output" >&2
  return 1
}

# refuses PATTERN COMMAND...: it fails, and its output matches.
refuses() {
  local output
  ! output=$("${@:2}" 2>&1) || fail "${*:2} succeeded: $output"
  grep -qE -- "$1" <<<"$output" || fail "expected /$1/ from ${*:2}, which printed: $output"
}

# tunes COMMAND...: given a small job's arguments, it runs that job to its end.
tunes() {
  timeout 60 "$@" scan --type i32 --max-variants 200 --json >"$scratch/job.json"
  jq -e '.state == "done" and .evaluated == 200 and .winner.score > 1' "$scratch/job.json" >/dev/null ||
    fail "the job ended as $(<"$scratch/job.json")"
}

# healthy COMMAND...: it is a `warpsweep doctor` that misses nothing but a GPU.
healthy() {
  local findings subject
  findings=$("$@" 2>&1) || fail "$findings"
  for subject in compiler nvcc kernel sandbox; do
    grep -q "^ok  *$subject " <<<"$findings" || fail "$subject is not ok: $findings"
  done
}
