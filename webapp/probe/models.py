import secrets
from typing import Self

from django.db import models
from django.utils import timezone
from ninja.errors import HttpError


class PooledKit(models.Model):
    """The zones for one run. The worker makes and removes them; the webapp only claims them."""

    secret = models.CharField(max_length=16, unique=True)
    made_at = models.DateTimeField()
    usable_until = models.DateTimeField()
    is_served = models.BooleanField(default=False)
    claimed_at = models.DateTimeField(null=True)

    @classmethod
    def ready(cls) -> models.QuerySet[Self]:
        return cls.objects.filter(is_served=True, claimed_at=None, usable_until__gt=timezone.now())


def new_run_id() -> str:
    return secrets.token_hex(16)


class Run(models.Model):
    """A probe under way or, once it has a report, for good. Its id is the only key to it."""

    id = models.CharField(primary_key=True, max_length=32, default=new_run_id)
    secret = models.CharField(max_length=16)
    client = models.CharField(max_length=16)
    algorithms = models.JSONField()
    counted = models.BooleanField()
    started_at = models.DateTimeField(default=timezone.now)
    attempts = models.JSONField(default=dict)
    # JSON as text, since jsonb would reorder it.
    report = models.TextField(null=True)

    class Meta:
        indexes = (
            models.Index(fields=("started_at",), condition=models.Q(report=None), name="under_way"),
        )

    @classmethod
    def named(cls, typed: str, *, for_update: bool = False) -> Self:
        runs = cls.objects.select_for_update() if for_update else cls.objects.all()
        if not typed.isalnum() or not (run := runs.filter(id=typed.lower()).first()):
            raise HttpError(404, "there is no such run; check that the link is whole")
        return run


class VerdictCount(models.Model):
    pk = models.CompositePrimaryKey("algorithm", "verdict")
    algorithm = models.TextField()
    verdict = models.TextField()
    count = models.BigIntegerField(default=0)


class Checkup(models.Model):
    """One scheduled probe of a watched resolver."""

    server = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now)
    run = models.OneToOneField(Run, on_delete=models.CASCADE)
    # Pairs of algorithm and verdict, since jsonb would reorder an object.
    verdicts = models.JSONField()
