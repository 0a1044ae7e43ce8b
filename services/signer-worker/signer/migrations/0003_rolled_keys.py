import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("signer", "0002_standingzones"),
    ]

    operations = [
        migrations.AddField(
            model_name="storedkey",
            name="is_current",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="storedkey",
            name="label",
            field=models.CharField(default="", max_length=100),
        ),
        migrations.AddField(
            model_name="storedkey",
            name="made_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
    ]
