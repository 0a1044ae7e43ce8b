from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("signer", "0003_rolled_keys"),
    ]

    operations = [
        migrations.CreateModel(
            name="AlertRoute",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.TextField()),
                ("recipient", models.TextField(default="")),
                ("sender", models.TextField(default="")),
            ],
            options={
                "ordering": ("id",),
            },
        ),
    ]
