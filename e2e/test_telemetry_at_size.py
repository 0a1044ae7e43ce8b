"""The pages over a month of a busy test bed. Its rows are made up, and removed afterwards."""

import statistics
import time
from datetime import timedelta

import pytest

from .harness import ask, eventually
from .panels import panel_rows

# Each measure of each algorithm in each period that is kept, and as many networks as can be.
FILL = """
    INSERT INTO telemetry_exchange (at, label, server, source, network, zone, algorithm, transport,
        dnssec_ok, cookie, rcode, query_bytes, sent_bytes, weight)
    SELECT now() - interval '29 days' * (1 - n / 1e7::float8),
        CASE WHEN n % 100 = 0 THEN 'live-' || lpad(to_hex(n % 100000), 16, '0') END,
        'children', 'public', '192.0.2.0/24', 'uov.pq.example.', 'uov', 'udp',
        true, 'none', 'NOERROR', 50, 50, 1
    FROM generate_series(1, 10000000) AS n;

    INSERT INTO telemetry_network (network, last_seen, buffer, queries, counts)
    SELECT '2001:db8:' || n || '::/48', now() - interval '29 days' * random(), 1232, n,
        (SELECT counts FROM telemetry_network ORDER BY queries DESC LIMIT 1)
    FROM generate_series(1, 150000) AS n;

    WITH periods(grain, start) AS (
        SELECT grain, date_trunc(grain, now() - n * ('1 ' || grain)::interval, 'UTC')
        FROM (VALUES ('minute', 130), ('hour', 49), ('day', 30)) AS kept(grain, periods),
            generate_series(0, periods) AS n
    ), measures(measure, bucket) AS (
        SELECT jsonb_object_keys(to_jsonb(findings.as_columns('{}'))), 0
        UNION SELECT histogram, up_to FROM findings.buckets
    ), traffic(source, server) AS (
        VALUES ('public', 'children'), ('public', 'resolver'),
            ('check', 'resolver'), ('recursor', 'children')
    )
    INSERT INTO telemetry_tally (grain, source, measure, start, server, algorithm, bucket, count)
    SELECT grain, source, measure, start, server, algorithm, bucket, 1000
    FROM periods, measures, traffic, findings.zone_health
    ORDER BY start
    ON CONFLICT DO NOTHING;
    ANALYZE;
"""
EMPTY = "TRUNCATE telemetry_exchange, telemetry_network, telemetry_tally, telemetry_zonetotal"
PAGES = [
    *(("/telemetry", {"period": period}) for period in ("hour", "day", "month")),
    (f"/live/live-{100:016x}", {}),
    ("/zones/uov.pq.example", {}),
    ("/api/v1/telemetry/summary", {}),
    ("/metrics", {}),
]


def seconds_to_load(bed, path, options):
    started = time.perf_counter()
    assert bed.http(path, **options)[0] == 200
    return time.perf_counter() - started


@pytest.mark.full
def test_the_pages_load_in_300_ms_with_ten_million_rows(bed):
    ask(bed.auth, "mldsa44.pq.example.", "TXT")
    eventually(lambda: bed.api("telemetry/resolvers"))
    with bed.stopped("worker"), bed.database() as database:
        try:
            database.execute(FILL)
            times = {
                f"{path} {options}": statistics.median(
                    seconds_to_load(bed, path, options) for _ in range(9)
                )
                for path, options in PAGES
            }
            print(
                *(f"{page}: {1000 * seconds:.0f} ms" for page, seconds in times.items()), sep="\n"
            )
            assert max(times.values()) < 0.3, times
            panels = panel_rows(bed, timedelta(days=30))
            assert (len(panels["Queries"]), len(panels["Resolvers"])) == (31, 100)
        finally:
            database.execute(EMPTY)
    bed.wait_until_healthy()
