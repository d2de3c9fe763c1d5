# A coordinator, and a worker for this machine's GPUs; see docs/deployment.md.
name: warpsweep

x-confined: &confined
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # The images are built here, and one of the same name in a registry would be a stranger's.
  pull_policy: never

services:
  # Renews the certificate, and at the first start makes the authority and the workers' tokens.
  setup:
    <<: *confined
    image: warpsweep:0.2.0
    build: {context: .., dockerfile: docker/Dockerfile, target: coordinator}
    network_mode: none
    working_dir: /etc/warpsweep
    environment:
      NAMES: coordinator localhost 127.0.0.1 ${WARPSWEEP_NAMES:-}
    entrypoint:
      - sh
      - -euc
      - |
        umask 077
        warpsweep-certificates authority $$NAMES
        cp authority/ca.pem authority/host.pem authority/host.key coordinator/
        cp authority/ca.pem worker/
        [ -s worker/token ] || warpsweep token add "compose-$$(date +%s)" --role worker >worker/token
        cp authority/ca.pem compiler/
        [ -s compiler/token ] || warpsweep token add "compiler-$$(date +%s)" --role compiler >compiler/token
    volumes:
      - data:/var/lib/warpsweep
      - authority:/etc/warpsweep/authority
      - compiler:/etc/warpsweep/compiler
      - coordinator:/etc/warpsweep/coordinator
      - worker:/etc/warpsweep/worker

  coordinator:
    <<: *confined
    image: warpsweep:0.2.0
    command:
      - serve
      - --listen=0.0.0.0:7421
      - --http=0.0.0.0:7422
      - --tls-cert=/etc/warpsweep/coordinator/host.pem
      - --tls-key=/etc/warpsweep/coordinator/host.key
      - --tokens
    ports:
      - ${WARPSWEEP_BIND:-127.0.0.1}:7421:7421
      - ${WARPSWEEP_BIND:-127.0.0.1}:7422:7422
    volumes:
      - data:/var/lib/warpsweep
      - coordinator:/etc/warpsweep/coordinator:ro
    healthcheck:
      # The port is open, and the scheduler answers on the private socket, which needs no token.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/7421 && warpsweep workers"]
      interval: 5s
      timeout: 10s
      start_period: 5m
    depends_on:
      setup: {condition: service_completed_successfully}
    restart: unless-stopped

  worker:
    <<: *confined
    image: warpsweep-worker:0.2.0
    build: {context: .., dockerfile: docker/Dockerfile, target: worker}
    command: [worker]
    environment:
      WARPSWEEP_SERVER: coordinator:7421
      WARPSWEEP_TLS_CA: /etc/warpsweep/worker/ca.pem
      WARPSWEEP_TOKEN_FILE: /etc/warpsweep/worker/token
    volumes:
      - worker:/etc/warpsweep/worker:ro
      - cache:/var/cache/warpsweep
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
    # Draining takes up to 25 s, and the default is 10.
    stop_grace_period: 40s
    depends_on:
      coordinator: {condition: service_healthy}
    restart: unless-stopped

  # It runs only with `--profile compilers`.
  compiler:
    <<: *confined
    profiles: [compilers]
    image: warpsweep-worker:0.2.0
    build: {context: .., dockerfile: docker/Dockerfile, target: worker}
    command: [worker, --compile-only, --cache=/tmp/cache]
    environment:
      WARPSWEEP_SERVER: coordinator:7421
      WARPSWEEP_TLS_CA: /etc/warpsweep/compiler/ca.pem
      WARPSWEEP_TOKEN_FILE: /etc/warpsweep/compiler/token
    volumes:
      - compiler:/etc/warpsweep/compiler:ro
    depends_on:
      coordinator: {condition: service_healthy}
    restart: unless-stopped

volumes:
  data:
  cache:
  # Credentials, apart so that each service sees only its own.
  authority:
  compiler:
  coordinator:
  worker:
