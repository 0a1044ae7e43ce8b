"""What a reader can choose, on the pages and in Grafana."""

from typing import Literal

Period = Literal["hour", "day", "month"]
Source = Literal["public", "recursor", "check", "lookup", "bench", "witness"]
Servers = Literal["all", "authoritative", "root", "parent", "children", "resolver", "strict"]

# A title for each control, and for each of its options.
CHOICES = {
    "period": ("When", {"hour": "Last hour", "day": "Last 24 hours", "month": "Last 30 days"}),
    "source": (
        "Who asked",
        {
            "public": "Everyone but us",
            "recursor": "Our recursor",
            "check": "Our health checks",
            "lookup": "Our lookup page",
            "bench": "Our benchmark",
            "witness": "Our drills’ witnesses",
        },
    ),
    "server": (
        "Whom they asked",
        {
            "all": "Any server",
            "authoritative": "The authoritative servers",
            "root": "The root",
            "parent": "The parent",
            "children": "The test zones’ server",
            "resolver": "Our recursor",
            "strict": "Our strict recursor",
        },
    ),
}
