import django.utils.timezone
from django.db import migrations, models

import webapp.probe.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="PooledKit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("secret", models.CharField(max_length=16, unique=True)),
                ("made_at", models.DateTimeField()),
                ("usable_until", models.DateTimeField()),
                ("is_served", models.BooleanField(default=False)),
                ("claimed_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="VerdictCount",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "algorithm",
                        "verdict",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("algorithm", models.TextField()),
                ("verdict", models.TextField()),
                ("count", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=webapp.probe.models.new_run_id,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("secret", models.CharField(max_length=16)),
                ("client", models.CharField(max_length=16)),
                ("algorithms", models.JSONField()),
                ("counted", models.BooleanField()),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.JSONField(default=dict)),
                ("report", models.TextField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("report", None)),
                        fields=["started_at"],
                        name="under_way",
                    )
                ],
            },
        ),
    ]
