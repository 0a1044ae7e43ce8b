"""The webapp's settings, with what only the worker may know."""

from datetime import timedelta

from webapp import settings as webapp
from webapp.settings import *  # noqa: F403

INSTALLED_APPS = [*webapp.INSTALLED_APPS, "signer"]
CHECKOUT = webapp.HERE.parent

ROOT_ALGORITHM = webapp.setting("ROOT_ALGORITHM", "p256")
PARENT_ALGORITHM = webapp.setting("PARENT_ALGORITHM", "p256")
SIGNATURE_LIFETIME = timedelta(days=int(webapp.setting("SIGNATURE_DAYS", "14")))

ALERT_SECONDS = int(webapp.setting("ALERT_SECONDS", "600"))

VAULT_KEY = webapp.setting("VAULT_KEY")
API_KEY = webapp.setting("API_KEY")
SECONDARY_KEY = webapp.setting("SECONDARY_KEY")
TRANSFER_KEY = webapp.setting("TRANSFER_KEY")
