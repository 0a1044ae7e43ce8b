"""The dashboards. Their queries read only webapp/telemetry/sql/findings.sql."""

from collections.abc import Iterable

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.dashboard import DashboardLinkType, Panel, VariableOption

from webapp.telemetry.choices import CHOICES

from .panels import bars, figures, listing, over_time

CHOSEN = "$__timeFrom(), $__timeTo(), ${source:sqlstring}, ${server:sqlstring}"
ALGORITHMS = f"(SELECT algorithm, (measures).* FROM findings.by_algorithm({CHOSEN})) AS counts"
TIMELINE = f"findings.timeline({CHOSEN}) ORDER BY time"


def _histogram(name: str, counted: str) -> str:
    return f"""SELECT label, sum(count) AS "{counted}" FROM findings.histogram('{name}', {CHOSEN})
        GROUP BY up_to, label ORDER BY up_to"""


ANSWERS: list[Builder[Panel]] = [
    figures(
        "Totals",
        "Fallbacks are inferred: the same question over TCP, from the same network, in 10 s.",
        f"""SELECT sum(queries) AS "Queries", sum(truncated) AS "Truncated",
            sum(tcp_fallbacks) AS "Came back over TCP (inferred)",
            sum(never_retried) AS "Never did (inferred)", sum(fragmented) AS "Fragmented"
        FROM {ALGORITHMS}""",
    ),
    over_time(
        "Queries",
        "In each minute, hour or day, by how far back the range starts.",
        f"""SELECT time, udp - truncated AS "UDP, whole", truncated AS "UDP, truncated",
            tcp AS "TCP" FROM {TIMELINE}""",
    ),
    bars(
        "Sizes against 1232, 1452 and the MTU",
        "At an MTU of 1500, a packet holds 1452 bytes over IPv6 and 1472 over IPv4.",
        f"""SELECT algorithm,
            coalesce(sum(count) FILTER (WHERE up_to <= 1232), 0) AS "up to 1232",
            coalesce(sum(count) FILTER (WHERE up_to = 1452), 0) AS "to 1452",
            coalesce(sum(count) FILTER (WHERE up_to = 1472), 0) AS "to an MTU of 1500",
            coalesce(sum(count) FILTER (WHERE up_to = 4096), 0) AS "to 4096",
            coalesce(sum(count) FILTER (WHERE up_to > 4096), 0) AS "larger"
        FROM findings.histogram('size', {CHOSEN}) GROUP BY 1 ORDER BY 1""",
        as_shares=True,
    ),
    bars(
        "Mean size of signed answers",
        "In bytes, whole.",
        f"""SELECT algorithm, signed_answer_bytes / signed_answers AS bytes FROM {ALGORITHMS}
        WHERE signed_answers > 0 ORDER BY 2 DESC""",
    ),
    bars(
        "Truncation and TCP fallback",
        "What became of each UDP query.",
        f"""SELECT algorithm, udp - truncated AS "sent whole",
            tcp_fallbacks AS "came back over TCP (inferred)",
            never_retried AS "never came back (inferred)",
            greatest(0, truncated - tcp_fallbacks - never_retried) AS "not known"
        FROM {ALGORITHMS} WHERE udp > 0 ORDER BY 1""",
        as_shares=True,
    ),
    bars(
        "Why answers were truncated",
        "The first cause that held.",
        f"""SELECT algorithm, cut_by_buffer AS "client's buffer", cut_by_limit AS "zone's limit",
            cut_as_unproved AS "no valid cookie", cut_by_budget AS "byte budget",
            cut_as_busy AS "server busy", cut_as_any AS "ANY"
        FROM {ALGORITHMS} WHERE truncated > 0 ORDER BY 1""",
    ),
    bars(
        "How soon TCP came (inferred)",
        "From the truncated reply to the same question over TCP.",
        _histogram("fallback_ms", "fallbacks"),
    ),
    bars(
        "Fragments, and their loss (inferred)",
        "Datagrams larger than the link's MTU. A repeat within 10 s suggests that they were lost.",
        f"""SELECT algorithm,
            greatest(0, fragmented - repeated_unchanged - repeated_smaller - repeated_over_tcp)
                AS "not asked again",
            repeated_unchanged AS "again, unchanged", repeated_smaller AS "again, smaller buffer",
            repeated_over_tcp AS "again, over TCP"
        FROM {ALGORITHMS} WHERE fragmented > 0 ORDER BY 1""",
    ),
]

