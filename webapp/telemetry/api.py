from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema

from ..errors import Error
from ..maintainers.auth import MAINTAINER
from ..zones.models import Zone
from . import findings, live
from .export import Format, as_file
from .measures import INFERRED_MEASURES, Totals
from .models import Exchange

router = Router()
COLUMNS = [field.name for field in Exchange._meta.fields]
MAX_EXCHANGES = 10_000


class Summary(Totals):
    zone: str | None
    inferred: list[str] = Field(description="The fields that are inferred, not observed.")


class Page(Schema):
    after: int = Field(default=0, ge=0, lt=1 << 63, description="The last id already had.")
    limit: int = Field(default=1000, ge=1, le=MAX_EXCHANGES)


@router.get("summary", response={200: Summary, 400: Error, 404: Error}, summary="Running totals")
def summary(request: HttpRequest, traffic: Query[findings.Traffic], zone: str = "") -> Summary:
    """Without `zone`, for all zones. An exchange is counted within about a second."""
    name = Zone.named(zone).name if zone.strip() else None
    return Summary(zone=name, inferred=INFERRED_MEASURES, **findings.totals(traffic, name))


@router.get("live/{label}", summary="The latest exchanges whose names hold this label")
def watched(request: HttpRequest, label: str, format: Format = "json") -> HttpResponse:
    """A label is `live-` and sixteen hexadecimal digits of your choice."""
    rows = ({column: getattr(row, column) for column in COLUMNS} for row in live.exchanges(label))
    return as_file("live", COLUMNS, rows, format)


@router.get("exchanges", auth=MAINTAINER, summary="The sampled raw rows, oldest first")
def exchanges(request: HttpRequest, page: Query[Page], format: Format = "json") -> HttpResponse:
    rows = Exchange.objects.filter(id__gt=page.after).order_by("id")[: page.limit]
    return as_file("exchanges", COLUMNS, rows.values(*COLUMNS), format)


@router.get("{table}", summary="The table behind a chart")
def table(
    request: HttpRequest,
    table: findings.Table,
    selection: Query[findings.Selection],
    format: Format = "json",
) -> HttpResponse:
    return as_file(table, *findings.read(table, selection), format)
