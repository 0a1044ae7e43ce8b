"""Forgets what the privacy page says is forgotten, and merges old counts into longer periods."""

from datetime import timedelta

from django.db import connection
from django.utils import timezone

from .models import Edge, Exchange, Network

KEPT = timedelta(days=30)
ROWS_AT_ONCE = 50_000
MERGE = """
    WITH moved AS (DELETE FROM telemetry_tally WHERE start <> findings.period_of(start) RETURNING *)
    INSERT INTO telemetry_tally AS old (source, measure, start, server, algorithm, bucket, count)
    SELECT source, measure, findings.period_of(start), server, algorithm, bucket, sum(count)
    FROM moved GROUP BY 1, 2, 3, 4, 5, 6
    ON CONFLICT (source, measure, start, server, algorithm, bucket)
    DO UPDATE SET count = old.count + excluded.count
"""


def tidy() -> None:
    limit = timezone.now() - KEPT
    old = Exchange.objects.filter(at__lt=limit).order_by("at").values("pk")[:ROWS_AT_ONCE]
    while Exchange.objects.filter(pk__in=old).delete()[0]:
        pass
    Network.objects.filter(last_seen__lt=limit).delete()
    Edge.objects.filter(seen_at__lt=limit).delete()
    with connection.cursor() as cursor:
        cursor.execute(MERGE)
