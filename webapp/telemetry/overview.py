"""What the telemetry page says and draws."""

from collections import Counter
from typing import Any

from pqdns import ALGORITHMS

from . import findings
from .charts import Chart, amounts, shares
from .findings import Row, Selection, Table
from .measures import CUTS

RESOLVERS_SHOWN = 20
TIME_FORMATS = {"hour": "%H:%M", "day": "%a %H:00", "month": "%d %b"}
SIZE_TONES = ("cool1", "cool2", "mid1", "mid2", "warm1", "warm2", "warm3")
OVER_TIME = {"UDP, whole": "cool2", "UDP, truncated": "warm1", "TCP": "warm3"}
FATES = {
    "sent whole": "cool2",
    "came back over TCP": "warm1",
    "never came back": "warm3",
    "not known": "plain",
}
REPEATS = {
    "not asked again": "cool2",
    "again, unchanged": "mid1",
    "again, smaller buffer": "warm1",
    "again, over TCP": "warm3",
}
ORDER = {row.name: place for place, row in enumerate(ALGORITHMS)}


def overview(selection: Selection) -> dict[str, Any]:
    def read(table: Table) -> list[Row]:
        return findings.read(table, selection, RESOLVERS_SHOWN)[1]

    algorithms = sorted(read("algorithms"), key=lambda row: ORDER.get(row["algorithm"], len(ORDER)))
    total: Counter[str] = Counter()
    for row in algorithms:
        total.update({name: count for name, count in row.items() if name != "algorithm"})
    return {
        "total": dict(total),
        "timeline": _timeline(read("timeline"), TIME_FORMATS[selection.period]),
        "sizes": _sizes(algorithms, read("sizes")),
        "fates": shares(
            FATES, ((row["algorithm"], _fates(row), f"{row['udp']:,}") for row in algorithms)
        ),
        "causes": amounts(
            {"truncated": "warm1"}, [(text, [total[name]]) for name, text in CUTS.values()]
        ),
        "delays": _histogram("fallback_ms", read("fallback-times")),
        "repeats": shares(
            REPEATS,
            ((row["algorithm"], _repeats(row), f"{row['fragmented']:,}") for row in algorithms),
        ),
        "buffers": _histogram("buffer", read("buffers")),
        "resolvers": read("resolvers"),
        "edges": read("edges"),
    }


def _timeline(rows: list[Row], time_format: str) -> Chart:
    return amounts(
        OVER_TIME,
        [
            (
                f"{row['time']:{time_format}}",
                [row["udp"] - row["truncated"], row["truncated"], row["tcp"]],
            )
            for row in rows
        ],
    )


def _sizes(algorithms: list[Row], buckets: list[Row]) -> Chart:
    labels = findings.bucket_labels("size")
    counts = {(row["algorithm"], row["label"]): row["count"] for row in buckets}
    rows = (
        (
            row["algorithm"],
            [counts.get((row["algorithm"], label), 0) for label in labels],
            f"{row['signed_answer_bytes'] // row['signed_answers']:,}",
        )
        for row in algorithms
        if row["signed_answers"]
    )
    return shares(dict(zip(labels, SIZE_TONES, strict=True)), rows)


def _histogram(name: str, buckets: list[Row]) -> Chart:
    counts: Counter[str] = Counter()
    for row in buckets:
        counts[row["label"]] += row["count"]
    return amounts(
        {"queries": "cool2"}, [(label, [counts[label]]) for label in findings.bucket_labels(name)]
    )


# A sequel can fall in a later period than what it follows, so a remainder can come out below zero.
def _fates(row: Row) -> list[int]:
    known = [row["tcp_fallbacks"], row["never_retried"]]
    return [row["udp"] - row["truncated"], *known, max(0, row["truncated"] - sum(known))]


def _repeats(row: Row) -> list[int]:
    again = [row["repeated_unchanged"], row["repeated_smaller"], row["repeated_over_tcp"]]
    return [max(0, row["fragmented"] - sum(again)), *again]
