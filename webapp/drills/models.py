import secrets
from collections.abc import Mapping
from typing import Self

from django.conf import settings
from django.db import connection, models
from django.utils import timezone
from ninja.errors import HttpError
from pydantic import TypeAdapter

from pqdns.drills.choices import OUTCOMES, UNDER_WAY
from pqdns.drills.engine import Roll
from pqdns.drills.stages import Content

from ..telemetry.findings import query

# The form of a stored roll. A change to `Roll` that old rows do not fit needs a migration.
ROLL, CONTENT = TypeAdapter(Roll), TypeAdapter(Content)


class RolledZone(models.Model):
    """A zone whose keys a drill decides: its own or, for the while, an ordinary one."""

    name = models.CharField(max_length=255, unique=True)
    is_ordinary = models.BooleanField(default=False)
    ttl = models.IntegerField()
    about = models.TextField(default="")

    # The worker writes the rest.
    stored_content = models.JSONField(null=True)
    # The data of the DS records that the parent has taken from the CDS records.
    parent_ds = models.JSONField(default=list)
    tags = models.JSONField(default=dict)
    serial = models.BigIntegerField(default=0)
    signed_at = models.DateTimeField(null=True)
    file = models.BinaryField(default=b"")

    @property
    def content(self) -> Content:
        return CONTENT.validate_python(self.stored_content)

    @content.setter
    def content(self, content: Content) -> None:
        self.stored_content = CONTENT.dump_python(content, mode="json")

    @property
    def is_under_the_domain(self) -> bool:
        return self.name.partition(".")[2] == settings.DOMAIN

    @property
    def is_standing(self) -> bool:
        """It is part of the service, and not one drill's."""
        return self.is_ordinary or self.is_under_the_domain


def new_drill_id() -> str:
    return secrets.token_hex(4)


class Drill(models.Model):
    """It outlives its zone, as the report."""

    id = models.CharField(primary_key=True, max_length=16, default=new_drill_id)
    zone = models.CharField(max_length=255, db_index=True)
    kind = models.CharField(max_length=16)
    method = models.CharField(max_length=32)
    from_algorithm = models.CharField(max_length=64)
    to_algorithm = models.CharField(max_length=64)
    ttl = models.IntegerField()
    mistake = models.CharField(max_length=32, null=True)
    started_at = models.DateTimeField(default=timezone.now, db_index=True)

    stored_roll = models.JSONField()
    # The roll's status again, to search by.
    state = models.CharField(max_length=16, db_index=True)
    next_turn_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    problem = models.TextField(default="")
    tags = models.JSONField(default=dict)

    class Meta:
        get_latest_by = "started_at"

    @classmethod
    def named(cls, typed: str, *, for_update: bool = False) -> Self:
        drills = cls.objects.select_for_update() if for_update else cls.objects.all()
        if not typed.isalnum() or not (drill := drills.filter(id=typed.lower()).first()):
            raise HttpError(404, f"there is no drill {typed[:40]!r}")
        return drill

    @property
    def roll(self) -> Roll:
        return ROLL.validate_python(self.stored_roll)

    @property
    def phase(self) -> "Phase":
        return self.phases.latest()

    def keep(self, roll: Roll) -> None:
        """The caller holds the row. Each move begins a phase."""
        self.stored_roll, self.state = ROLL.dump_python(roll, mode="json"), roll.status
        self.ended_at = None if roll.status in UNDER_WAY else timezone.now()
        zone = RolledZone.objects.filter(name=self.zone)
        self.tags = zone.values_list("tags", flat=True).first() or self.tags
        self.save()
        if not self.phases.filter(number=roll.moves).exists():
            self.phases.create(
                number=roll.moves,
                position=roll.position,
                name=roll.stage.name,
                title=roll.title_of(roll.position),
                counted=self._traffic(),
            )

    def count_traffic(self) -> None:
        phase, now = self.phase, self._traffic()
        since = {name: count - phase.counted[name] for name, count in now.items()}
        self.phases.filter(pk=phase.pk).update(**since)

    def _traffic(self) -> dict[str, int]:
        """Running totals of resolvers' queries to the zone's server. The worker's are left out."""
        _, rows = query(
            "SELECT measure, sum(count)::bigint AS count FROM findings.zone_totals "
            "WHERE zone = %(zone)s AND server = 'children' AND source <> 'check' GROUP BY measure",
            {"zone": self.zone},
        )
        totals = {row["measure"]: row["count"] for row in rows}
        return {name: totals.get(name, 0) for name in ("udp", "tcp", "truncated")}

    def add_sighting(self, witness: str, seen: Mapping[str, int]) -> None:
        """To the phase that it is now, since a new stage may have shaped these answers already."""
        with connection.cursor() as cursor:
            cursor.execute(
                ADD_SIGHTING,
                {"drill": self.id, "witness": witness}
                | {name: seen.get(name, 0) for name in OUTCOMES},
            )


