from django.contrib.auth.views import LogoutView
from django.urls import path

from .api import api
from .drills import pages as drills
from .lookup import pages as lookup
from .maintainers.pages import log_in
from .probe import pages as probe
from .telemetry import pages as telemetry
from .telemetry.metrics import metrics
from .zones import pages as zones

urlpatterns = [
    path("", zones.front, name="front"),
    path("algorithms/<slug:name>", zones.algorithm, name="algorithm"),
    path("zones/<str:slug>", zones.zone, name="zone"),
    path("zones/<str:slug>/file", zones.zone_file, name="zone-file"),
    path("telemetry", telemetry.charts, name="telemetry"),
    path("live", telemetry.start_watching, name="start-watching"),
    path("live/<str:label>", telemetry.watch, name="live"),
    path("privacy", telemetry.privacy, name="privacy"),
    path("metrics", metrics, name="metrics"),
    path("lookup", lookup.form, name="lookup"),
    path("probe", probe.probe, name="probe"),
    path("reports/<str:run>", probe.report, name="report"),
    path("resolvers", probe.resolvers, name="resolvers"),
    path("drills", drills.drills, name="drills"),
    path("drills/<slug:drill_id>", drills.drill, name="drill"),
    path("drills/<slug:drill_id>/file", drills.zone_file, name="drill-file"),
    path("login", log_in, name="login"),
    path("logout", LogoutView.as_view(next_page="drills"), name="logout"),
    path("api/v1/", api.urls),
]
