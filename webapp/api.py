"""The JSON API: each app's calls under one description."""

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI

from .drills.api import router as drills
from .edge.api import router as edge
from .errors import EXPECTED, TryAgain, explain
from .lookup.api import router as lookup
from .operations.api import router as operations
from .probe.api import router as probe
from .telemetry.api import router as telemetry
from .zones.api import router as zones

api = NinjaAPI(
    title="pqdns",
    version="1",
    description="A test bed for post-quantum DNSSEC. An error is JSON with a `detail`.",
    docs_url=None,
)
api.add_router("", zones)
api.add_router("", lookup)
api.add_router("", edge)
api.add_router("", operations)
api.add_router("drills", drills)
api.add_router("probes", probe)
api.add_router("telemetry", telemetry)


def reply_with_cause(request: HttpRequest, error: object) -> HttpResponse:
    status, detail = explain(error)
    response = api.create_response(request, {"detail": detail}, status=status)
    if isinstance(error, TryAgain):
        response["Retry-After"] = error.seconds
    return response


for kind in EXPECTED:
    api.add_exception_handler(kind, reply_with_cause)
