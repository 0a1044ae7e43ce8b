# A public test bed. Copy .env.example to .env, and see docs/hosting.md.
# `setup` and Terraform read this file too, so each address and volume stands only here.
name: pqdns

# Only the first service of each image builds it.
x-build: &build
  context: .
  dockerfile: infra/docker/Dockerfile
  args:
    BASE_IMAGE: ${BASE_IMAGE:-debian:12-slim}
    POSTGRES_IMAGE: ${POSTGRES_IMAGE:-postgres:15}
    REDIS_IMAGE: ${REDIS_IMAGE:-redis:7}
    CADDY_IMAGE: ${CADDY_IMAGE:-caddy:2}
    PROMETHEUS_IMAGE: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    GRAFANA_IMAGE: ${GRAFANA_IMAGE:-grafana/grafana:12.2.0}

x-confined: &confined
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: json-file, options: { max-size: 10m, max-file: "3" } }

x-early: &early
  <<: *confined
  restart: unless-stopped
  depends_on:
    setup: { condition: service_completed_successfully, restart: true }

x-service: &service
  <<: *early
  depends_on:
    setup: { condition: service_completed_successfully, restart: true }
    prepare: { condition: service_completed_successfully, restart: true }

# These share the machine's network: a published port could hide the client's address.
x-public: &public
  <<: *service
  network_mode: host
  # The program's own file grants it the low ports, which no-new-privileges would forbid.
  cap_add: [NET_BIND_SERVICE]
  security_opt: []

services:
  # Makes the secrets, and writes to each service's volume what that service may know.
  setup:
    <<: *confined
    image: pqdns/app
    build: { <<: *build, target: app }
    entrypoint: [setup]
    command: [primary]
    env_file: [{ path: "${PQDNS_ENV_FILE:-.env}", required: false }]
    network_mode: none
    healthcheck: { disable: true }
    volumes:
      - data:/data
      - postgres-settings:/services/postgres
      - redis-settings:/services/redis
      - prepare-settings:/services/prepare
      - parent-settings:/services/parent
      - children-settings:/services/children
      - resolver-settings:/services/resolver
      - strict-settings:/services/strict
      - edge-settings:/services/edge
      - web-settings:/services/web
      - worker-settings:/services/worker
      - drills-settings:/services/drills
      - witnesses-settings:/services/witnesses
      - scheduler-settings:/services/scheduler
      - alerts-settings:/services/alerts
      - caddy-settings:/services/caddy
      - dnsdist-settings:/services/dnsdist
      - grafana-settings:/services/grafana

  postgres:
    <<: *early
    image: pqdns/postgres
    build: { <<: *build, target: postgres }
    volumes: ["postgres-settings:/settings:ro", "postgres:/var/lib/postgresql/data"]
    shm_size: 268435456
    stop_grace_period: 60s
    networks:
      database: { ipv4_address: 172.29.4.2 }
      dashboards: { ipv4_address: 172.29.7.2 }
      replication: { ipv4_address: 172.29.8.2 }
    ports: ["${PQDNS_PRIVATE_ADDRESS:-127.0.0.1}:5453:5453"]

  redis:
    <<: *early
    image: pqdns/redis
    build: { <<: *build, target: redis }
    volumes: ["redis-settings:/settings:ro"]
    tmpfs: [/tmp, /data]
    networks:
      queue: { ipv4_address: 172.29.5.2 }

  # Migrates the database, or first loads a backup into it.
  prepare:
    <<: *confined
    image: pqdns/app
    command: [prepare]
    entrypoint: [enter, setup]
    healthcheck: { disable: true }
    volumes: ["prepare-settings:/settings:ro", "data:/data"]
    networks:
      database: {}
    depends_on:
      setup: { condition: service_completed_successfully, restart: true }
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  parent:
    <<: *service
    image: pqdns/auth
    build: { <<: *build, target: auth }
    command: [services/auth/start]
    volumes: ["parent-settings:/settings:ro"]
    networks:
      authority: { ipv4_address: 172.29.1.3 }
      database: {}
      replication: { ipv4_address: 172.29.8.3 }
    ports:
      - "${PQDNS_PRIVATE_ADDRESS:-127.0.0.1}:5382:5380"
      - "${PQDNS_PRIVATE_ADDRESS:-127.0.0.1}:5382:5380/udp"

  children:
    <<: *service
    image: pqdns/auth
    command: [services/auth/start]
    volumes: ["children-settings:/settings:ro"]
    networks:
      authority: { ipv4_address: 172.29.1.4 }
      database: {}
      replication: { ipv4_address: 172.29.8.4 }
    ports:
      - "${PQDNS_PRIVATE_ADDRESS:-127.0.0.1}:5383:5380"
      - "${PQDNS_PRIVATE_ADDRESS:-127.0.0.1}:5383:5380/udp"

  resolver:
    <<: *service
    image: pqdns/recursor
    build: { <<: *build, target: recursor }
    command: [services/recursor/start]
    volumes: ["resolver-settings:/settings:ro"]
    networks:
      recursion: { ipv4_address: 172.29.2.10 }
      outside: { ipv4_address: 172.29.9.10 }

  strict:
    <<: *service
    image: pqdns/recursor
    command: [services/recursor/start]
    volumes: ["strict-settings:/settings:ro"]
    networks:
      recursion: { ipv4_address: 172.29.2.12 }
      outside: { ipv4_address: 172.29.9.12 }

  edge:
    <<: *public
    image: pqdns/edge
    build: { <<: *build, target: edge }
    command: [services/edge/start]
    volumes: ["edge-settings:/settings:ro"]

  web:
    <<: *service
    image: pqdns/app
    command: [webapp/start]
    volumes: ["web-settings:/settings:ro"]
    networks:
      site: { ipv4_address: 172.29.6.22 }
      control: {}
      database: {}
      queue: {}
      outside: { ipv4_address: 172.29.9.22 }

  worker:
    <<: *service
    image: pqdns/app
    command: [services/signer-worker/start]
    stop_signal: SIGKILL
    volumes: ["worker-settings:/settings:ro"]
    networks:
      authority: {}
      recursion: {}
      control: {}
      database: {}
      queue: {}
      outside: { ipv4_address: 172.29.9.20 }

  drills:
    <<: *service
    image: pqdns/app
    command: [services/signer-worker/start, drills]
    stop_signal: SIGKILL
    volumes: ["drills-settings:/settings:ro"]
    networks:
      authority: {}
      recursion: {}
      control: {}
      database: {}
      queue: {}
      outside: { ipv4_address: 172.29.9.21 }

  witnesses:
    <<: *service
    image: pqdns/witnesses
    build: { <<: *build, target: witnesses }
    command: [services/witnesses/start]
    stop_signal: SIGKILL
    volumes: ["witnesses-settings:/settings:ro"]
    networks:
      database: {}
      outside: { ipv4_address: 172.29.9.25 }

  scheduler:
    <<: *service
    image: pqdns/app
    command: [services/signer-worker/start, scheduler]
    stop_signal: SIGKILL
    volumes: ["scheduler-settings:/settings:ro"]
    networks:
      queue: {}

  alerts:
    <<: *service
    image: pqdns/app
    command: [services/signer-worker/start, alerts]
    stop_signal: SIGKILL
    volumes: ["alerts-settings:/settings:ro"]
    networks:
      database: {}
      outside: {}

  caddy:
    <<: *public
    image: pqdns/caddy
    build: { <<: *build, target: caddy }
    volumes: ["caddy-settings:/settings:ro", "certificates:/certificates"]

  dnsdist:
    <<: *public
    image: pqdns/dnsdist
    build: { <<: *build, target: dnsdist }
    command: [services/dnsdist/start]
    stop_signal: SIGKILL
    volumes: ["dnsdist-settings:/settings:ro", "certificates:/certificates:ro"]

  prometheus:
    <<: *service
    image: pqdns/prometheus
    build: { <<: *build, target: prometheus }
    volumes: ["prometheus:/prometheus"]
    networks:
      site: {}

  grafana:
    <<: *service
    image: pqdns/grafana
    build: { <<: *build, target: grafana }
    scale: ${PQDNS_GRAFANA:-1}
    volumes: ["grafana-settings:/settings:ro", "grafana:/var/lib/grafana"]
    networks:
      site: { ipv4_address: 172.29.6.30 }
      dashboards: {}

