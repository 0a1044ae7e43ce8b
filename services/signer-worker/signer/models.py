from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from pqdns.keys import data_of_ds


class StoredKey(models.Model):
    """Kept for good, even when its zone leaves the catalogue; only a drill's own keys go with their
    zone. The webapp's role cannot read it."""

    zone = models.CharField(max_length=255)
    algorithm = models.CharField(max_length=64)
    tag = models.IntegerField()
    ksk = models.BooleanField()
    dnskey = models.TextField()
    ds = models.TextField()
    sealed_private_key = models.BinaryField()
    made_at = models.DateTimeField(default=timezone.now)
    # What a rollover calls it.
    label = models.CharField(max_length=100, default="")
    # False until a rollover has brought it in, and after one has taken it out.
    is_current = models.BooleanField(default=True)

    class Meta:
        ordering = ("id",)
        constraints = (models.UniqueConstraint(fields=("zone", "tag"), name="one_key_for_a_tag"),)

    @property
    def ds_data(self) -> str:
        return data_of_ds(self.ds)


class StandingZones(models.Model):
    """The last signing of the zones that all probes share. There is one row at most."""

    fingerprint = models.CharField(max_length=64)
    signed_at = models.DateTimeField()


class AlertRoute(models.Model):
    """A webhook or, with a recipient, a mail server. The URL may hold a secret."""

    url = models.TextField()
    recipient = models.TextField(default="")
    sender = models.TextField(default="")

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        host = urlsplit(self.url).hostname
        return f"{self.recipient}, through {host}" if self.recipient else f"a webhook at {host}"
