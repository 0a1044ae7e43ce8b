"""What the drills' tests share."""

import itertools
import json
import time
from datetime import datetime

from .harness import ask, eventually, security

OURS = {"pqdns", "pqdns strict"}
WITNESSES = OURS | {"Unbound", "BIND", "Knot Resolver", "PowerDNS Recursor"}


def start(bed, kind, source=None, to=None, **more):
    wishes = {"kind": kind, "from": source, "to": to} | more
    return bed.api("drills", method="POST", body=wishes, token=bed.token, status=201)["id"]


def order(bed, drill, action):
    return bed.api(f"drills/{drill}/{action}", method="POST", token=bed.token)


def when(bed, drill, condition, seconds=200):
    def check():
        report = bed.api(f"drills/{drill}")
        return condition(report) and report

    return eventually(check, seconds)


def ended(bed, drill, seconds=200):
    return when(bed, drill, lambda report: report["ended_at"], seconds)


def seconds(earlier, later):
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()


def names(report):
    return [phase["name"] for phase in report["phases"]]


def seen_by(report):
    return {witness["name"]: witness for witness in report["witnesses"]}


def assert_no_wait_was_skipped(report):
    for phase, following in itertools.pairwise(report["phases"]):
        assert seconds(phase["served_at"], following["began_at"]) >= report["ttl"], report["url"]


def assert_nobody_broke(report, knowing=OURS):
    """`knowing` are the witnesses that know both algorithms."""
    assert seen_by(report).keys() >= WITNESSES
    for name, witness in seen_by(report).items():
        assert not witness["bogus"], (report["title"], witness)
        assert name not in knowing or not witness["insecure"], (report["title"], witness)
        assert witness["secure"] + witness["insecure"]


def reached(bed, drill, phase):
    return when(bed, drill, lambda now: now["phase"] == phase and now["phases"][-1]["served_at"])


def hurry(bed, drill, until=lambda report: report["ended_at"]):
    """Ends each wait of a standing roll, whose TTLs are minutes. Caches must then let go too."""
    deadline = time.monotonic() + 300
    with bed.database() as database:
        while not until(report := bed.api(f"drills/{drill}")):
            assert time.monotonic() < deadline, report["summary"]
            if report["next"]["until"]:
                bed.flush(report["zone"])
                answer = ask(bed.resolver, f"www.{report['zone']}", "A", port=bed.resolver_port)
                assert security(answer) == "secure"
                database.execute(
                    "UPDATE drills_drill SET stored_roll = stored_roll || %s, next_turn_at = now() "
                    "WHERE id = %s AND stored_roll->>'ds_seen_at' IS NOT NULL",
                    [json.dumps({"zone_seen_at": 1, "ds_seen_at": 1}), drill],
                )
            else:
                poke = "UPDATE drills_drill SET next_turn_at = now() WHERE id = %s"
                database.execute(poke, [drill])
            time.sleep(0.5)
    return report
