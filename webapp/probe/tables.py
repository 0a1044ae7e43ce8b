"""What is public of the probes: counts of verdicts, and the stock resolvers' results."""

import json
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pqdns import ALGORITHMS
from pqdns.probe.verdict import Verdict

from .models import VerdictCount

VERDICTS: tuple[str, ...] = get_args(Verdict)
# As `pqdns bench resolvers --json` wrote it. A test holds it to a fresh run.
MATRIX = Path(__file__).with_name("matrix.json")


def verdict_counts() -> list[dict[str, Any]]:
    counts = {(row.algorithm, row.verdict): row.count for row in VerdictCount.objects.all()}
    return [
        {"algorithm": row.name} | {each: counts.get((row.name, each), 0) for each in VERDICTS}
        for row in ALGORITHMS
    ]


@cache
def matrix() -> dict[str, Any]:
    return dict(json.loads(MATRIX.read_text()))