class Phase(models.Model):
    """One stay at a stage."""

    drill = models.ForeignKey(Drill, related_name="phases", on_delete=models.CASCADE)
    number = models.IntegerField()
    position = models.IntegerField()
    name = models.CharField(max_length=32)
    title = models.TextField()
    began_at = models.DateTimeField(default=timezone.now)
    served_at = models.DateTimeField(null=True)
    answer_bytes = models.IntegerField(null=True)
    denial_bytes = models.IntegerField(null=True)
    keys_bytes = models.IntegerField(null=True)
    # The zone's running totals when the phase began, and what it has added to them.
    counted = models.JSONField()
    udp = models.BigIntegerField(default=0)
    tcp = models.BigIntegerField(default=0)
    truncated = models.BigIntegerField(default=0)

    class Meta:
        ordering = ("number",)
        get_latest_by = "number"
        constraints = (
            models.UniqueConstraint(fields=("drill", "number"), name="one_phase_a_move"),
        )


class Sighting(models.Model):
    """What one witness saw in one phase."""

    pk = models.CompositePrimaryKey("phase", "witness")
    phase = models.ForeignKey(Phase, related_name="sightings", on_delete=models.CASCADE)
    witness = models.CharField(max_length=64)
    secure = models.IntegerField()
    insecure = models.IntegerField()
    bogus = models.IntegerField()
    failed = models.IntegerField()
    first_bogus_at = models.DateTimeField(null=True)
    last_bogus_at = models.DateTimeField(null=True)
    last_seen_at = models.DateTimeField()


ADD_SIGHTING = """
    INSERT INTO drills_sighting AS old (
        phase_id, witness, secure, insecure, bogus, failed,
        first_bogus_at, last_bogus_at, last_seen_at
    )
    SELECT phase.id, %(witness)s, %(secure)s, %(insecure)s, %(bogus)s, %(failed)s, bad, bad, now()
    FROM drills_phase AS phase JOIN drills_drill AS drill ON drill.id = drill_id,
        (SELECT CASE WHEN %(bogus)s > 0 THEN now() END) AS moment(bad)
    WHERE drill_id = %(drill)s AND ended_at IS NULL ORDER BY number DESC LIMIT 1
    ON CONFLICT (phase_id, witness) DO UPDATE SET
        secure = old.secure + excluded.secure,
        insecure = old.insecure + excluded.insecure,
        bogus = old.bogus + excluded.bogus,
        failed = old.failed + excluded.failed,
        first_bogus_at = least(old.first_bogus_at, excluded.first_bogus_at),
        last_bogus_at = greatest(old.last_bogus_at, excluded.last_bogus_at),
        last_seen_at = now()
"""


class AuditEntry(models.Model):
    """The webapp's role can add to it, and never change it."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=150)
    action = models.CharField(max_length=32)
    drill = models.CharField(max_length=16, db_index=True)

    class Meta:
        ordering = ("-id",)
