"""Settings, from the environment. Secrets have no default."""

import os
from pathlib import Path

HERE = Path(__file__).resolve().parent


def setting(name: str, default: str = "") -> str:
    return os.environ.get(f"PQDNS_{name}", default)


ZONE_DATA = HERE.parent / "zones"
DOMAIN = setting("DOMAIN", "pq.example.")
URL = setting("URL")
# See hosts.py.
HOSTS = setting("HOSTS")
# The address that this service's DNS queries come from.
SOURCE = setting("SOURCE")
# The one address whose X-Forwarded-For is believed.
PROXY = setting("PROXY")
HAS_GRAFANA = setting("GRAFANA") == "1"
WATCH_HOURS = int(setting("WATCH_HOURS", "24"))
CHECK_SECONDS = int(setting("CHECK_SECONDS", "120"))
LOOKUPS_PER_MINUTE = int(setting("LOOKUPS_PER_MINUTE", "1200"))
PROBES_PER_HOUR = int(setting("PROBES_PER_HOUR", "120"))
PROBE_POOL = int(setting("PROBE_POOL", "60"))
BEACON_PORT = setting("BEACON_PORT")
RUNS_KEY = setting("RUNS_KEY")
BROKER_URL = setting("REDIS_URL")

SECRET_KEY = setting("SECRET_KEY")
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
if PROXY:
    # Prometheus and the health check come by the container's name and address.
    ALLOWED_HOSTS = [DOMAIN.rstrip("."), "web", setting("LISTEN").rpartition(":")[0]]
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_REDIRECT_EXEMPT = ["^metrics$", "^api/v1/probes/pool$"]
    SECURE_HSTS_SECONDS = 365 * 86_400
ROOT_URLCONF = "webapp.urls"
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "webapp.zones",
    "webapp.lookup",
    "webapp.maintainers",
    "webapp.edge",
    "webapp.telemetry",
    "webapp.probe",
    "webapp.drills",
    "webapp.operations",
]
MIDDLEWARE = [
    "webapp.middleware.true_client",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "webapp.middleware.content_security_policy",
    "webapp.middleware.api_errors_as_json",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
SESSION_COOKIE_AGE = 12 * 3600
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = URL.startswith("https:")
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [HERE / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": ["webapp.hosts.for_pages"]},
    }
]
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": "pqdns",
        "HOST": setting("DB_HOST"),
        "PORT": setting("DB_PORT"),
        "USER": setting("DB_USER"),
        "PASSWORD": setting("DB_PASSWORD"),
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {"connect_timeout": 5},
    }
}
# It holds the rate limits' counts. The default of 300 would let clients push each other's out.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
STATIC_URL = "/static/"
STATICFILES_DIRS = [HERE / "static"]
WHITENOISE_USE_FINDERS = True
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"errors": {"class": "logging.StreamHandler", "level": "ERROR"}},
    "loggers": {"django": {"handlers": ["errors"]}},
}
