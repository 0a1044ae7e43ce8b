"""Gets a change past every cache. The order stops one from refilling another."""

import logging

from webapp.hosts import primary

from . import controls, secondaries

log = logging.getLogger(__name__)


def announce(server: str, zone: str, *, at: str | None = None, with_recursors: bool = True) -> None:
    """Call it after the commit. With `at`, only what is at and below that name has changed."""
    _flush_server(server, at or zone)
    for name, problem in secondaries.follow(server, zone, at or zone).items():
        # The worker looks after it from here.
        log.warning("secondary %s lags: %s", name, problem)
    if with_recursors:
        _flush_recursors(at or zone)


def flush(server: str, name: str) -> None:
    """Empties the primary's caches at and below a name."""
    _flush_server(server, name)
    _flush_recursors(name)


def _flush_server(server: str, name: str) -> None:
    _flush(name, primary().fronts[server].api, primary().control)


def _flush_recursors(name: str) -> None:
    _flush(name, *(primary().fronts[recursor].api for recursor in ("resolver", "strict")))


def _flush(name: str, *apis: str) -> None:
    for api in apis:
        try:
            controls.flush(primary(), api, name)
        except OSError as error:
            # A server that is down has no cache, and the next check flushes again.
            log.warning("cannot flush %s at %s: %s", name, api, error)
