"""The lookup form and its result."""

from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ..errors import EXPECTED, explain
from . import asking

COMMON_TYPES = ("TXT", "A", "AAAA", "DNSKEY", "DS", "SOA", "NS", "CNAME", "MX", "NSEC")


def form(request: HttpRequest) -> HttpResponse:
    example = f"mldsa44.{settings.DOMAIN.rstrip('.')}"
    context: dict[str, Any] = {
        "options": asking.Options(name=example, type="TXT"),
        "types": COMMON_TYPES,
        "resolvers": asking.resolvers(),
    }
    status = 200
    if "name" in request.GET:
        context["options"] = asking.Options(name=request.GET["name"])
        try:
            # A box left empty means its default.
            given = {key: value for key, value in request.GET.items() if value or key == "name"}
            context["options"] = options = asking.Options.model_validate(given)
            asking.LIMIT.count(request)
            context["result"] = result = asking.answer(options)
            chosen = options.model_dump(exclude_defaults=True)
            context["query"] = urlencode(chosen | {"name": result.name, "type": result.type})
        except EXPECTED as error:
            status, context["error"] = explain(error)
    return render(request, "lookup/form.html", context, status=status)
