"""Runs the dashboards' queries as Grafana would, under its role."""

import json
from datetime import UTC, datetime, timedelta

from psycopg.rows import dict_row

from testbed.paths import CHECKOUT


def panel_rows(bed, age=timedelta(days=1), drill=None):
    """Those of the drills' dashboard if a drill is named, and else those of all the others."""
    now, found = datetime.now(UTC), {}
    with bed.database("grafana") as database:
        for path in (CHECKOUT / "dashboards/json").glob("*.json"):
            if (path.stem == "drills") != (drill is not None):
                continue
            board = json.loads(path.read_text())
            filled = {
                f"${{{variable['name']}:sqlstring}}": variable["current"]["value"]
                for variable in board["templating"]["list"]
            }
            filled |= {"$__timeFrom()": (now - age).isoformat(), "$__timeTo()": now.isoformat()}
            filled["${drill:sqlstring}"] = drill
            for panel in board["panels"]:
                (sql,) = (target["rawSql"] for target in panel["targets"])
                for macro, value in filled.items():
                    sql = sql.replace(macro, f"'{value}'")
                found[panel["title"]] = (
                    database.cursor(row_factory=dict_row).execute(sql).fetchall()
                )
    return found


def assert_panels_show(bed, totals):
    """`totals` are those of all outside traffic."""
    panels = panel_rows(bed)

    def sums(title, *columns):
        rows = panels.pop(title)
        return [sum(row[column] for row in rows) for column in columns]

    def of(*measures):
        return [totals[measure] for measure in measures]

    whole = totals["udp"] - totals["truncated"]
    assert list(panels.pop("Totals")[0].values()) == of(
        "queries", "truncated", "tcp_fallbacks", "never_retried", "fragmented"
    )
    assert sums("Queries", "UDP, whole", "UDP, truncated", "TCP") == [
        whole,
        *of("truncated", "tcp"),
    ]
    assert sums(
        "Truncation and TCP fallback",
        "sent whole",
        "came back over TCP (inferred)",
        "never came back (inferred)",
    ) == [whole, *of("tcp_fallbacks", "never_retried")]
    assert sums(
        "Why answers were truncated",
        *(
            "client's buffer",
            "zone's limit",
            "no valid cookie",
            "byte budget",
            "server busy",
            "ANY",
        ),
    ) == of(
        "cut_by_buffer",
        "cut_by_limit",
        "cut_as_unproved",
        "cut_by_budget",
        "cut_as_busy",
        "cut_as_any",
    )
    assert sums("How soon TCP came (inferred)", "fallbacks") == of("tcp_fallbacks")
    kept, *again = sums(
        "Fragments, and their loss (inferred)",
        *("not asked again", "again, unchanged", "again, smaller buffer", "again, over TCP"),
    )
    assert again == of("repeated_unchanged", "repeated_smaller", "repeated_over_tcp")
    assert kept + sum(again) == totals["fragmented"]
    assert sums("Advertised buffers", "queries") == of("udp")
    valid, other = sums("Cookies", "valid cookie", "none")
    assert [valid, valid + other] == of("with_valid_cookie", "queries")
    assert sums("SERVFAIL", "SERVFAIL") == of("failed")

    sizes = {
        row.pop("algorithm"): row for row in panels.pop("Sizes against 1232, 1452 and the MTU")
    }
    assert sum(sum(row.values()) for row in sizes.values()) == totals["signed_answers"]
    assert sizes["mldsa44"]["to 4096"] > 0 < sizes["p256"]["up to 1232"]
    means = {row["algorithm"]: row["bytes"] for row in panels.pop("Mean size of signed answers")}
    assert means["p256"] < 1232 < means["mldsa44"]
    assert [edge["reporting"] for edge in panels.pop("Edges") if edge["name"] == "local"] == [True]
    assert sums("Zones", "zones", "broken") == [len(bed.api("zones")) - 1, 0]
    resolvers = panels.pop("Resolvers")
    assert not panels, "a panel is not checked"
    return resolvers
