"""The charts, the live view, and what is kept of whom."""

from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from pqdns import ALGORITHMS, InputError

from ..errors import EXPECTED, explain
from . import live
from .choices import CHOICES
from .findings import Selection
from .overview import overview
from .retention import KEPT

# Its answer from a wildcard is over 1232 bytes and under 4096.
EXAMPLE_ALGORITHM = "falcon512"


def charts(request: HttpRequest) -> HttpResponse:
    selection, status = Selection(), 200
    try:
        selection = Selection.model_validate({k: v for k, v in request.GET.items() if v})
        context = overview(selection)
    except EXPECTED as error:
        status, cause = explain(error)
        context = {"error": cause}
    chosen = selection.model_dump()
    controls = [(name, *CHOICES[name], chosen[name]) for name in CHOICES]
    query = "&".join(f"{name}={value}" for name, value in chosen.items())
    context |= {"controls": controls, "chosen": chosen, "query": query}
    return render(request, "telemetry/charts.html", context, status=status)


def start_watching(request: HttpRequest) -> HttpResponse:
    return redirect("live", live.new_label())


def watch(request: HttpRequest, label: str) -> HttpResponse:
    try:
        context: dict[str, Any] = {"label": label.lower(), "rows": live.told(live.exchanges(label))}
    except InputError:
        raise Http404 from None
    if "rows" in request.GET:
        return render(request, "telemetry/live_rows.html", context)
    names, wanted = [row.name for row in ALGORITHMS], request.GET.get("algorithm")
    context |= {
        "algorithms": names,
        "algorithm": wanted if wanted in names else EXAMPLE_ALGORITHM,
        "domain": settings.DOMAIN.rstrip("."),
    }
    return render(request, "telemetry/live.html", context)


def privacy(request: HttpRequest) -> HttpResponse:
    return render(request, "telemetry/privacy.html", {"days": KEPT.days})
