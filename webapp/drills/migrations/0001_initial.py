import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import webapp.drills.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.CharField(max_length=150)),
                ("action", models.CharField(max_length=32)),
                ("drill", models.CharField(db_index=True, max_length=16)),
            ],
            options={
                "ordering": ("-id",),
            },
        ),
        migrations.CreateModel(
            name="Drill",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=webapp.drills.models.new_drill_id,
                        max_length=16,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("zone", models.CharField(db_index=True, max_length=255)),
                ("kind", models.CharField(max_length=16)),
                ("method", models.CharField(max_length=32)),
                ("from_algorithm", models.CharField(max_length=64)),
                ("to_algorithm", models.CharField(max_length=64)),
                ("ttl", models.IntegerField()),
                ("mistake", models.CharField(max_length=32, null=True)),
                (
                    "started_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                ("stored_roll", models.JSONField()),
                ("state", models.CharField(db_index=True, max_length=16)),
                ("next_turn_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("problem", models.TextField(default="")),
                ("tags", models.JSONField(default=dict)),
            ],
            options={
                "get_latest_by": "started_at",
            },
        ),
        migrations.CreateModel(
            name="RolledZone",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255, unique=True)),
                ("is_ordinary", models.BooleanField(default=False)),
                ("ttl", models.IntegerField()),
                ("about", models.TextField(default="")),
                ("stored_content", models.JSONField(null=True)),
                ("parent_ds", models.JSONField(default=list)),
                ("tags", models.JSONField(default=dict)),
                ("serial", models.BigIntegerField(default=0)),
                ("signed_at", models.DateTimeField(null=True)),
                ("file", models.BinaryField(default=b"")),
            ],
        ),
        migrations.CreateModel(
            name="Phase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("position", models.IntegerField()),
                ("name", models.CharField(max_length=32)),
                ("title", models.TextField()),
                ("began_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("served_at", models.DateTimeField(null=True)),
                ("answer_bytes", models.IntegerField(null=True)),
                ("denial_bytes", models.IntegerField(null=True)),
                ("keys_bytes", models.IntegerField(null=True)),
                ("counted", models.JSONField()),
                ("udp", models.BigIntegerField(default=0)),
                ("tcp", models.BigIntegerField(default=0)),
                ("truncated", models.BigIntegerField(default=0)),
                (
                    "drill",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="phases",
                        to="drills.drill",
                    ),
                ),
            ],
            options={
                "ordering": ("number",),
                "get_latest_by": "number",
            },
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "phase",
                        "witness",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("witness", models.CharField(max_length=64)),
                ("secure", models.IntegerField()),
                ("insecure", models.IntegerField()),
                ("bogus", models.IntegerField()),
                ("failed", models.IntegerField()),
                ("first_bogus_at", models.DateTimeField(null=True)),
                ("last_bogus_at", models.DateTimeField(null=True)),
                ("last_seen_at", models.DateTimeField()),
                (
                    "phase",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="drills.phase",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="phase",
            constraint=models.UniqueConstraint(fields=("drill", "number"), name="one_phase_a_move"),
        ),
    ]
