"""Rows as a file to download."""

import csv
from collections.abc import Iterable, Sequence
from typing import Literal

from django.http import HttpResponse, JsonResponse

from .findings import Row

Format = Literal["json", "csv"]
FORMULA_STARTS = ("=", "+", "-", "@")


def as_file(name: str, columns: Sequence[str], rows: Iterable[Row], kind: Format) -> HttpResponse:
    if kind == "json":
        return JsonResponse(list(rows), safe=False)
    disposition = {"Content-Disposition": f'attachment; filename="pqdns-{name}.csv"'}
    response = HttpResponse(content_type="text/csv; charset=utf-8", headers=disposition)
    writer = csv.writer(response)
    writer.writerow(columns)
    writer.writerows([_as_text(row[column]) for column in columns] for row in rows)
    return response


def _as_text(cell: object) -> object:
    # A client chooses the names that it asks for, and a spreadsheet would run one as a formula.
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
