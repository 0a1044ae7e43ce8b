"""Reports and lists of resolvers, as users keep them in files."""

import json
from pathlib import Path
from typing import Any, NamedTuple, get_args

from .._native import InputError
from .report import FORMAT
from .transports import Resolver, Trust
from .verdict import Verdict

MAX_RESOLVERS = 200
MAX_FILE_BYTES = 64 << 20
# The higher, the more a user of the resolver gets.
WORTH = {"validates": 3, "insecure": 2, "not-validating": 1}

# Verdicts by algorithm, for each resolver. A report from the page or the site names none.
Earlier = dict[str | None, dict[str, str]]


class Change(NamedTuple):
    algorithm: str
    before: str
    after: str
    is_worse: bool


def read_resolvers(path: Path, trust: Trust) -> list[Resolver]:
    """One to a line. A # after a space or at the start begins a comment."""
    try:
        lines = _read(path).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as that") from None
    resolvers = []
    for number, line in enumerate(lines, 1):
        first, *rest = line.split() or ["#"]
        try:
            if not first.startswith("#"):
                # "192.0.2.1 #5353" could be a port or a comment.
                if rest and (not rest[0].startswith("#") or rest[0][1:].isdecimal()):
                    raise InputError("write one resolver to a line, with no space in it")
                resolvers.append(Resolver.from_text(first, trust))
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from None
    if not 0 < len(resolvers) <= MAX_RESOLVERS:
        raise InputError(f"{path} must list 1 to {MAX_RESOLVERS} resolvers, not {len(resolvers)}")
    return resolvers


def read_reports(path: Path) -> Earlier:
    content = _read(path)
    try:
        saved = json.loads(content)
        reports = saved.get("reports", [saved])
        newest = max(report["format"] for report in reports)
        if newest <= FORMAT:
            return {report.get("resolver"): _verdicts(report) for report in reports}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is not a report of pqdns probe") from None
    raise InputError(f"{path} has format {newest}, which needs a later pqdns")


def changes(earlier: Earlier, report: dict[str, Any], *, is_alone: bool) -> list[Change] | None:
    """None if there is nothing to compare with. One report is compared with one, whosever it is."""
    only = next(iter(earlier.values())) if len(earlier) == 1 else None
    before = only if is_alone and only else earlier.get(report["resolver"], earlier.get(None))
    if before is None:
        return None
    return [
        Change(name, before[name], now, _is_worse(before[name], now))
        for name, now in _verdicts(report).items()
        if before.get(name, now) != now
    ]


def _is_worse(before: str, after: str) -> bool:
    return after != "inconclusive" and WORTH.get(after, 0) < WORTH.get(before, 0)


def _verdicts(report: dict[str, Any]) -> dict[str, str]:
    verdicts = {row["algorithm"]: row["verdict"] for row in report["algorithms"]}
    if not verdicts or not set(get_args(Verdict)).issuperset(verdicts.values()):
        raise LookupError
    return verdicts


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES >> 20} MiB")
    return content