# One for each relation of trust. The machine itself is each one's gateway.
networks:
  # The edge and the workers, to the authoritative servers. One answer fits in one packet.
  authority:
    internal: true
    driver_opts: { com.docker.network.driver.mtu: "65535" }
    ipam: { config: [{ subnet: 172.29.1.0/24, gateway: 172.29.1.1, ip_range: 172.29.1.128/25 }] }
  # The same, to the recursors.
  recursion:
    internal: true
    driver_opts: { com.docker.network.driver.mtu: "65535" }
    ipam: { config: [{ subnet: 172.29.2.0/24, gateway: 172.29.2.1, ip_range: 172.29.2.128/25 }] }
  # The webapp and the workers, to the edge.
  control:
    internal: true
    ipam: { config: [{ subnet: 172.29.3.0/24, gateway: 172.29.3.1, ip_range: 172.29.3.128/25 }] }
  # Each has a role of its own.
  database:
    internal: true
    ipam: { config: [{ subnet: 172.29.4.0/24, gateway: 172.29.4.1, ip_range: 172.29.4.128/25 }] }
  # Celery's.
  queue:
    internal: true
    ipam: { config: [{ subnet: 172.29.5.0/24, gateway: 172.29.5.1, ip_range: 172.29.5.128/25 }] }
  # Caddy to the webapp and Grafana; Prometheus between those two.
  site:
    internal: true
    ipam: { config: [{ subnet: 172.29.6.0/24, gateway: 172.29.6.1, ip_range: 172.29.6.128/25 }] }
  # Grafana, to the database.
  dashboards:
    internal: true
    ipam: { config: [{ subnet: 172.29.7.0/24, gateway: 172.29.7.1, ip_range: 172.29.7.128/25 }] }
  # The secondaries, through the private address. Nothing gets out through it.
  replication:
    driver_opts:
      com.docker.network.bridge.enable_icc: "false"
      com.docker.network.bridge.enable_ip_masquerade: "false"
    ipam: { config: [{ subnet: 172.29.8.0/24, gateway: 172.29.8.1, ip_range: 172.29.8.128/25 }] }
  # The way out. Its members cannot reach each other.
  outside:
    driver_opts:
      com.docker.network.bridge.enable_icc: "false"
    ipam: { config: [{ subnet: 172.29.9.0/24, gateway: 172.29.9.1, ip_range: 172.29.9.128/25 }] }

volumes:
  # The secrets. Without them the keys in the database cannot be read.
  data: {}
  postgres: {}
  certificates: {}
  prometheus: {}
  grafana: {}
  postgres-settings: {}
  redis-settings: {}
  prepare-settings: {}
  parent-settings: {}
  children-settings: {}
  resolver-settings: {}
  strict-settings: {}
  edge-settings: {}
  web-settings: {}
  worker-settings: {}
  drills-settings: {}
  witnesses-settings: {}
  scheduler-settings: {}
  alerts-settings: {}
  caddy-settings: {}
  dnsdist-settings: {}
  grafana-settings: {}
