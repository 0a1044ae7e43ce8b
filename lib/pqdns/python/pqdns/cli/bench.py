"""Measure pqdns side by side with its peers. Without a name, list the benchmarks."""

import argparse

from .arguments import add_url, count_up_to
from .output import Exit, print_json, print_table

BENCHMARKS = {
    "serve": "dnsperf against the edge, a secondary, stock PowerDNS on PostgreSQL, and Knot",
    "resolvers": "the probe's verdicts on each installed stock resolver",
}
MAX_SECONDS, MAX_ROUNDS, MAX_DELEGATIONS = 60, 15, 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", nargs="?", choices=BENCHMARKS, help=", ".join(BENCHMARKS))
    add("-a", "--algorithm", action="append", help="default: all; to serve, three")
    for option, most, default, meaning in (
        ("--seconds", MAX_SECONDS, 2, "of each run"),
        ("--rounds", MAX_ROUNDS, 3, "runs of each load on each server, of which the median counts"),
        ("--delegations", MAX_DELEGATIONS, 1500, "in each zone"),
    ):
        add(
            option,
            metavar="N",
            type=count_up_to(most),
            default=default,
            help=f"{meaning}; default: {default}",
        )
    add("--nsec3", action="store_true", help="sign the zones with NSEC3")
    add_url(parser)


def run(arguments: argparse.Namespace) -> Exit:
    if not arguments.name:
        if arguments.json:
            print_json([{"name": name, "about": about} for name, about in BENCHMARKS.items()])
        else:
            print_table([("NAME", "WHAT IT MEASURES"), *BENCHMARKS.items()])
        return Exit.GOOD
    return _serve(arguments) if arguments.name == "serve" else _resolvers(arguments)


def _resolvers(arguments: argparse.Namespace) -> Exit:
    from ..bench import matrix

    report = matrix.measure(arguments.url, arguments.algorithm or [])
    (print_json if arguments.json else matrix.print_report)(report)
    verdicts = {each for column in report["resolvers"] for each in column["verdicts"].values()}
    return Exit.NO_CONCLUSION if "inconclusive" in verdicts else Exit.GOOD


def _serve(arguments: argparse.Namespace) -> Exit:
    from ..bench import serve

    options = serve.Options(
        arguments.algorithm or serve.ALGORITHMS,
        arguments.seconds,
        arguments.rounds,
        arguments.delegations,
        arguments.nsec3,
    )
    report = serve.measure(arguments.url, options)
    if arguments.json:
        print_json(report)
    else:
        serve.print_report(report)
    return Exit.GOOD if all(target["met"] for target in report["targets"]) else Exit.BAD
