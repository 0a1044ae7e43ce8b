"""Forgets what the privacy page says is forgotten, and the finer counts that nothing reads."""

from datetime import timedelta

from django.utils import timezone

from .models import Edge, Exchange, Network, Tally

KEPT = timedelta(days=30)
# As far back as `findings.grain` uses each, and one period more. Days are kept for good.
GRAINS_KEPT = {"minute": timedelta(hours=2, minutes=1), "hour": timedelta(days=2, hours=1)}
ROWS_AT_ONCE = 50_000


def tidy() -> None:
    now = timezone.now()
    old = Exchange.objects.filter(at__lt=now - KEPT).order_by("at").values("pk")[:ROWS_AT_ONCE]
    while Exchange.objects.filter(pk__in=old).delete()[0]:
        pass
    Network.objects.filter(last_seen__lt=now - KEPT).delete()
    Edge.objects.filter(seen_at__lt=now - KEPT).delete()
    for grain, kept in GRAINS_KEPT.items():
        Tally.objects.filter(grain=grain, start__lt=now - kept).delete()
