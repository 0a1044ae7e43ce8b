from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("lookup", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="listedresolver",
            name="watch",
            field=models.BooleanField(default=False),
        ),
    ]
