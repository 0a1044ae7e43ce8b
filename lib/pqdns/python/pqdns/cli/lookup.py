"""Ask a question, and show the answer's size, transport and chain of trust."""

import argparse
from typing import Any

from .._native import InputError
from .arguments import add_url
from .output import Exit, print_json, print_table

EXIT_BY_VERDICT = {"bogus": Exit.BAD, "failed": Exit.NO_CONCLUSION}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME")
    add("type", metavar="TYPE", nargs="?", default="A", help="default: A")
    add("--resolver", metavar="SERVER", help="ask ADDRESS or ADDRESS#PORT from this machine")
    add_url(parser)
    add("--no-dnssec", dest="do", action="store_false", help="clear DO: ask for no signatures")
    add("--cd", action="store_true", help="turn the resolver's checking off")
    add("--bufsize", metavar="BYTES", type=int, default=1232, help="default: %(default)s")
    add("--tcp", action="store_true", help="ask over TCP from the start")
    add("--authoritative", action="store_true", help="ask the zone's own server")
    add("--compare", action="store_true", help="ask it of every algorithm, side by side")


def run(arguments: argparse.Namespace) -> Exit:
    options = {name: getattr(arguments, name) for name in ("do", "cd", "bufsize", "tcp")}
    if arguments.resolver:
        result = _ask_directly(arguments, options)
    elif arguments.url:
        result = _ask_test_bed(arguments, options)
    else:
        raise InputError(
            "say whom to ask: --resolver SERVER, or a test bed with --url or PQDNS_URL"
        )
    if arguments.json:
        print_json(result)
    else:
        _print(result)
    return EXIT_BY_VERDICT.get(result["verdict"], Exit.GOOD)


# Each way of asking imports its own libraries, which take longer to load than the question takes.
def _ask_directly(arguments: argparse.Namespace, options: dict[str, Any]) -> Any:
    from dataclasses import asdict

    from ..lookup import Question, lookup
    from ..servers import Server

    if arguments.compare:
        raise InputError("--compare needs the test bed's list of zones; leave out --resolver")
    server, recurse = Server.from_text(arguments.resolver), not arguments.authoritative
    question = Question.from_text(arguments.name, arguments.type, recurse=recurse, **options)
    return asdict(lookup(server, question, server if recurse else None)) | {"comparison": []}


def _ask_test_bed(arguments: argparse.Namespace, options: dict[str, Any]) -> Any:
    from .. import api

    asked = {
        name: getattr(arguments, name) for name in ("name", "type", "authoritative", "compare")
    }
    return api.get(arguments.url, "lookup", asked | options)


def _print(result: dict[str, Any]) -> None:
    print(f"{result['verdict'].upper()}: {result['summary']}\n")
    print(f"{result['rcode']}, AD {'set' if result['ad'] else 'not set'}, from {result['server']}")
    for error in result["extended_errors"]:
        # The text is the server's, and could hold terminal escapes.
        text = repr(error["text"]) if error["text"] else ""
        print(f"Extended DNS Error {error['code']} ({error['name']}) {text}".rstrip())
    for record in result["records"]:
        print("{name} {ttl} {type} {data:.200}".format(**record))
    for signature in result["signatures"]:
        print(
            "Signature on {name} {covers}: {algorithm}, {bytes:,} bytes, {result}".format(
                **signature
            )
        )
    for key in result["keys"]:
        print("{role} {key_tag} of {zone}: {algorithm}, {bytes:,} bytes".format(**key))
    if result["chain"]:
        print()
        links = [(_link_name(link), link["state"], link["detail"]) for link in result["chain"]]
        print_table([("CHAIN OF TRUST", "STATE", ""), *links])
    if result["comparison"]:
        print()
        columns = ("algorithm", "size", "transport", "rcode", "verdict")
        rows = [[row[column] for column in columns] for row in result["comparison"]]
        print_table([[column.upper() for column in columns], *rows])
    print(f"\n{result['dig']}")


def _link_name(link: dict[str, Any]) -> str:
    return str(link["name"]) if link["kind"] == "zone" else "the answer"
