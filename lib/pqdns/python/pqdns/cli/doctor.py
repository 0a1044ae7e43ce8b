"""Check a test bed from outside, and print what its registrar needs."""

import argparse
import os

from ..names import ascii_name, pasted_name
from ..servers import Server
from .arguments import add_url, url_of
from .output import Exit, print_json, print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("domain", metavar="DOMAIN", nargs="?", help="a public test bed's")
    parser.add_argument(
        "--resolver", metavar="SERVER", help="to find the registry's servers; default: the system's"
    )
    add_url(parser)


def run(arguments: argparse.Namespace) -> Exit:
    from dataclasses import asdict

    from ..doctor import examine

    domain = ascii_name(pasted_name(arguments.domain)) if arguments.domain else None
    # Under ./testbed run, these two are the local test bed's, and a domain names another.
    is_other = domain and arguments.url in (None, os.environ.get("PQDNS_URL"))
    url = f"https://{domain}".rstrip(".") if is_other else url_of(arguments)
    named = arguments.resolver or (not is_other and os.environ.get("PQDNS_RESOLVER"))
    found = examine(url, Server.from_text(named) if named else Server.of_the_system(), domain)
    states = {check.name: check.state for check in found.checks}
    if arguments.json:
        print_json(asdict(found))
    else:
        print_table([("CHECK", "", ""), *((c.name, c.state, c.detail) for c in found.checks)])
        if found.name_servers:
            print("\nThe registrar needs these records:\n")
        for name, addresses in found.name_servers.items():
            print(f"{found.domain} IN NS {name}")
            print("\n".join(f"{name} IN {'AAAA' if ':' in at else 'A'} {at}" for at in addresses))
        print("\n".join(found.ds))
    if "bad" in states.values():
        return Exit.BAD
    return Exit.NO_CONCLUSION if "unknown" in states.values() else Exit.GOOD
