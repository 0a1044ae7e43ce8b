"""`pqdns bench resolvers`: starts each installed stock resolver on our root, and probes it."""

import sys
import time
from pathlib import Path
from typing import Any

from .. import resolvers
from ..cli.arguments import token_for
from ..cli.output import print_table
from ..probe.client import probe
from ..probe.transports import Resolver
from ..servers import Server
from .peers import setting


def measure(url: str | None, algorithms: list[str]) -> dict[str, Any]:
    url, ours = url or setting("URL"), Server(setting("RESOLVER"))
    files = Path(setting("ROOT_HINTS")), Path(setting("TRUST_ANCHOR"))
    setup = resolvers.Setup(*files, setting("BENCH_SOURCE"))

    def column(name: str, version: str, server: Server) -> dict[str, Any]:
        print(f"Probing {name} ...", file=sys.stderr)
        started, resolver = time.monotonic(), Resolver.from_text(str(server))
        report = probe(url, resolver, algorithms, token=token_for(url), counted=False)
        return {
            "name": name,
            "version": version,
            "seconds": round(time.monotonic() - started, 1),
            "verdicts": {row["algorithm"]: row["verdict"] for row in report["algorithms"]},
            "findings": {name: found["value"] for name, found in report["findings"].items()},
        }

    columns, absent = [], []
    for stock in resolvers.EVERY:
        if not stock.is_installed:
            absent.append(stock.title)
            continue
        with stock.running(setup) as server:
            columns.append(column(stock.title, stock.version(), server))
    version = setting("RECURSOR_VERSION")
    columns.append(column("pqdns", version, ours))
    columns.append(column("pqdns strict", version, Server(setting("STRICT_RESOLVER"))))
    return {"date": time.strftime("%Y-%m-%d"), "resolvers": columns, "not_installed": absent}


def print_report(report: dict[str, Any]) -> None:
    columns = report["resolvers"]
    rows = [["", *(c["name"] for c in columns)], ["version", *(c["version"] for c in columns)]]
    for part in ("verdicts", "findings"):
        rows.append([""] * len(rows[0]))
        rows += [[name, *(str(c[part][name] or "-") for c in columns)] for name in columns[0][part]]
    print_table(rows)
    if report["not_installed"]:
        print(f"\nNot installed: {', '.join(report['not_installed'])}")
