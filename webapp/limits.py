"""Bounds what each client may ask for. The counts are in memory only."""

import ipaddress
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from django.core.cache import cache
from django.http import HttpRequest
from ninja.errors import HttpError

from .edge.models import BlockedNetwork

PERIODS = {"minute": (60, "a minute"), "hour": (3600, "an hour")}
# One IPv6 subscriber has a whole network to pick addresses from.
CLIENT_BITS = {4: 32, 6: 56}


@dataclass(frozen=True)
class Limit:
    what: str
    most: int
    period: Literal["minute", "hour"]

    def count(self, request: HttpRequest) -> str:
        seconds, words = PERIODS[self.period]
        address = ipaddress.ip_address(request.META["REMOTE_ADDR"])
        if BlockedNetwork.covers(str(address)):
            raise HttpError(403, "the maintainers have blocked your network")
        client = ipaddress.ip_network((address, CLIENT_BITS[address.version]), strict=False)
        key = f"{self.what}-{client}-{int(time.time()) // seconds}"
        cache.add(key, 0, timeout=2 * seconds)
        if cache.incr(key) > self.most:
            raise HttpError(
                429, f"the limit is {self.most} {self.what} {words}; try again in {words}"
            )
        return key

    @contextmanager
    def counting_success(self, request: HttpRequest) -> Iterator[None]:
        key = self.count(request)
        try:
            yield
        except Exception:
            cache.decr(key)
            raise
