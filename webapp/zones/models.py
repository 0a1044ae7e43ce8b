from datetime import timedelta
from typing import ClassVar, Literal, Self

from django.conf import settings
from django.db import models
from django.utils import timezone
from ninja.errors import HttpError

from pqdns.names import ascii_name

Health = Literal["healthy", "broken", "unknown"]
MISSED_CHECKS_ALLOWED = 3
# A browser would take a dot in a path for the folder itself.
ROOT_SLUG = "root"


class SwitchedOn(models.Manager["Zone"]):
    def get_queryset(self) -> models.QuerySet["Zone"]:
        return super().get_queryset().filter(is_off=False)


class Zone(models.Model):
    """A zone, its last publication and its last check. Only the worker writes it."""

    name = models.CharField(max_length=255, unique=True)
    position = models.IntegerField()
    server = models.CharField(max_length=16)
    algorithm = models.CharField(max_length=64, null=True)
    number = models.IntegerField(null=True)
    case = models.CharField(max_length=64)
    about = models.TextField()
    expect = models.CharField(max_length=16)
    expect_without_algorithm = models.CharField(max_length=16)
    fragments = models.BooleanField(default=False)
    is_off = models.BooleanField(default=False, db_default=False)

    ds = models.JSONField(default=list)
    serial = models.BigIntegerField(null=True)
    # Of everything that the published zone was made from, but the time.
    fingerprint = models.CharField(max_length=64, default="")
    published_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    publication_problem = models.TextField(default="")

    checked_at = models.DateTimeField(null=True)
    check_problem = models.TextField(default="")
    answer_bytes = models.JSONField(default=dict)

    objects: ClassVar = SwitchedOn()
    all: ClassVar = models.Manager["Zone"]()

    class Meta:
        ordering = ("position",)

    @classmethod
    def named(cls, typed: str) -> Self:
        name = "." if typed == ROOT_SLUG else ascii_name(typed)
        if "\0" in name or not (zone := cls.all.filter(name=name).first()):
            raise HttpError(404, f"there is no zone {typed[:255]!r}")
        if zone.is_off:
            raise HttpError(404, f"the maintainers have switched {zone.name} off")
        return zone

    @property
    def slug(self) -> str:
        return self.name.rstrip(".") or ROOT_SLUG

    @property
    def problem(self) -> str:
        return " ".join(filter(None, (self.check_problem, self.publication_problem)))

    @property
    def health(self) -> Health:
        """An old result says nothing of now: the worker itself may have stopped."""
        allowed_age = timedelta(seconds=MISSED_CHECKS_ALLOWED * settings.CHECK_SECONDS)
        if not self.checked_at or timezone.now() - self.checked_at > allowed_age:
            return "unknown"
        return "broken" if self.problem else "healthy"

    @property
    def is_test_zone(self) -> bool:
        return self.server == "children"


class ZoneFile(models.Model):
    """The zone as last published. Apart from `Zone`, which is read far more often."""

    zone = models.OneToOneField(Zone, primary_key=True, on_delete=models.CASCADE)
    content = models.BinaryField()
