"""Reads the views and functions of sql/findings.sql."""

from datetime import timedelta
from typing import Any, Literal

from django.db import connection
from django.utils import timezone
from ninja import Field, Schema

from .choices import Period, Servers, Source

Row = dict[str, Any]
Table = Literal[
    "algorithms", "sizes", "buffers", "fallback-times", "timeline", "resolvers", "edges"
]

LENGTHS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "month": timedelta(days=30)}
CHOSEN = "%(since)s, %(until)s, %(source)s, %(server)s"
HISTOGRAM = f"SELECT * FROM findings.histogram('{{}}', {CHOSEN}) ORDER BY algorithm, up_to"
QUERIES: dict[Table, str] = {
    "algorithms": f"SELECT algorithm, (measures).* FROM findings.by_algorithm({CHOSEN}) ORDER BY 1",
    "sizes": HISTOGRAM.format("size"),
    "buffers": HISTOGRAM.format("buffer"),
    "fallback-times": HISTOGRAM.format("fallback_ms"),
    "timeline": f"SELECT * FROM findings.timeline({CHOSEN}) ORDER BY time",
    "resolvers": "SELECT network, last_seen, largest_buffer, (measures).* "
    "FROM findings.resolvers(%(since)s, %(most)s) ORDER BY queries DESC, network",
    "edges": "SELECT * FROM findings.edges ORDER BY name",
}
MAX_RESOLVERS = 1000


class Traffic(Schema):
    source: Source = Field(
        default="public", description="Who asked: `public` is everyone but the test bed itself."
    )
    server: Servers = Field(default="all", description="Which of our servers was asked.")


class Selection(Traffic):
    period: Period = Field(default="hour", description="The last hour, 24 hours or 30 days.")


def read(
    table: Table, selection: Selection, most: int = MAX_RESOLVERS
) -> tuple[list[str], list[Row]]:
    """The columns, and the rows. `most` bounds the resolvers."""
    now = timezone.now()
    times = {"since": now - LENGTHS[selection.period], "until": now}
    return query(QUERIES[table], selection.model_dump() | times | {"most": most})


def totals(traffic: Traffic, zone: str | None) -> dict[str, int]:
    _, rows = query(
        "SELECT measure, sum(count)::bigint AS count FROM findings.zone_totals "
        "WHERE source = %(source)s AND findings.is_among(server, %(server)s) "
        "AND (%(zone)s::text IS NULL OR zone = %(zone)s) GROUP BY measure",
        traffic.model_dump() | {"zone": zone},
    )
    return {row["measure"]: row["count"] for row in rows}


def bucket_labels(histogram: str) -> list[str]:
    sql = "SELECT label FROM findings.buckets WHERE histogram = %(name)s ORDER BY up_to"
    return [row["label"] for row in query(sql, {"name": histogram})[1]]


def query(sql: str, parameters: Row | None = None) -> tuple[list[str], list[Row]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        columns = [column.name for column in cursor.description]
        return columns, [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]
