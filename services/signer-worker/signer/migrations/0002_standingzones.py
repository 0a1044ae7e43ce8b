from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("signer", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="StandingZones",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.CharField(max_length=64)),
                ("signed_at", models.DateTimeField()),
            ],
        ),
    ]
