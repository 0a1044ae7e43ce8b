from django.db import models


class StoredKey(models.Model):
    """Kept for good, even when its zone leaves the catalogue. The webapp's role cannot read it."""

    zone = models.CharField(max_length=255)
    algorithm = models.CharField(max_length=64)
    tag = models.IntegerField()
    ksk = models.BooleanField()
    dnskey = models.TextField()
    ds = models.TextField()
    sealed_private_key = models.BinaryField()

    class Meta:
        ordering = ("id",)
        constraints = (models.UniqueConstraint(fields=("zone", "tag"), name="one_key_for_a_tag"),)


class StandingZones(models.Model):
    """The last signing of the zones that all probes share. There is one row at most."""

    fingerprint = models.CharField(max_length=64)
    signed_at = models.DateTimeField()
