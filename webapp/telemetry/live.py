"""The live view: the exchanges whose names hold a visitor's random label."""

import re
import secrets
from collections import defaultdict
from datetime import timedelta

from django.utils import timezone

from pqdns import InputError

from .measures import CUTS
from .models import Exchange

MAX_ROWS = 100
# The edge's window of ten seconds, and the time that a row takes to be stored.
GIVEN_UP_AFTER = timedelta(seconds=12)
SEQUELS = {
    "tcp_fallback": "Came back over TCP",
    "repeated_unchanged": "Asked again after fragments",
    "repeated_smaller": "Asked again with a smaller buffer after fragments",
    "repeated_over_tcp": "Asked again over TCP after fragments",
}


def new_label() -> str:
    """Of the form that services/edge/src/telemetry/exchange.rs looks for."""
    return f"live-{secrets.token_hex(8)}"


def exchanges(label: str) -> list[Exchange]:
    """The latest, oldest first."""
    if not re.fullmatch(r"live-[0-9a-f]{16}", label := label.strip().lower()):
        raise InputError("a label is “live-” and sixteen hexadecimal digits")
    return list(Exchange.objects.filter(label=label).order_by("-at", "-id")[:MAX_ROWS])[::-1]


def told(rows: list[Exchange]) -> list[tuple[Exchange, str, str]]:
    """Each exchange, with what was seen and what is inferred."""
    waiting: dict[object, list[Exchange]] = defaultdict(list)
    for row in rows:
        same_question = waiting[row.server, row.network, row.name, row.type]
        if row.cut:
            same_question.append(row)
        elif row.inferred == "tcp_fallback" and same_question:
            same_question.pop()
    limit = timezone.now() - GIVEN_UP_AFTER
    abandoned = {row.pk for rows in waiting.values() for row in rows if row.at < limit}
    return [(row, _seen(row), _inferred(row, row.pk in abandoned)) for row in rows]


def _seen(row: Exchange) -> str:
    if row.cut:
        return f"Truncated: {CUTS[row.cut][1]}."
    if row.exceeded_mtu:
        return f"Sent in fragments: the link’s MTU is {row.exceeded_mtu:,}."
    return "Sent whole."


def _inferred(row: Exchange, is_abandoned: bool) -> str:
    sequel = [f"{SEQUELS[row.inferred]}, {row.after_ms:,.1f} ms later."] if row.inferred else []
    return " ".join(sequel + ["It never came back over TCP."] * is_abandoned)
