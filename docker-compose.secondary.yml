# A secondary: DNS only, with no settings but the primary's invitation. See docs/hosting.md.
name: pqdns-secondary

x-build: &build
  context: .
  dockerfile: infra/docker/Dockerfile
  args:
    BASE_IMAGE: ${BASE_IMAGE:-debian:12-slim}

x-confined: &confined
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: json-file, options: { max-size: 10m, max-file: "3" } }

# PowerDNS answers on loopback, and takes the primary's orders on the private address.
x-service: &service
  <<: *confined
  restart: unless-stopped
  network_mode: host
  depends_on:
    setup: { condition: service_completed_successfully, restart: true }

services:
  setup:
    <<: *confined
    image: pqdns/app
    build: { <<: *build, target: app }
    entrypoint: [setup]
    command: [secondary]
    network_mode: none
    healthcheck: { disable: true }
    volumes:
      - data:/data
      - parent-settings:/services/parent
      - children-settings:/services/children
      - edge-settings:/services/edge

  parent:
    <<: *service
    image: pqdns/auth
    build: { <<: *build, target: auth }
    command: [services/auth/start]
    volumes: ["parent-settings:/settings:ro", "parent:/zones"]

  children:
    <<: *service
    image: pqdns/auth
    command: [services/auth/start]
    volumes: ["children-settings:/settings:ro", "children:/zones"]

  edge:
    <<: *service
    image: pqdns/edge
    build: { <<: *build, target: edge }
    command: [services/edge/start]
    volumes: ["edge-settings:/settings:ro"]
    # The program's own file grants it port 53, which no-new-privileges would forbid.
    cap_add: [NET_BIND_SERVICE]
    security_opt: []

volumes:
  data: {}
  parent: {}
  children: {}
  parent-settings: {}
  children-settings: {}
  edge-settings: {}
