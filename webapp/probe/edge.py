"""All that the webapp asks of the edge: to open a run, to tell what it saw, and to close it."""

import json
import urllib.request
from contextlib import suppress
from typing import NamedTuple

from django.conf import settings

from pqdns.probe.evidence import Exchange

from ..errors import TryAgain

TIMEOUT_SECONDS = 10


class Seen(NamedTuple):
    is_whole: bool
    exchanges: list[Exchange]
    # The names that a browser connected to.
    hellos: list[str]


def open_run(secret: str) -> None:
    try:
        _call("PUT", secret)
    except OSError:
        raise TryAgain("our DNS servers cannot take another run now") from None


def seen(secret: str) -> Seen:
    try:
        log = json.loads(_call("GET", secret))
    except OSError:
        # It was restarted, or the run is too old. No verdict can then be reached.
        return Seen(False, [], [])
    return Seen(log["is_whole"], [Exchange(**each) for each in log["exchanges"]], log["hellos"])


def close_run(secret: str) -> None:
    # The edge ends a run by itself soon enough.
    with suppress(OSError):
        _call("DELETE", secret)


def _call(method: str, secret: str) -> bytes:
    url = f"http://{settings.EDGE}:{settings.API_PORT}/runs/{secret}"
    request = urllib.request.Request(url, method=method, headers={"X-API-Key": settings.RUNS_KEY})
    with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
        return bytes(reply.read())
