"""Say for each algorithm whether a resolver validates it, ignores it or breaks, and why."""

import argparse
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._native import InputError
from ..algorithms import algorithm_named
from ..errors import NoAnswer
from .arguments import add_url, token_for, url_of
from .output import Exit, Progress, complain, print_json, print_table

if TYPE_CHECKING:
    from ..probe.transports import Resolver

RESOLVERS_AT_ONCE = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--resolver",
        metavar="SERVER",
        action="append",
        default=[],
        help="ADDRESS or ADDRESS#PORT; tcp:// or tls:// before it; or an https:// URL. "
        "May be repeated. Default: the system's",
    )
    add("--resolvers", metavar="FILE", type=Path, help="a list of them, one to a line")
    add("-a", "--algorithm", nargs="+", action="extend", default=[], help="default: all")
    add("--ca-file", metavar="FILE", type=Path, help="trust these certificates for DoT and DoH")
    add("--tls-name", metavar="NAME", help="the name in the resolver's certificate")
    add("--compare", metavar="FILE", type=Path, help="an earlier report; exit 1 if any is worse")
    add("--junit", metavar="FILE", type=Path, help="write JUnit XML too")
    add("--evidence", action="store_true", help="show what both ends saw of each algorithm")
    add_url(parser)


def run(arguments: argparse.Namespace) -> Exit:
    from ..probe import junit, saved
    from .whole_file import whole_file

    url_of(arguments)
    resolvers = _resolvers(arguments)
    earlier = saved.read_reports(arguments.compare) if arguments.compare else None
    # Opened first, so that a wrong path is told before the work and not after it.
    with whole_file(arguments.junit) if arguments.junit else nullcontext() as xml:
        reports = _probe_each(resolvers, arguments)
        for report in reports if earlier else ():
            changes = saved.changes(earlier or {}, report, is_alone=len(resolvers) == 1)
            report["changes"] = changes and [change._asdict() for change in changes]
        if xml:
            xml.write(junit.to_junit(reports))
    if arguments.json:
        is_list = arguments.resolvers or len(arguments.resolver) > 1
        print_json({"reports": reports} if is_list else reports[0])
    else:
        for number, report in enumerate(reports):
            print("\n" * bool(number), end="")
            _print(report, with_evidence=arguments.evidence)
    if any(map(junit.faults, reports)):
        return Exit.BAD
    verdicts = {row["verdict"] for report in reports for row in report["algorithms"]}
    is_open = "inconclusive" in verdicts or len(reports) < len(resolvers)
    return Exit.NO_CONCLUSION if is_open else Exit.GOOD


def _resolvers(arguments: argparse.Namespace) -> list["Resolver"]:
    from ..probe.saved import read_resolvers
    from ..probe.transports import Resolver, Trust

    trust = Trust(arguments.ca_file, arguments.tls_name)
    if trust.ca_file:
        trust.context()
    named = [Resolver.from_text(text, trust) for text in arguments.resolver]
    named += read_resolvers(arguments.resolvers, trust) if arguments.resolvers else []
    return list(dict.fromkeys(named)) or [Resolver.of_the_system()]


def _probe_each(resolvers: list["Resolver"], arguments: argparse.Namespace) -> list[dict[str, Any]]:
    from concurrent.futures import ThreadPoolExecutor, wait

    from ..probe.client import probe

    algorithms = [
        _spelt(name) for typed in arguments.algorithm for name in typed.split(",") if name
    ]
    shares, token = dict.fromkeys(resolvers, 0.0), token_for(arguments.url)
    with Progress("Probing") as progress:

        def probe_one(resolver: "Resolver") -> dict[str, Any]:
            def moved(share: float) -> None:
                shares[resolver] = share
                progress(sum(shares.values()) / len(shares))

            return probe(arguments.url, resolver, algorithms, token=token, progress=moved)

        if len(resolvers) == 1:
            return [probe_one(resolvers[0])]
        with ThreadPoolExecutor(RESOLVERS_AT_ONCE) as threads:
            runs = [threads.submit(probe_one, resolver) for resolver in resolvers]
            try:
                wait(runs)
            finally:
                threads.shutdown(cancel_futures=True)
    reports = []
    for resolver, finished in zip(resolvers, runs, strict=True):
        try:
            reports.append(finished.result())
        except NoAnswer as error:
            # Such as the rate limit, in the middle of a list. The other reports still stand.
            complain(f"{resolver} was not probed: {error}")
    return reports


def _spelt(name: str) -> str:
    try:
        return algorithm_named(name).name
    except InputError:
        # The test bed may be of a later release, and has the last word.
        return name


def _print(report: dict[str, Any], *, with_evidence: bool) -> None:
    seen = f", which reached us from {', '.join(report['addresses'])}" * bool(report["addresses"])
    print(f"Resolver {report['resolver']}{seen}\n")
    rows, causes = [], list(dict.fromkeys(row["cause"] for row in report["algorithms"]))
    for row in report["algorithms"]:
        delay = f"{row['delay_ms'] / 1000:.1f} s" if row["delay_ms"] else ""
        cause = f"({causes.index(row['cause']) + 1})"
        rows.append(
            (row["algorithm"], row["verdict"], cause, row["ad"], row["largest_answer"], delay)
        )
    print_table(
        [
            ("ALGORITHM", "VERDICT", "CAUSE", "AD", "BYTES", "DELAY" * any(r[-1] for r in rows)),
            *rows,
        ]
    )
    print("".join(f"\n({number}) {cause}" for number, cause in enumerate(causes, 1)))
    if found := [
        (f["title"], f["text"]) for f in report["findings"].values() if f["value"] is not None
    ]:
        print()
        print_table(found)
    for advice in report["advice"]:
        print(f"\nWhat to change: {advice['text']}")
        for each in advice["resolvers"]:
            lines = [*(f"`{line}`" for line in each["setting"].splitlines()), each["note"]]
            print(f"  {each['name']}: {' '.join(lines).strip()}")
    for row in report["algorithms"] if with_evidence else ():
        print(f"\n{row['algorithm']}")
        print_table([(e["at_ms"], "ms", e["seen_by"], e["text"]) for e in row["evidence"]])
    if "changes" in report:
        _print_changes(report["changes"])
    print(f"\nThe whole report: {report['url']}")


def _print_changes(changes: list[dict[str, Any]] | None) -> None:
    print()
    if not changes:
        print(
            "The earlier report lacks this resolver." if changes is None else "No verdict changed."
        )
        return
    rows = [(c["algorithm"], c["before"], c["after"], "worse" * c["is_worse"]) for c in changes]
    print_table([("CHANGED", "BEFORE", "NOW", ""), *rows])
