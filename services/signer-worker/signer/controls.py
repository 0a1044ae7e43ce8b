"""Calls PowerDNS's API, and the edge's, which imitates it."""

import urllib.parse
import urllib.request

from django.conf import settings

from webapp.hosts import Host, primary

TIMEOUT_SECONDS = 5


def call(host: Host, api: str, method: str, path: str, **query: str) -> bytes:
    """Raises OSError."""
    url = f"{api}/api/v1/servers/localhost/{path}?{urllib.parse.urlencode(query)}"
    key = settings.API_KEY if host is primary() else settings.SECONDARY_KEY
    request = urllib.request.Request(url, method=method, headers={"X-API-Key": key})
    with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
        return bytes(reply.read())


def flush(host: Host, api: str, name: str) -> None:
    call(host, api, "PUT", "cache/flush", domain=name, subtree="true")
