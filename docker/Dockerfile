# Both images come from one build, at the top of the repository:
#
#   docker build -f docker/Dockerfile --target coordinator -t warpsweep:0.2.0 .
#   docker build -f docker/Dockerfile --target worker -t warpsweep-worker:0.2.0 .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
# Apart, so that a change to the sources does not fetch CUDA again.
COPY scripts/setup scripts/
RUN scripts/setup dpkg-dev file \
 && rm .deps/cuda/lib/*.alt.so.*
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache \
    WARPSWEEP_CMAKE_FLAGS=-DWARPSWEEP_TESTS=OFF scripts/package -G DEB

# The client, the coordinator and the replay worker, with no CUDA.
FROM ${BASE} AS common
RUN --mount=type=bind,from=build,source=/src/build/packages,target=/packages \
    apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends tini /packages/warpsweep_*.deb \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --home-dir /var/lib/warpsweep --shell /usr/sbin/nologin warpsweep \
 # A new volume takes its owner from the folder that it is mounted on.
 && install -d -o warpsweep -g warpsweep -m 700 /var/lib/warpsweep /var/cache/warpsweep \
      /etc/warpsweep/authority /etc/warpsweep/compiler /etc/warpsweep/coordinator /etc/warpsweep/worker
ENV WARPSWEEP_DB=/var/lib/warpsweep/warpsweep.db XDG_CACHE_HOME=/var/cache
# tini reaps what a killed compiler leaves behind, and passes signals to warpsweep alone.
ENTRYPOINT ["tini", "--", "warpsweep"]

# NVRTC and nvcc come from NVIDIA's wheels, and the driver from the host.
FROM common AS worker
RUN --mount=type=bind,from=build,source=/src/build/packages,target=/packages \
    apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /packages/warpsweep-worker_*.deb \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/.deps/cuda /usr/local/cuda
# Not NVIDIA_VISIBLE_DEVICES=all, with which a container sees GPUs that it was not given.
ENV CUDA_HOME=/usr/local/cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility
# A number, which Kubernetes needs to tell that it is not root.
USER 10001:10001
CMD ["worker"]

FROM common AS coordinator
USER 10001:10001
EXPOSE 7421 7422
CMD ["--help"]
