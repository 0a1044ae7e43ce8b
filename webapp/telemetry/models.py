"""Written only by the edges, through sql/edge.sql, and read through sql/findings.sql."""

from django.db import models


class Tally(models.Model):
    """One measure in one period. Each exchange counts in a minute, an hour and a day."""

    pk = models.CompositePrimaryKey(
        "grain", "source", "measure", "start", "server", "algorithm", "bucket"
    )
    grain = models.TextField()
    source = models.TextField()
    measure = models.TextField()
    start = models.DateTimeField()
    server = models.TextField()
    algorithm = models.TextField()
    # For a histogram, the upper edge.
    bucket = models.IntegerField()
    count = models.BigIntegerField()


class ZoneTotal(models.Model):
    pk = models.CompositePrimaryKey("zone", "source", "server", "measure")
    zone = models.TextField()
    source = models.TextField()
    server = models.TextField()
    measure = models.TextField()
    algorithm = models.TextField()
    count = models.BigIntegerField()


class Network(models.Model):
    """Running totals for a /24 or /48 that asks the authoritative servers."""

    network = models.TextField(primary_key=True)
    last_seen = models.DateTimeField()
    buffer = models.IntegerField(null=True)
    queries = models.BigIntegerField(db_index=True)
    counts = models.JSONField()


class Exchange(models.Model):
    """A raw row. `weight` is how many exchanges it stands for."""

    at = models.DateTimeField(db_index=True)
    server = models.TextField()
    source = models.TextField()
    network = models.TextField()
    zone = models.TextField()
    algorithm = models.TextField()
    # Only for a name that holds a label of the live view.
    label = models.TextField(null=True)
    name = models.TextField(null=True)
    type = models.TextField(null=True)
    transport = models.TextField()
    buffer = models.IntegerField(null=True)
    dnssec_ok = models.BooleanField()
    cookie = models.TextField()
    rcode = models.TextField()
    query_bytes = models.IntegerField()
    full_bytes = models.IntegerField(null=True)
    sent_bytes = models.IntegerField()
    cut = models.TextField(null=True)
    exceeded_mtu = models.IntegerField(null=True)
    inferred = models.TextField(null=True)
    after_ms = models.FloatField(null=True)
    weight = models.FloatField()

    class Meta:
        indexes = (
            models.Index(
                fields=("label", "at"), condition=models.Q(label__isnull=False), name="watched"
            ),
        )


class Edge(models.Model):
    """The last that was heard from an edge."""

    name = models.TextField(primary_key=True)
    run = models.BigIntegerField()
    last_report = models.BigIntegerField()
    seen_at = models.DateTimeField()
    health = models.JSONField()
