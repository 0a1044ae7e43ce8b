"""`pqdns bench serve`. docs/performance.md gives the method."""

import os
import random
import resource
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .. import algorithm_named, api, generate_keys, sign_zone
from .._native import InputError
from ..cli.output import print_table
from ..servers import Server
from . import dnsperf, peers
from .dnsperf import Load
from .tld import Tld

ALGORITHMS = ("p256", "falcon512", "mldsa44")
MANY_CLIENTS = Load("tcp", "repeated", clients=1000, outstanding=1000)
LOADS = (
    Load("udp", "repeated"),
    Load("tcp", "repeated"),
    Load("udp", "random"),
    Load("tcp", "random"),
    MANY_CLIENTS,
)
RANDOM_NAMES_A_SECOND = 150_000
# About what PowerDNS on PostgreSQL answers, which sets how long a large zone takes to be cached.
MISSES_A_SECOND = 1000
MAX_RANDOM_NAMES = 1_000_000
OURS = ("pqdns", "secondary")
SECONDARY_TIMES_POWERDNS = 10
MAX_MEMORY_BYTES = 256_000_000
Result = dict[str, Any]


@dataclass
class Options:
    algorithms: Sequence[str]
    seconds: int
    rounds: int
    delegations: int
    nsec3: bool


def measure(url: str | None, options: Options) -> dict[str, Any]:
    versions, source = peers.versions(), peers.setting("BENCH_SOURCE")
    url = url or peers.setting("URL")
    # Below a `frag` zone the edge too may fill dnsperf's buffer, as the peers are set to.
    above = {z["algorithm"]: z["name"] for z in api.get(url, "zones", {}) if z["case"] == "frag"}
    names = [algorithm_named(name).name for name in options.algorithms]
    if set(names) - set(above):
        raise InputError(f"the test bed has frag zones only for {', '.join(above)}")
    zones = {name: Tld.make(f"bench.{above[name]}", options.delegations) for name in names}
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    with tempfile.TemporaryDirectory(prefix="pqdns-bench-") as scratch:
        folder = Path(scratch)
        _say("Signing the zones, and loading them into each server ...")
        files = {
            zone.origin: _signed(zone, name, options.nsec3, folder) for name, zone in zones.items()
        }
        with (
            peers.knot(files, folder / "knot") as knot,
            peers.powerdns(list(files), knot, folder / "powerdns") as powerdns,
        ):
            servers = {
                "pqdns": Server(peers.setting("AUTH"), source=source),
                "knot": knot,
                "powerdns": powerdns,
            }
            if secondary := os.environ.get("PQDNS_SECONDARY"):
                servers["secondary"] = Server(secondary, source=source)
            for name in servers.keys() & OURS:
                peers.wait_for_zones(servers[name], list(files))
            results = [
                _compare(servers, name, zone, load, options, folder)
                for name, zone in zones.items()
                for load in LOADS
            ]
    memory = max(edge["peak_memory_bytes"] for edge in api.get(url, "telemetry/edges", {}))
    return {
        "versions": versions,
        "cores": os.cpu_count(),
        "options": asdict(options),
        "results": results,
        "edge_peak_memory_bytes": memory,
        "targets": list(_targets(results, memory)),
    }


def print_report(report: Mapping[str, Any]) -> None:
    servers = [name for name in (*OURS, "knot", "powerdns") if name in report["results"][0]]
    heading = [
        "ALGORITHM",
        "LOAD",
        "SERVER",
        "ANSWERS/S",
        "MB/S",
        "TRUNCATED/S",
        "ERRORS/S",
        "LOST",
    ]
    rows = [
        [result["algorithm"], _title(result), server, run["answers"], run["answer_bytes"] // 10**6]
        + [run[figure] for figure in ("truncated", "errors", "lost")]
        for result in report["results"]
        for server in servers
        for run in [result[server]]
    ]
    print_table([heading, *rows])
    print()
    targets = [
        (t["target"], t["measured"], "met" if t["met"] else "MISSED") for t in report["targets"]
    ]
    print_table([("TARGET", "MEASURED", ""), *targets])


def _signed(zone: Tld, algorithm: str, nsec3: bool, folder: Path) -> Path:
    path = folder / f"{algorithm}.zone"
    with path.open("wb") as file:
        sign_zone(
            zone.text.encode(),
            zone.origin,
            generate_keys(zone.origin, algorithm),
            file,
            nsec3=nsec3,
        )
    return path


def _compare(
    servers: Mapping[str, Server],
    algorithm: str,
    zone: Tld,
    load: Load,
    options: Options,
    folder: Path,
) -> Result:
    result: Result = {"algorithm": algorithm, **asdict(load)}
    _say(f"{algorithm}, {_title(result)} ...")
    warm_up = len(zone.children) // MISSES_A_SECOND if load.transport == "udp" else 0
    runs: dict[str, list[dnsperf.Run]] = {name: [] for name in servers}
    # The first round fills the caches, and is not counted.
    for number in range(1 + options.rounds):
        rng = random.Random(f"{load} {number}")
        count = min(MAX_RANDOM_NAMES, RANDOM_NAMES_A_SECOND * options.seconds)
        names = zone.missing_names(rng, count) if load.names == "random" else zone.referrals(rng)
        for name, server in servers.items():
            seconds = options.seconds if number else max(options.seconds, warm_up)
            runs[name].append(dnsperf.run(server, load, names, seconds, folder))
    for name, (cold, *warm) in runs.items():
        median = sorted(warm, key=lambda run: run.answers)[len(warm) // 2]
        lost = sum(run.lost for run in runs[name])
        result[name] = asdict(median) | {"lost": lost, "answers_in_first_round": cold.answers}
    return result


def _targets(results: Sequence[Result], memory: int) -> Iterator[dict[str, object]]:
    for result in results:
        ours, what = result["pqdns"], f"{result['algorithm']}, {_title(result)}"
        if result["clients"] == MANY_CLIENTS.clients:
            is_met = ours["answers"] > 0 and not (ours["lost"] or ours["errors"])
            yield {
                "target": f"{what}: none lost",
                "measured": f"{ours['lost']} lost",
                "met": is_met,
            }
        elif result["names"] == "repeated" or result["transport"] == "tcp":
            peer, factor = ("knot", 1) if result["names"] == "repeated" else ("powerdns", 2)
            # Where no answer fits in UDP, there is nothing to compare.
            if theirs := result[peer]["answers"]:
                ratio = ours["answers"] / theirs
                yield {
                    "target": f"{what}: {factor}x {peer}",
                    "measured": f"{ratio:.2f}x",
                    "met": ratio >= factor,
                }
        if "secondary" in result and result["names"] == "random" and result["powerdns"]["answers"]:
            ratio, to_knot = (
                result["secondary"]["answers"] / result[peer]["answers"]
                for peer in ("powerdns", "knot")
            )
            yield {
                "target": f"{what}: a secondary {SECONDARY_TIMES_POWERDNS}x powerdns",
                "measured": f"{ratio:.2f}x, and {to_knot:.2f}x knot",
                "met": ratio >= SECONDARY_TIMES_POWERDNS,
            }
    yield {
        "target": f"the edge under {MAX_MEMORY_BYTES // 10**6} MB",
        "measured": f"{memory // 10**6} MB",
        "met": memory < MAX_MEMORY_BYTES,
    }


def _title(result: Result) -> str:
    many = f", {result['clients']} clients" if result["clients"] == MANY_CLIENTS.clients else ""
    return f"{result['transport'].upper()}, {result['names']} names{many}"


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
