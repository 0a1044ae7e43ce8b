"""Has the secondaries fetch what has changed, and knows when they serve it.

PowerDNS's own NOTIFY would say nothing of arrival, and would leave the edges' caches as they were.
"""

import json
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import repeat

from django.conf import settings
from django.utils import timezone

from pqdns.lookup import NoAnswer
from webapp.hosts import Host, secondaries
from webapp.operations.models import Secondary

from . import controls, powerdns
from .catalogue import NURSERIES, nursery

SERVERS = ("parent", "children")
PATIENCE_SECONDS = 5
# PowerDNS drops an order for a zone that it is fetching, though that may be an older version.
SECONDS_BETWEEN_ORDERS = 1
# More zones than this are not ordered or flushed one by one.
MANY = 100
Serials = Mapping[str, int]


@dataclass
class _Follower:
    host: Host
    server: str
    zone: str | None
    # The primary's, when the wait began. Later changes are for later waits.
    wanted: Serials
    # The names to flush at its edge.
    changed: set[str]
    problem: str = ""
    ordered_at: float = field(default=-SECONDS_BETWEEN_ORDERS)

    def is_waited_for(self, latest: Serials) -> bool:
        try:
            self.problem = self._catch_up(latest)
        except OSError as error:
            self.problem = f"it does not answer: {getattr(error, 'reason', error)}"
            return False
        return bool(self.problem)

    def _catch_up(self, latest: Serials) -> str:
        only = {"zone": self.zone} if self.zone else {}
        listed = json.loads(self._call("GET", "zones", dnssec="false", **only))
        held = {zone["name"]: zone["serial"] for zone in listed if zone["name"] != powerdns.CATALOG}
        # It can be ahead too, after a restore.
        behind = {
            name
            for name in self.wanted.keys() & latest.keys()
            if not self.wanted[name] <= held.get(name, -1) <= latest[name]
        }
        wrong = behind | (held.keys() - latest.keys() - self.wanted.keys())
        self.changed |= wrong
        if not wrong:
            for name in self.changed if len(self.changed) <= MANY else [settings.DOMAIN]:
                controls.flush(self.host, self.host.control, name)
            return ""
        if time.monotonic() - self.ordered_at >= SECONDS_BETWEEN_ORDERS:
            self.ordered_at, known = time.monotonic(), behind & held.keys()
            # It has queued its new, empty zones itself. An order would put one first.
            orders = [name for name in known if held[name] or self.zone][:MANY]
            for name in orders + [powerdns.CATALOG] * bool(wrong - known):
                self._call("PUT", f"zones/{name}/axfr-retrieve")
        more = len(wrong) - 1
        return f"it has yet to follow {min(wrong)}" + f" and {more} more" * (more > 0)

    def _call(self, method: str, path: str, **query: str) -> bytes:
        return controls.call(self.host, self.host.fronts[self.server].api, method, path, **query)


def follow(server: str, zone: str | None = None, flush: str | None = None) -> dict[str, str]:
    """Waits for one zone, or for all. Gives the cause for each secondary that is still behind."""
    if server not in SERVERS or not secondaries():
        return {}
    started, latest = time.monotonic(), powerdns.serials(server, zone)
    waited_for = followers = [
        _Follower(host, server, zone, latest, {flush} if flush else set()) for host in secondaries()
    ]
    with ThreadPoolExecutor() as pool:
        while True:
            still = list(pool.map(_Follower.is_waited_for, waited_for, repeat(latest)))
            waited_for = [each for each, waits in zip(waited_for, still, strict=True) if waits]
            if not waited_for or time.monotonic() - started > PATIENCE_SECONDS:
                return {each.host.name: each.problem for each in followers if each.problem}
            time.sleep(0.03 if zone else SECONDS_BETWEEN_ORDERS)
            latest = powerdns.serials(server, zone)


def confirm(server: str, zone: str | None = None, flush: str | None = None) -> None:
    """Raises NoAnswer unless every secondary serves what the primary served before the call."""
    for name, problem in follow(server, zone, flush).items():
        raise NoAnswer(f"secondary {name} lags: {problem}")


def look_after() -> None:
    """Mends whatever a secondary has missed, and notes how each stands."""
    now, names = timezone.now(), [host.name for host in secondaries()]
    problems = {name: text for server in SERVERS for name, text in follow(server).items()}
    Secondary.objects.exclude(name__in=names).delete()
    for name in names:
        found = {"problem": problems.get(name, "")}
        in_step = {} if name in problems else {"in_step_at": now}
        Secondary.objects.update_or_create(name=name, defaults=found | in_step)


def renew_serials() -> None:
    """Of the zones that change with no publication: by PowerDNS's signatures, or by members."""
    for plan in map(nursery, NURSERIES):
        powerdns.raise_serial(plan.server, plan.name)
    for server in SERVERS:
        powerdns.raise_serial(server, powerdns.CATALOG)
