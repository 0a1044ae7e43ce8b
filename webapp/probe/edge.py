"""All that the webapp asks of the edges: to open a run, to tell what they saw, and to close it."""

import json
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from django.conf import settings

from pqdns.probe.evidence import Exchange

from ..errors import TryAgain
from ..hosts import Host, hosts, secondaries

TIMEOUT_SECONDS = 10


class Seen(NamedTuple):
    is_whole: bool
    exchanges: list[Exchange]
    # The names that a browser connected to.
    hellos: list[str]


def open_run(secret: str) -> None:
    """A resolver may ask any edge, so a verdict needs them all."""
    try:
        _call_all("PUT", secret)
    except OSError:
        close_run(secret)
        raise TryAgain("our DNS servers cannot take another run now") from None


def seen(secret: str) -> Seen:
    try:
        logs = [json.loads(text) for text in _call_all("GET", secret)]
    except OSError:
        # One was restarted, or the run is too old. No verdict can then be reached.
        return Seen(False, [], [])
    exchanges = [
        _later(Exchange(**each), log["opened_ms"] - logs[0]["opened_ms"])
        for log in logs
        for each in log["exchanges"]
    ]
    exchanges.sort(key=lambda exchange: exchange.replied_ms)
    return Seen(all(log["is_whole"] for log in logs), exchanges, logs[0]["hellos"])


def close_run(secret: str) -> None:
    # An edge ends a run by itself soon enough.
    with suppress(OSError):
        _call_all("DELETE", secret)


def _later(exchange: Exchange, ms: int) -> Exchange:
    return replace(exchange, at_ms=exchange.at_ms + ms, replied_ms=exchange.replied_ms + ms)


def _call_all(method: str, secret: str) -> list[bytes]:
    def call(host: Host) -> bytes:
        url, key = f"{host.control}/runs/{secret}", {"X-API-Key": settings.RUNS_KEY}
        request = urllib.request.Request(url, method=method, headers=key)
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
            return bytes(reply.read())

    with ThreadPoolExecutor() as pool:
        others = [pool.submit(call, host) for host in secondaries()]
        return [call(hosts()[0]), *(other.result() for other in others)]
