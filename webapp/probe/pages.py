"""The browser's probe, reports, and the public tables."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from pqdns import ALGORITHMS
from pqdns.probe.kit import parent_of_kits

from ..errors import EXPECTED, explain
from ..middleware import POLICY
from . import api, history, tables


def probe(request: HttpRequest) -> HttpResponse:
    context = {"algorithms": ALGORITHMS, "port": settings.BEACON_PORT, "url": settings.URL}
    response = render(request, "probe/probe.html", context)
    hosts = f"https://*.{parent_of_kits(settings.DOMAIN).rstrip('.')}:{settings.BEACON_PORT}"
    response["Content-Security-Policy"] = f"{POLICY}; connect-src 'self' {hosts}"
    return response


def report(request: HttpRequest, run: str) -> HttpResponse:
    try:
        found = api.report(request, run)
    except EXPECTED as error:
        status, cause = explain(error)
        return render(request, "probe/report.html", {"error": cause}, status=status)
    if "download" in request.GET:
        saving = {"Content-Disposition": f'attachment; filename="pqdns-{found["id"][:8]}.json"'}
        return JsonResponse(found, headers=saving, json_dumps_params={"indent": 2})
    rows = found["algorithms"]
    groups = {
        each: [r["algorithm"] for r in rows if r["verdict"] == each] for each in tables.VERDICTS
    }
    context = {"report": found, "groups": {name.replace("-", "_"): g for name, g in groups.items()}}
    template = "probe/result.html" if "part" in request.GET else "probe/report.html"
    return render(request, template, context | {"url": settings.URL, "domain": settings.DOMAIN})


def resolvers(request: HttpRequest) -> HttpResponse:
    matrix = tables.matrix()
    columns = matrix["resolvers"]
    context = {
        "verdicts": tables.VERDICTS,
        "counts": [list(row.values()) for row in tables.verdict_counts()],
        "matrix": matrix,
        "watched": [(each, list(map(_by_verdict, each.periods))) for each in history.histories()],
        "rows": [(name, [c["verdicts"][name] for c in columns]) for name in columns[0]["verdicts"]],
    }
    return render(request, "probe/resolvers.html", context)


def _by_verdict(period: history.Period) -> tuple[history.Period, dict[str, list[str]]]:
    groups: dict[str, list[str]] = {}
    for algorithm, verdict in period.verdicts.items():
        groups.setdefault(verdict, []).append(algorithm)
    return period, groups
