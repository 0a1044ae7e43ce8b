"""The front page, and a page for each algorithm and each zone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from ninja.errors import HttpError

from pqdns import ALGORITHMS, Algorithm, InputError
from pqdns.sizes import SAFE_UDP_BYTES

from ..hosts import shown
from ..telemetry.findings import Traffic, totals
from ..telemetry.measures import Totals
from .models import Health, Zone, ZoneFile


@dataclass
class Standing:
    """An algorithm, with what the checks of its zones found."""

    algorithm: Algorithm
    zones: list[Zone]

    @property
    def valid_zone(self) -> Zone | None:
        return next((zone for zone in self.zones if zone.case == "valid"), None)

    @property
    def answer_bytes(self) -> dict[str, int]:
        return self.valid_zone.answer_bytes if self.valid_zone else {}

    @property
    def needs_tcp(self) -> str:
        """Empty until the sizes have been measured."""
        sizes = self.answer_bytes
        kinds = {"keys": "keys", "denial": "denials"}
        too_large = [word for kind, word in kinds.items() if sizes.get(kind, 0) > SAFE_UDP_BYTES]
        if not sizes:
            return ""
        if sizes["answer"] > SAFE_UDP_BYTES:
            return "Every answer needs TCP"
        if too_large:
            return f"{' and '.join(too_large).capitalize()} need TCP"
        return "All fits in UDP"

    @property
    def health(self) -> tuple[Health, str]:
        return health_of(self.zones)


def health_of(zones: Sequence[Zone]) -> tuple[Health, str]:
    counts = Counter(zone.health for zone in zones)
    if counts["broken"]:
        return "broken", f"{counts['broken']} of {len(zones)} zones broken"
    if counts["unknown"] or not zones:
        return "unknown", f"{counts['unknown']} of {len(zones)} zones not checked lately"
    return "healthy", f"{len(zones)} zones healthy"


def _standing(algorithm: Algorithm, zones: Sequence[Zone]) -> Standing:
    its_own = [zone for zone in zones if zone.is_test_zone and zone.algorithm == algorithm.name]
    return Standing(algorithm, its_own)


def front(request: HttpRequest) -> HttpResponse:
    zones = list(Zone.objects.all())
    standings = [_standing(algorithm, zones) for algorithm in ALGORITHMS]
    context = {
        "groups": [
            ("Post-quantum", [each for each in standings if each.algorithm.post_quantum]),
            ("Classical, for comparison", [s for s in standings if not s.algorithm.post_quantum]),
        ],
        "health": health_of([zone for zone in zones if zone.is_test_zone]),
        "broken": [zone for zone in zones if zone.health == "broken"],
        "checked_at": min((zone.checked_at for zone in zones if zone.checked_at), default=None),
        "anchor": next((zone.ds for zone in zones if zone.server == "root"), []),
        "domain": settings.DOMAIN.rstrip("."),
        "url": settings.URL,
        "has_unsigned": any(zone.case == "unsigned" for zone in zones),
    }
    return render(request, "zones/front.html", context)


def algorithm(request: HttpRequest, name: str) -> HttpResponse:
    row = next((row for row in ALGORITHMS if row.name == name.lower()), None)
    if not row:
        raise Http404
    standing = _standing(row, list(Zone.objects.filter(algorithm=row.name)))
    context = {"standing": standing, "algorithm": row}
    return render(request, "zones/algorithm.html", context)


def zone(request: HttpRequest, slug: str) -> HttpResponse:
    found = _zone(slug)
    context = {
        "zone": found,
        "server": shown(found.server),
        "type": "TXT" if found.is_test_zone else "SOA",
        "total": Totals(**totals(Traffic(), found.name)),
    }
    return render(request, "zones/zone.html", context)


def zone_file(request: HttpRequest, slug: str) -> HttpResponse:
    found = _zone(slug)
    return HttpResponse(
        get_object_or_404(ZoneFile, zone=found).content,
        content_type="text/dns",
        headers={"Content-Disposition": f'attachment; filename="{found.slug}.zone"'},
    )


def _zone(slug: str) -> Zone:
    try:
        return Zone.named(slug)
    except (HttpError, InputError):
        raise Http404 from None
