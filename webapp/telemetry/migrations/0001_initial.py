from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Edge",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("run", models.BigIntegerField()),
                ("last_report", models.BigIntegerField()),
                ("seen_at", models.DateTimeField()),
                ("health", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Network",
            fields=[
                ("network", models.TextField(primary_key=True, serialize=False)),
                ("last_seen", models.DateTimeField()),
                ("buffer", models.IntegerField(null=True)),
                ("queries", models.BigIntegerField(db_index=True)),
                ("counts", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "grain",
                        "source",
                        "measure",
                        "start",
                        "server",
                        "algorithm",
                        "bucket",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("grain", models.TextField()),
                ("source", models.TextField()),
                ("measure", models.TextField()),
                ("start", models.DateTimeField()),
                ("server", models.TextField()),
                ("algorithm", models.TextField()),
                ("bucket", models.IntegerField()),
                ("count", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="ZoneTotal",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "zone",
                        "source",
                        "server",
                        "measure",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("zone", models.TextField()),
                ("source", models.TextField()),
                ("server", models.TextField()),
                ("measure", models.TextField()),
                ("algorithm", models.TextField()),
                ("count", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Exchange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True)),
                ("server", models.TextField()),
                ("source", models.TextField()),
                ("network", models.TextField()),
                ("zone", models.TextField()),
                ("algorithm", models.TextField()),
                ("label", models.TextField(null=True)),
                ("name", models.TextField(null=True)),
                ("type", models.TextField(null=True)),
                ("transport", models.TextField()),
                ("buffer", models.IntegerField(null=True)),
                ("dnssec_ok", models.BooleanField()),
                ("cookie", models.TextField()),
                ("rcode", models.TextField()),
                ("query_bytes", models.IntegerField()),
                ("full_bytes", models.IntegerField(null=True)),
                ("sent_bytes", models.IntegerField()),
                ("cut", models.TextField(null=True)),
                ("exceeded_mtu", models.IntegerField(null=True)),
                ("inferred", models.TextField(null=True)),
                ("after_ms", models.FloatField(null=True)),
                ("weight", models.FloatField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("label__isnull", False)),
                        fields=["label", "at"],
                        name="watched",
                    )
                ],
            },
        ),
    ]
