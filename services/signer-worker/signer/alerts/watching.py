"""A service apart from the workers, whose death is among the things that it must report."""

import logging
import time
from dataclasses import dataclass, field

from django.conf import settings
from django.db import Error, connection

from pqdns.lookup import NoAnswer
from webapp.liveness import show_life
from webapp.operations.faults import Fault, faults

from ..models import AlertRoute
from . import routes

log = logging.getLogger(__name__)
REMINDER_SECONDS = 86_400
MAX_SECONDS_BETWEEN_LOOKS = 30
Faults = dict[tuple[str, str], Fault]


@dataclass
class Told:
    faults: Faults = field(default_factory=dict)
    at: float = 0


class Watcher:
    def __init__(self) -> None:
        self.routes: list[AlertRoute] = []
        self.present: Faults = {}
        self.since: dict[tuple[str, str], float] = {}
        self.told: dict[int, Told] = {}

    def look(self, now: float) -> None:
        try:
            self.routes = list(AlertRoute.objects.all())
            self.present = {(fault.kind, fault.subject): fault for fault in faults()}
        except Error:
            # The other faults stand as they were last seen, and so do the routes.
            connection.close()
            message = "The database does not answer."
            self.present["database", ""] = Fault(kind="database", subject="", message=message)
        self.since = {key: self.since.get(key, now) for key in self.present}
        lasting = {
            key: fault
            for key, fault in self.present.items()
            if now - self.since[key] >= settings.ALERT_SECONDS
        }
        for route in self.routes:
            self._tell(route, lasting, now)

    def _tell(self, route: AlertRoute, lasting: Faults, now: float) -> None:
        """One message for all that has changed. If it fails, the next look tries again."""
        told = self.told.get(route.pk, Told())
        is_reminder = now - told.at > REMINDER_SECONDS
        firing = [fault for key, fault in lasting.items() if is_reminder or key not in told.faults]
        resolved = [fault for key, fault in told.faults.items() if key not in lasting]
        if firing or resolved:
            kinds = ", ".join(sorted({fault.kind for fault in lasting.values()}))
            try:
                routes.send(
                    route, f"trouble with {kinds}" if kinds else "all is well", firing, resolved
                )
                self.told[route.pk] = Told(lasting, now if is_reminder else told.at)
            except NoAnswer as error:
                log.error("%s", error)


def watch() -> None:
    watcher = Watcher()
    while True:
        watcher.look(time.time())
        show_life()
        time.sleep(min(settings.ALERT_SECONDS / 5, MAX_SECONDS_BETWEEN_LOOKS))
