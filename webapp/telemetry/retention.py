"""Forgets what the privacy page says is forgotten, and the finer counts that nothing reads."""

from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from .models import Edge, Exchange, Network, Tally

KEPT = timedelta(days=30)
# As far back as `findings.grain` uses each, and one period more. Days are kept for good.
GRAINS_KEPT = {"minute": timedelta(hours=2, minutes=1), "hour": timedelta(days=2, hours=1)}
# Some 5 GB. A steady flood could otherwise store fifteen times as many in a month.
MAX_ROWS = 20_000_000
ROWS_AT_ONCE = 50_000


def tidy() -> None:
    now = timezone.now()
    newest = Exchange.objects.aggregate(id=Max("id", default=0))["id"]
    for due in ({"at__lt": now - KEPT}, {"id__lte": newest - MAX_ROWS}):
        some = Exchange.objects.filter(**due).values("pk")[:ROWS_AT_ONCE]
        while Exchange.objects.filter(pk__in=some).delete()[0]:
            pass
    Network.objects.filter(last_seen__lt=now - KEPT).delete()
    Edge.objects.filter(seen_at__lt=now - KEPT).delete()
    for grain, kept in GRAINS_KEPT.items():
        Tally.objects.filter(grain=grain, start__lt=now - kept).delete()
