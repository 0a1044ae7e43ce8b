"""Runs each panel's queries through Grafana, as a visitor's browser does."""

import http.client
import json
import re
import urllib.error
import urllib.request
from typing import Any

from .site import Site
from .verdicts import Skipped, Wrong, expect_none

TIMEOUT_SECONDS = 30


def panels(site: Site) -> str:
    if not site.grafana:
        raise Skipped("it is off")
    try:
        found = _call(site, "search?type=dash-db")
        boards = [_call(site, f"dashboards/uid/{each['uid']}")["dashboard"] for each in found]
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Wrong(f"{site.url}/grafana/ does not list its dashboards: {error}") from None
    if not (faults := [_fault(site, board, each) for board in boards for each in board["panels"]]):
        raise Wrong("it has no dashboards")
    expect_none(faults)
    return f"all {len(faults)} panels answer"


def _fault(site: Site, board: Any, panel: Any) -> str | None:
    chosen = {v["name"]: v.get("current", {}).get("value") for v in board["templating"]["list"]}

    # The browser fills in a dashboard's variables, and Grafana's server only the time.
    def quoted(variable: re.Match[str]) -> str:
        return "'{}'".format(str(chosen.get(variable[1]) or "").replace("'", "''"))

    queries = [
        {"datasource": panel.get("datasource"), **target}
        | {"rawSql": re.sub(r"\$\{(\w+):sqlstring}", quoted, target["rawSql"])}
        for target in panel["targets"]
    ]
    try:
        results = _call(site, "ds/query", {"from": "now-1h", "to": "now", "queries": queries})
        errors = [result.get("error") for result in results["results"].values()]
        cause = next(filter(None, errors), None) if errors else "no result"
    except urllib.error.HTTPError as refusal:
        cause = f"{refusal.code} {refusal.read(200).decode(errors='replace')}"
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = str(error)
    return f"{board['title']}, {panel['title']}: {cause}" if cause else None


def _call(site: Site, path: str, body: object = None) -> Any:
    data, headers = (
        json.dumps(body).encode() if body else None,
        {"Content-Type": "application/json"},
    )
    request = urllib.request.Request(f"{site.url}/grafana/api/{path}", data, headers)
    with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
        return json.load(reply)
