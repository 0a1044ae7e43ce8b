from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("zones", "0002_files_and_fragments"),
    ]

    operations = [
        migrations.AddField(
            model_name="zone",
            name="is_off",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
