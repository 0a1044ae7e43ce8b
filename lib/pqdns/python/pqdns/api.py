"""Calls a test bed's HTTP API."""

import http.client
import json
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping
from typing import Any

from ._native import InputError
from .errors import NoAnswer

TIMEOUT_SECONDS = 60


def get(url: str, path: str, parameters: Mapping[str, object]) -> Any:
    return _call(url, f"{path}?{urllib.parse.urlencode(parameters)}")


def post(url: str, path: str, body: object, *, token: str | None = None, patience: int = 0) -> Any:
    """For `patience` seconds, it tries again whenever the test bed says when to."""
    return _call(url, path, json.dumps(body).encode(), token, time.monotonic() + patience)


def _call(
    url: str, path: str, body: bytes | None = None, token: str | None = None, deadline: float = 0
) -> Any:
    if not url.startswith(("http://", "https://")):
        raise InputError(f"the test bed's address must start with http:// or https://, not {url!r}")
    while True:
        try:
            request = urllib.request.Request(f"{url.rstrip('/')}/api/v1/{path}", body)
            request.add_header("Content-Type", "application/json")
            if token:
                request.add_unredirected_header("Authorization", f"Bearer {token.strip()}")
            with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as refusal:
            pause = refusal.headers.get("Retry-After", "")
            if pause.isdecimal() and time.monotonic() + int(pause) < deadline:
                time.sleep(int(pause))
                continue
            is_json = refusal.headers.get_content_type() == "application/json"
            cause = json.load(refusal).get("detail") if is_json else f"{url}: {refusal}"
            raise (
                InputError
                if refusal.code in (400, 401) or (refusal.code == 404 and is_json)
                else NoAnswer
            )(cause) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise NoAnswer(f"no test bed answers at {url}: {error}") from None
