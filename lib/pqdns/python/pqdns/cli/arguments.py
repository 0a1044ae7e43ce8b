"""Arguments that several subcommands take."""

import argparse
import os
import re
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from .._native import InputError

MAX_THREADS = 1024
TIME_FORMATS = "ISO 8601 or YYYYMMDDHHMMSS, in UTC unless it says otherwise"


def add_zone_file(parser: argparse.ArgumentParser) -> argparse.Action:
    """Gives the FILE argument."""
    parser.add_argument("-o", "--origin", required=True, help="the zone's name")
    parser.add_argument(
        "--threads",
        metavar="N",
        type=count_up_to(MAX_THREADS),
        default=0,
        help="default: one for each core",
    )
    return parser.add_argument("file", metavar="FILE", type=Path, help="the zone file")


def add_url(parser: argparse.ArgumentParser) -> None:
    default = os.environ.get("PQDNS_URL")
    parser.add_argument("--url", default=default, help="the test bed; default: $PQDNS_URL")


def url_of(arguments: argparse.Namespace) -> str:
    if not arguments.url:
        raise InputError("say which test bed to use, with --url or PQDNS_URL")
    return str(arguments.url)


def token_for(url: str) -> str | None:
    """Beside PQDNS_URL, the token is that test bed's, and goes to no other."""
    is_its_own = (os.environ.get("PQDNS_URL") or url).rstrip("/") == url.rstrip("/")
    return os.environ.get("PQDNS_TOKEN") if is_its_own else None


def count_up_to(most: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to {most}")
        return int(text)

    return count


def moment(text: str) -> datetime:
    try:
        parsed = datetime.fromisoformat(re.sub(r"^(\d{8})(\d{6})$", r"\1T\2", text.strip()))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time: use {TIME_FORMATS}") from None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
