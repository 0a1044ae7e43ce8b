"""Rehearse a key or algorithm rollover on a live zone, while real resolvers watch."""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from .._native import InputError
from ..drills.choices import METHODS, MISTAKES, ORDERS, OUTCOMES, UNDER_WAY
from ..errors import NoAnswer
from .arguments import add_url, token_for, url_of
from .output import Exit, complain, print_json, print_table

ABOUT = {
    "start": "start a drill",
    "list": "list the latest drills",
    "status": "show a drill",
    "watch": "follow a drill to its end",
    "pause": "make no further move",
    "resume": "go on",
    "step": "make the next move once its wait is over, and pause",
    "rollback": "go back safely to where the drill began",
}
OUTAGE_SECONDS = 120
Drill = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    for name, about in ABOUT.items():
        action = actions.add_parser(name, help=about, description=about)
        add = action.add_argument
        if name == "start":
            _add_start(add)
        elif name != "list":
            add("id", metavar="ID")
        if name == "watch":
            add("--resolver", metavar="SERVER", help="also ask ADDRESS or ADDRESS#PORT from here")
            add("--name", default="operator's resolver", help="what the report calls it")
        if name in ("start", "resume", "rollback"):
            add("--wait", action="store_true", help="follow it; exit 1 if a witness saw bogus")
        add_url(action)
        add("--json", action="store_true", default=argparse.SUPPRESS, help="report as JSON")


def _add_start(add: Callable[..., object]) -> None:
    methods = "; ".join(f"{kind}: {' or '.join(m)}" for kind, m in METHODS.items() if len(m) > 1)
    add("kind", metavar="KIND", type=str.lower, choices=METHODS, help=", ".join(METHODS))
    add("--from", metavar="ALGORITHM", help="what the zone is signed with at first")
    add("--to", metavar="ALGORITHM", help="for the kinds algorithm and dual")
    add("--after", metavar="ID", help="for finish and undo: the dual drill to carry on from")
    add("--method", help=f"{methods}. The first is the default")
    add("--ttl", metavar="SECONDS", type=int, help="default: 5")
    add("--mistake", metavar="NAME", choices=MISTAKES, help=", ".join(MISTAKES))
    add("--paused", action="store_true", help="wait to be stepped or resumed")


def run(arguments: argparse.Namespace) -> Exit:
    from urllib.parse import quote

    from .. import api

    url_of(arguments)
    url, action, token = arguments.url, arguments.action, token_for(arguments.url)
    if action == "list":
        (print_json if arguments.json else _print_list)(api.get(url, "drills", {}))
        return Exit.GOOD
    if action == "start":
        names = ("kind", "from", "to", "after", "method", "ttl", "mistake", "paused")
        wishes = {name: value for name in names if (value := getattr(arguments, name)) is not None}
        drill = api.post(url, "drills", wishes, token=token)
    else:
        # A pasted link or zone name will do for the id.
        typed = arguments.id.strip().rstrip("/").rpartition("/")[2].partition(".")[0]
        path = f"drills/{quote(typed or '-', safe='')}"
        is_order = action in ORDERS
        drill = (
            api.post(url, f"{path}/{action}", {}, token=token)
            if is_order
            else api.get(url, path, {})
        )
    is_followed = action == "watch" or getattr(arguments, "wait", False)
    if is_followed:
        drill = _follow(arguments, drill, token)
    (print_json if arguments.json else _print)(drill)
    has_broken = any(witness["bogus"] for witness in drill["witnesses"])
    if drill["state"] == "failed" or (is_followed and has_broken):
        return Exit.BAD
    had_answers = [each["secure"] + each["insecure"] for each in drill["witnesses"]]
    is_unwitnessed = is_followed and not (had_answers and all(had_answers))
    return Exit.NO_CONCLUSION if is_unwitnessed else Exit.GOOD


def _follow(arguments: argparse.Namespace, drill: Drill, token: str | None) -> Drill:
    from .. import api
    from ..drills.witness import look, seconds_between_looks
    from ..servers import Server

    typed, path = getattr(arguments, "resolver", None), f"drills/{drill['id']}"
    resolver, own = Server.from_text(typed) if typed else None, Counter[str]()
    if resolver and drill["state"] not in UNDER_WAY:
        raise InputError(f"this drill is over, so {resolver} can see nothing of it")
    if resolver and not token:
        complain(
            "without PQDNS_TOKEN, what your resolver sees stays out of the public report", "note"
        )
    print(f"Following {drill['url']}", file=sys.stderr)
    told, heard_at = None, time.monotonic()
    while drill["state"] in UNDER_WAY:
        if (news := (drill["state"], drill["phases"][-1]["title"])) != told:
            print(
                f"{time.strftime('%X')}  {news[1]}{' (paused)' * ('paused' in news)}",
                file=sys.stderr,
            )
            told = news
        time.sleep(seconds_between_looks(drill["ttl"]))
        try:
            if resolver and drill["phases"][0]["served_at"]:
                own.update(seen := look(resolver, drill["zone"]))
                if token:
                    sighting = {"name": arguments.name, **seen}
                    api.post(arguments.url, f"{path}/sightings", sighting, token=token)
            drill, heard_at = api.get(arguments.url, path, {}), time.monotonic()
        except NoAnswer:
            # The drill outlives a restart of the test bed, and so should its watcher.
            if time.monotonic() - heard_at > OUTAGE_SECONDS:
                raise
    if resolver and not token:
        counts = {name: own[name] for name in OUTCOMES}
        drill["witnesses"].append({"name": arguments.name, **counts, "story": ""})
    return drill


def _print(drill: Drill) -> None:
    print(f"Drill {drill['id']}: {drill['title']}, on {drill['zone']}\n{drill['summary']}\n")
    heading = ("PHASE", "ANSWER", "DENIAL", "KEYS", "TCP %", "BOGUS")
    fields = ("title", "answer_bytes", "denial_bytes", "keys_bytes", "tcp_percent", "bogus")
    print_table([heading, *([phase[name] or 0 for name in fields] for phase in drill["phases"])])
    if drill["witnesses"]:
        print()
        rows = [
            [each[name] for name in ("name", *OUTCOMES, "story")] for each in drill["witnesses"]
        ]
        print_table([["WITNESS", *map(str.upper, OUTCOMES), ""], *rows])
    print(f"\n{drill['url']}")


def _print_list(drills: list[Drill]) -> None:
    fields = ("id", "state", "phase", "title", "zone")
    print_table(
        [[name.upper() for name in fields], *([d[name] for name in fields] for d in drills)]
    )