RESOLVERS: list[Builder[Panel]] = [
    bars("Advertised buffers", "Of queries over UDP.", _histogram("buffer", "queries")),
    bars(
        "Cookies",
        "A valid server cookie proves the sender's address.",
        f"""SELECT algorithm, with_valid_cookie AS "valid cookie",
            queries - with_valid_cookie AS "none" FROM {ALGORITHMS} WHERE queries > 0 ORDER BY 1""",
        as_shares=True,
    ),
    listing(
        "Resolvers",
        "The busiest outside networks at the authoritative servers, with their running totals.",
        """SELECT network, last_seen AS "last seen", queries, largest_buffer AS "largest buffer",
            with_valid_cookie AS "valid cookies", truncated,
            tcp_fallbacks AS "came back (inferred)", never_retried AS "never did (inferred)",
            fragmented
        FROM (SELECT network, last_seen, largest_buffer, (measures).*
            FROM findings.resolvers($__timeFrom(), 100)) AS busiest
        ORDER BY queries DESC, network""",
    ),
]

HEALTH: list[Builder[Panel]] = [
    listing(
        "Edges",
        "An edge reports every five seconds. Its counts run from its start.",
        "SELECT * FROM findings.edges ORDER BY name",
    ).height(5),
    over_time(
        "SERVFAIL",
        "Our recursor gives it on purpose for the broken zones.",
        f'SELECT time, failed AS "SERVFAIL" FROM {TIMELINE}',
    ),
    listing(
        "Zones",
        "A zone is broken when it does not do what its case expects.",
        "SELECT * FROM findings.zone_health ORDER BY broken DESC, algorithm",
    ),
]


OF_THE_DRILL = "drill = findings.chosen_drill(${drill:sqlstring})"
PHASES = f"findings.drill_phases WHERE {OF_THE_DRILL} ORDER BY number"
SEEN = (
    "sum(secure) AS secure, sum(insecure) AS insecure, sum(bogus) AS bogus, sum(failed) AS failed"
)
DRILLS: list[Builder[Panel]] = [
    listing(
        "Drills",
        "Type an id above to choose one. By default the panels below show the latest.",
        """SELECT * FROM findings.drills WHERE started_at <= $__timeTo()
        AND coalesce(ended_at, now()) >= $__timeFrom() ORDER BY started_at DESC LIMIT 200""",
    ).height(7),
    bars(
        "Largest answer in each phase",
        "In bytes: an address, a denial or the keys.",
        f"""SELECT phase, least(size, 1232) AS "within 1232", greatest(size - 1232, 0) AS "beyond"
        FROM (SELECT *, greatest(answer_bytes, denial_bytes, keys_bytes) AS size FROM {PHASES})
        AS sized ORDER BY number""",
    ),
    bars(
        "TCP share in each phase",
        "Of the answers that resolvers fetched from the zone's server.",
        f'SELECT phase, over_udp AS "UDP", over_tcp AS "TCP" FROM {PHASES}',
        as_shares=True,
    ),
    bars(
        "Witnesses",
        "Insecure is right for a resolver that lacks the algorithm. Bogus never is.",
        f"""SELECT witness, {SEEN} FROM findings.drill_sightings WHERE {OF_THE_DRILL}
        GROUP BY 1 ORDER BY 1""",
    ),
    bars(
        "What they saw in each phase",
        "All witnesses together.",
        f"""SELECT phase, {SEEN} FROM findings.drill_sightings
        JOIN findings.drill_phases USING (drill, number) WHERE {OF_THE_DRILL}
        GROUP BY number, phase ORDER BY number""",
    ),
]


def files() -> dict[str, str]:
    boards = {"answers": ANSWERS, "resolvers": RESOLVERS, "health": HEALTH, "drills": DRILLS}
    encoder = JSONEncoder(sort_keys=True, indent=2)
    return {
        f"{name}.json": encoder.encode(_board(name, panels).build()) + "\n"
        for name, panels in boards.items()
    }


def _board(name: str, panels: Iterable[Builder[Panel]]) -> dashboard.Dashboard:
    board = (
        dashboard.Dashboard(f"pqdns {name}")
        .uid(f"pqdns-{name}")
        .tags(["pqdns"])
        .link(dashboard.DashboardLink("pqdns").type(DashboardLinkType.DASHBOARDS).tags(["pqdns"]))
        .readonly()
        .timezone("utc")
        .time("now-1h", "now")
        .refresh("1m")
    )
    if name == "drills":
        latest = VariableOption(selected=True, text="", value="")
        board.with_variable(dashboard.TextBoxVariable("drill").label("Drill").current(latest))
    else:
        board.with_variable(_choice("source")).with_variable(_choice("server"))
    for panel in panels:
        board.with_panel(panel)
    return board


def _choice(name: str) -> dashboard.CustomVariable:
    label, options = CHOICES[name]
    value, text = next(iter(options.items()))
    listed = ",".join(f"{text} : {value}" for value, text in options.items())
    first = VariableOption(selected=True, text=text, value=value)
    return dashboard.CustomVariable(name).label(label).values(listed).current(first)
