"""Anyone may watch a drill. A maintainer who has logged in may start and steer one."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from ninja.errors import HttpError

from pqdns import ALGORITHMS
from pqdns.drills.choices import METHODS, MISTAKES, SEQUELS, TTLS

from ..errors import EXPECTED, explain
from . import api, starting
from .models import AuditEntry, Drill, RolledZone
from .policy import policy
from .report import report
from .timeline import timeline

# The form has one control for the kind and its method.
WAYS = {
    f"{kind} {method}": kind if len(methods) == 1 else f"{kind}, {method}"
    for kind, methods in METHODS.items()
    for method in methods
    if kind not in SEQUELS
}
EXAMPLE = {"way": "algorithm conservative", "from": "p256", "to": "mldsa44", "ttl": "5"}


def drills(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"typed": request.POST or EXAMPLE}
    status = 200
    if request.method == "POST":
        try:
            return redirect("drill", starting.start(_wishes(request), _maintainer(request)).id)
        except EXPECTED as error:
            status, context["error"] = explain(error)
    context |= {
        "drills": api.drills(request),
        "schedule": api.schedule(request),
        "policy": policy(),
        "ways": WAYS,
        "algorithms": [row.name for row in ALGORITHMS],
        "mistakes": MISTAKES,
        "ttls": TTLS,
        "is_maintainer": request.user.is_authenticated,
    }
    return render(request, "drills/drills.html", context, status=status)


def drill(request: HttpRequest, drill_id: str) -> HttpResponse:
    context: dict[str, Any] = {"is_maintainer": request.user.is_authenticated}
    status = 200
    try:
        found = Drill.named(drill_id)
        context |= _shown(found, with_audit=request.user.is_authenticated)
        if request.method == "POST":
            order, actor = request.POST.get("order", ""), _maintainer(request)
            if order in SEQUELS:
                found = starting.start(starting.Wishes(kind=order, after=found.id), actor)
            else:
                starting.give_order(found.id, order, actor)
            return redirect("drill", found.id)
    except EXPECTED as error:
        status, context["error"] = explain(error)
    template = "drills/progress.html" if "rows" in request.GET else "drills/drill.html"
    return render(request, template, context, status=status)


def zone_file(request: HttpRequest, drill_id: str) -> HttpResponse:
    drills = Drill.objects.filter(id=drill_id)
    zone = RolledZone.objects.filter(name__in=drills.values("zone"), is_ordinary=False).first()
    if not zone or not zone.file:
        return render(request, "404.html", status=404)
    saving = {"Content-Disposition": f'attachment; filename="{zone.name}zone"'}
    return HttpResponse(bytes(zone.file), "text/dns", headers=saving)


def _shown(found: Drill, *, with_audit: bool) -> dict[str, Any]:
    told = report(found)
    return {
        "drill": told,
        "timeline": timeline(found),
        "has_broken": any(witness.bogus for witness in told.witnesses),
        "has_file": RolledZone.objects.filter(name=found.zone).exclude(signed_at=None).exists(),
        "audit": AuditEntry.objects.filter(drill=found.id) if with_audit else (),
    }


def _wishes(request: HttpRequest) -> starting.Wishes:
    kind, _, method = request.POST.get("way", "").partition(" ")
    given = {name: request.POST.get(name, "").strip() for name in ("from", "to", "ttl", "mistake")}
    # The form shows "to" whatever the kind.
    if kind not in ("algorithm", "dual"):
        del given["to"]
    chosen = {name: value for name, value in (given | {"method": method}).items() if value}
    return starting.Wishes.model_validate(
        {"kind": kind, "paused": "paused" in request.POST} | chosen
    )


def _maintainer(request: HttpRequest) -> str:
    if not request.user.is_authenticated:
        raise HttpError(403, "only a maintainer who has logged in may start or change a drill")
    return request.user.get_username()
