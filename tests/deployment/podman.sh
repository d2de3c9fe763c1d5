# shellcheck shell=bash disable=SC2154 # It comes after common.sh.
# A Podman that keeps everything in $store, and needs neither a daemon nor a registry.
debian aardvark-dns iptables netavark podman runc
mkdir -p "$store/tmp"
export CONTAINERS_CONF=$store/containers.conf CONTAINERS_STORAGE_CONF=$store/storage.conf

cat >"$CONTAINERS_STORAGE_CONF" <<END
[storage]
driver = "overlay"
graphroot = "$store/images"
runroot = "/run/warpsweep-check"
END
cat >"$CONTAINERS_CONF" <<END
[containers]
# Podman's own are higher than an unprivileged host may grant.
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
log_driver = "k8s-file"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
tmp_dir = "/run/warpsweep-check/libpod"
[network]
network_backend = "netavark"
network_config_dir = "/run/warpsweep-check/networks"
END
