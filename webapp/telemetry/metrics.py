"""The page that Prometheus scrapes."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from django.http import HttpRequest, HttpResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ..operations.faults import Kind, faults
from ..zones.models import Health, Zone
from . import findings
from .measures import DESCRIPTIONS

LABELS = ("server", "source", "algorithm")
# Prometheus counts time in seconds.
RENAMED = {"fallback_microseconds": ("fallback_seconds", 1e6)}
EDGE_GAUGES = {
    "reporting": "Whether the edge has reported in the last 20 seconds.",
    "connections": "Open TCP connections.",
    "cache_bytes": "Answers held.",
    "memory_bytes": "Resident memory.",
    "peak_memory_bytes": "The most resident memory so far.",
}
EDGE_COUNTERS = {
    "backend_queries": "Queries passed on to PowerDNS.",
    "backend_failures": "Those that got no usable answer.",
    "unread_datagrams": "Queries that the kernel dropped before the edge could read them.",
    "ignored_messages": "Messages that were no queries, or came from a blocked network.",
    "unsent_replies": "UDP replies that the kernel would not take.",
    "evicted_connections": "Connections closed to make room, or for not reading.",
    "dropped_rows": "Rows lost while the database was away.",
}


class _Findings(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _traffic()
        _, edges = findings.read("edges", findings.Selection())
        for kind, figures in (
            (GaugeMetricFamily, EDGE_GAUGES),
            (CounterMetricFamily, EDGE_COUNTERS),
        ):
            for name, description in figures.items():
                family = kind(f"pqdns_edge_{name}", description, labels=["edge"])
                for edge in edges:
                    family.add_metric([edge["name"]], edge[name])
                yield family
        zones = GaugeMetricFamily("pqdns_zones", "Zones, by their last check.", labels=["health"])
        counts = Counter(zone.health for zone in Zone.objects.all())
        for health in get_args(Health):
            zones.add_metric([health], counts[health])
        yield zones
        wrong = GaugeMetricFamily("pqdns_faults", "What is wrong now.", labels=["kind"])
        kinds = Counter(fault.kind for fault in faults())
        for name in get_args(Kind):
            wrong.add_metric([name], kinds[name])
        yield wrong


def _traffic() -> Iterator[Metric]:
    _, rows = findings.query(
        "SELECT server, source, algorithm, jsonb_object_agg(measure, count)::text::json AS counts "
        "FROM (SELECT server, source, algorithm, measure, sum(count) AS count "
        "FROM findings.zone_totals GROUP BY 1, 2, 3, 4) AS sums GROUP BY 1, 2, 3"
    )
    for measure, description in DESCRIPTIONS.items():
        name, unit = RENAMED.get(measure, (measure, 1))
        family = CounterMetricFamily(f"pqdns_{name}", description, labels=LABELS)
        for row in rows:
            # Zeros too: Prometheus would miss the step from no series to the first count.
            count = row["counts"].get(measure, 0)
            family.add_metric([row[label] or "none" for label in LABELS], count / unit)
        yield family


def metrics(request: HttpRequest) -> HttpResponse:
    return HttpResponse(generate_latest(_Findings()), content_type=CONTENT_TYPE_PLAIN_0_0_4)
