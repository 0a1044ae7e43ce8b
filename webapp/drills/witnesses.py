"""Keeps real resolvers asking about every drill that is under way. Their caches stay warm."""

import logging
import os
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from django.conf import settings
from django.db import Error, connection

from pqdns import resolvers
from pqdns.drills.choices import UNDER_WAY
from pqdns.drills.witness import look, seconds_between_looks
from pqdns.lookup import NoAnswer
from pqdns.servers import Server

from ..hosts import ours
from ..liveness import show_life
from ..lookup.models import OURS
from ..settings import setting
from .models import Drill

log = logging.getLogger(__name__)
RESERVED_NAMES = (*OURS, *(stock.title for stock in resolvers.EVERY))
# A resolver that outlasts the TTL would see the best of rolls fail.
LEAST_TTLS = {stock.title: stock.least_ttl for stock in resolvers.EVERY}
THREADS = 32
TICK_SECONDS = 0.25


def watch() -> None:
    """Until a stock resolver dies. The service is then started afresh."""
    servers = {name: ours(front) for name, front in OURS.items()}
    files = Path(setting("ROOT_HINTS")), Path(setting("TRUST_ANCHOR"))
    setup = resolvers.Setup(*files, settings.SOURCE)
    with ExitStack() as stack, ThreadPoolExecutor(THREADS) as threads:
        rounds, unstarted = Rounds(servers, threads), list(resolvers.EVERY)
        while not _has_a_resolver_died():
            try:
                drills = list(
                    Drill.objects.filter(
                        state__in=UNDER_WAY, phases__number=0, phases__served_at__isnull=False
                    ).only("zone", "ttl")
                )
                # Not before: one that met the root unpublished would shun it for minutes.
                while drills and unstarted:
                    _start(unstarted.pop(), setup, stack, servers)
                rounds.turn(drills)
            except Error as error:
                log.warning("the database is away: %s", error)
                connection.close()
            show_life()
            time.sleep(TICK_SECONDS)


def _has_a_resolver_died() -> bool:
    try:
        return os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
    except ChildProcessError:
        return False


def _start(
    stock: resolvers.Stock, setup: resolvers.Setup, stack: ExitStack, servers: dict[str, Server]
) -> None:
    try:
        if stock.is_installed:
            servers[stock.title] = stack.enter_context(stock.running(setup))
    except NoAnswer as error:
        log.error("%s cannot be a witness: %s", stock.title, error)


class Rounds:
    """Each witness has one look at a drill under way at a time, so a slow one delays no other."""

    def __init__(self, servers: dict[str, Server], threads: ThreadPoolExecutor) -> None:
        self.servers, self.threads = servers, threads
        self.looks: dict[tuple[Drill, str], Future[Counter[str]]] = {}
        self.due: dict[tuple[Drill, str], float] = {}

    def turn(self, drills: list[Drill]) -> None:
        for drill, name in [key for key, future in self.looks.items() if future.done()]:
            drill.add_sighting(name, self.looks.pop((drill, name)).result())
        now = time.monotonic()
        self.due = {key: at for key, at in self.due.items() if at > now}
        for drill in drills:
            for name, server in self.servers.items():
                is_free = (drill, name) not in self.looks and (drill, name) not in self.due
                if is_free and drill.ttl >= LEAST_TTLS.get(name, 0):
                    self.due[drill, name] = (
                        now + seconds_between_looks(drill.ttl) - TICK_SECONDS / 2
                    )
                    self.looks[drill, name] = self.threads.submit(look, server, drill.zone)
