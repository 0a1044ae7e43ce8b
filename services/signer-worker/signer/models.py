from django.db import models
from django.utils import timezone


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
        return self.ds.partition(" DS ")[2]


class StandingZones(models.Model):
    """The last signing of the zones that all probes share. There is one row at most."""

    fingerprint = models.CharField(max_length=64)
    signed_at = models.DateTimeField()
