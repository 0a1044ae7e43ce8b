# Every image. docker-compose.yml names the targets. The base is any Debian or Ubuntu with
# Python 3.11 or later, whose PostgreSQL client is no older than the server.
ARG BASE_IMAGE=debian:12-slim
ARG POSTGRES_IMAGE=postgres:15
ARG REDIS_IMAGE=redis:7
ARG CADDY_IMAGE=caddy:2
ARG PROMETHEUS_IMAGE=prom/prometheus:v3.5.0
ARG GRAFANA_IMAGE=grafana/grafana:12.2.0

FROM ${BASE_IMAGE} AS base
ENV LANG=C.UTF-8 PQDNS_RUN=/tmp/run
COPY --chmod=755 infra/docker/add-packages /usr/local/sbin/
RUN add-packages ca-certificates curl gettext-base libcap2-bin
RUN useradd --uid 10053 --no-create-home --home-dir /tmp pqdns

FROM base AS source
COPY . /opt/pqdns
RUN chmod -R a+rX /opt/pqdns

# Apart from the build, so that a change to the source installs nothing again.
FROM base AS toolchain
RUN add-packages python3
WORKDIR /opt/pqdns
COPY Cargo.toml ./
COPY infra/testbed/console.py infra/testbed/packages.py infra/testbed/paths.py infra/testbed/
RUN cd infra && python3 -c "from testbed.packages import install; install(to_run=False)"

FROM toolchain AS build
COPY --from=source /opt/pqdns .
RUN --mount=type=cache,id=pqdns,target=/var/cache/pqdns \
    --mount=type=cache,id=pqdns-crates,target=/root/.cargo/registry \
    --mount=type=cache,id=pqdns-wheels,target=/root/.cache/pip \
    ./testbed build && infra/docker/libraries-of .build/bin/* .build/*.so >/libraries \
    && mv .build/bin /programs && .build/venv/bin/python -m compileall -q infra lib services webapp

FROM base AS runtime
COPY --from=build /libraries /tmp/
RUN xargs add-packages </tmp/libraries
ENV PATH=/opt/pqdns/infra/docker/bin:/opt/pqdns/.build/venv/bin:/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin:/sbin
WORKDIR /opt/pqdns
ENTRYPOINT ["enter"]
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s CMD ["enter", "healthy"]

FROM runtime AS dns
COPY --from=source /opt/pqdns/infra/docker/bin infra/docker/bin

FROM dns AS auth
RUN install -d -o pqdns /zones
COPY --from=build /programs/pdns_server /programs/pdnsutil /usr/local/bin/
COPY --from=build /opt/pqdns/.build/libpdns_engine.so .build/
COPY --from=source /opt/pqdns/services/auth services/auth
USER 10053

FROM dns AS recursor
COPY --from=build /programs/pdns_recursor /programs/rec_control /usr/local/bin/
COPY --from=build /opt/pqdns/.build/libpdns_engine.so .build/
COPY --from=source /opt/pqdns/services/recursor services/recursor
USER 10053

FROM dns AS edge
COPY --from=build /programs/pqdns-edge /usr/local/bin/
RUN setcap cap_net_bind_service=+ep /usr/local/bin/pqdns-edge
COPY --from=source /opt/pqdns/services/edge/start /opt/pqdns/services/edge/edge.toml.in services/edge/
USER 10053

FROM runtime AS dnsdist
RUN add-packages dnsdist && setcap cap_net_bind_service=+ep /usr/bin/dnsdist
RUN install -d -o pqdns /certificates
COPY --from=source /opt/pqdns/infra/docker/bin infra/docker/bin
COPY --from=source /opt/pqdns/services/dnsdist services/dnsdist
USER 10053

FROM runtime AS python
RUN add-packages dns-root-data postgresql-client python3 scrypt

FROM python AS app
COPY --from=build /opt/pqdns .
# A new volume takes its owner from the folder that it is mounted on.
RUN install -d -o pqdns /data && python -m testbed.containers folders | xargs install -d -o pqdns
USER 10053

FROM python AS witnesses
RUN add-packages bind9 dnsmasq-base knot-resolver pdns-recursor unbound
COPY --from=build /opt/pqdns .
USER 10053

# The rest add only our start scripts and configuration to the makers' own images.
FROM ${POSTGRES_IMAGE} AS postgres
COPY --from=source /opt/pqdns/infra/docker/bin/enter /opt/pqdns/services/postgres/start /opt/pqdns/
USER postgres
ENTRYPOINT ["/opt/pqdns/enter", "/opt/pqdns/start"]
CMD []
HEALTHCHECK --interval=5s --start-period=120s CMD ["/opt/pqdns/enter", "pg_isready", "--host=127.0.0.1"]
STOPSIGNAL SIGINT

FROM ${REDIS_IMAGE} AS redis
COPY --from=source /opt/pqdns/infra/docker/bin/enter /opt/pqdns/services/redis/start /opt/pqdns/
ENV PQDNS_RUN=/tmp/run
USER 10053
ENTRYPOINT ["/opt/pqdns/enter", "/opt/pqdns/start"]
CMD []
HEALTHCHECK --interval=5s --start-period=30s CMD ["/opt/pqdns/enter", "sh", "-c", \
    "REDISCLI_AUTH=$PQDNS_REDIS_PASSWORD redis-cli -h $PQDNS_LISTEN -p $PQDNS_REDIS_PORT ping | grep PONG"]

FROM ${CADDY_IMAGE} AS caddy
RUN mkdir /certificates && chown 10053 /certificates
COPY --from=source /opt/pqdns/infra/docker/bin/enter /opt/pqdns/services/caddy/Caddyfile /opt/pqdns/
ENV XDG_DATA_HOME=/certificates XDG_CONFIG_HOME=/tmp
USER 10053
ENTRYPOINT ["/opt/pqdns/enter"]
CMD ["caddy", "run", "--config", "/opt/pqdns/Caddyfile"]
HEALTHCHECK --interval=15s --start-period=30s CMD ["/opt/pqdns/enter", "sh", "-c", "wget -q -O- $PQDNS_HEALTH_URL"]

FROM ${PROMETHEUS_IMAGE} AS prometheus
COPY --from=source /opt/pqdns/services/prometheus/prometheus.yml /etc/prometheus/
USER nobody
CMD ["--config.file=/etc/prometheus/prometheus.yml", "--storage.tsdb.path=/prometheus", \
    "--storage.tsdb.retention.time=90d", "--storage.tsdb.retention.size=2GB"]
HEALTHCHECK --interval=15s --start-period=120s CMD ["wget", "-q", "-O-", "http://127.0.0.1:9090/-/ready"]

FROM ${GRAFANA_IMAGE} AS grafana
COPY --from=source /opt/pqdns/infra/docker/bin/enter /opt/pqdns/
COPY --from=source /opt/pqdns/services/grafana/grafana.ini /etc/grafana/
COPY --from=source /opt/pqdns/dashboards/provisioning /etc/grafana/provisioning
COPY --from=source /opt/pqdns/dashboards/json /etc/grafana/dashboards
USER 472
ENTRYPOINT ["/opt/pqdns/enter", "/run.sh"]
HEALTHCHECK --interval=15s --start-period=120s CMD ["wget", "-q", "-O-", "http://127.0.0.1:3000/api/health"]
