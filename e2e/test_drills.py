"""Every kind of drill and every mistake, more than twenty at once, under real resolvers' eyes."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import dns.dnssec
import pytest
from playwright.sync_api import expect

from pqdns.drills.choices import MISTAKES
from pqdns.drills.witness import look
from pqdns.servers import Server

from . import drilling
from .drilling import OURS, WITNESSES, ended, names, order, seconds, seen_by, start, when
from .harness import ask, eventually, security
from .panels import panel_rows

CLASSICAL = {
    "zsk": {"kind": "zsk", "source": "p256"},
    "ksk": {"kind": "ksk", "source": "rsa2048"},
    "double-ds": {"kind": "ksk", "source": "p256", "method": "double-ds"},
    "csk": {"kind": "csk", "source": "ed25519"},
    "algorithm": {"kind": "algorithm", "source": "rsa2048", "to": "p256"},
    "liberal": {"kind": "algorithm", "source": "p256", "to": "ed25519", "method": "liberal"},
    "dual": {"kind": "dual", "source": "p256", "to": "p384"},
}
POST_QUANTUM = {
    "back": {"kind": "algorithm", "source": "falcon512", "to": "p256"},
    "pq zsk": {"kind": "zsk", "source": "mldsa44"},
    "to uov": {"kind": "algorithm", "source": "mayo2", "to": "uov", "method": "liberal"},
    "slow": {"kind": "zsk", "source": "slhdsa-sha2"},
}
MIGRATION = {"kind": "algorithm", "source": "p256", "to": "mldsa44"}
CONSERVATIVE = "initial new-signatures new-key new-ds old-key-gone old-signatures-gone".split()


def with_its_files(bed, wishes):
    drill, files = start(bed, **wishes), []

    def is_over(report):
        status, text = bed.http(f"/drills/{drill}/file")
        files.extend([text] * (status == 200 and text not in files))
        time.sleep(1)
        return report["ended_at"]

    return when(bed, drill, is_over) | {"files": files}


def by_command(bed, *arguments):
    done = bed.testbed("run", "pqdns", "drill", *arguments, "--json", status=None)
    assert done.stdout, done.stderr
    return json.loads(done.stdout) | {"status": done.returncode}


def dual_and_then(bed, sequel):
    dual = ended(bed, start(bed, "dual", "p256", "mldsa44"))
    return ended(bed, start(bed, sequel, after=dual["id"])) | {"dual": dual}


def rolled_back_from(bed, phase):
    drill = start(bed, **MIGRATION)
    drilling.reached(bed, drill, phase)
    order(bed, drill, "rollback")
    return ended(bed, drill)


def watched(bed, unbound):
    drill = start(bed, **MIGRATION, method="liberal")
    return by_command(bed, "watch", drill, "--resolver", "{}#{}".format(*unbound), "--name", "Ours")


@pytest.fixture(scope="module")
def drills(bed, unbound):
    """A future for each, so that the tests of other things run in the meantime."""
    migrate = "start algorithm --from p256 --to mldsa44 --ttl 5 --wait".split()
    with ThreadPoolExecutor(40) as threads:
        run = threads.submit
        yield {
            "migration": run(by_command, bed, *migrate),
            **{name: run(with_its_files, bed, wishes) for name, wishes in CLASSICAL.items()},
            **{name: run(with_its_files, bed, wishes) for name, wishes in POST_QUANTUM.items()},
            **{
                name: run(by_command, bed, *migrate, "--method", "liberal", "--mistake", name)
                for name in MISTAKES
            },
            **{name: run(dual_and_then, bed, name) for name in ("finish", "undo")},
            **{name: run(rolled_back_from, bed, name) for name in ("new-key", "new-ds")},
            "watched": run(watched, bed, unbound),
        }


def log_in(bed, page, name):
    password = bed.testbed("manage", "password", name).stdout.strip()
    page.goto("/drills")
    page.get_by_role("link", name="log in").click()
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()


def test_a_maintainer_starts_a_drill_on_the_page_steps_it_and_follows_it(bed, drills, page):
    log_in(bed, page, "keeper")
    page.get_by_label("Kind").select_option("csk")
    page.get_by_label("From").select_option("uov")
    page.get_by_role("button", name="Start the drill").click()
    expect(page.get_by_role("alert")).to_contain_text("would take up to 88,")
    page.get_by_label("From").select_option("mldsa44")
    page.get_by_label("Start paused").check()
    page.get_by_role("button", name="Start the drill").click()

    drill, slowly = page.url.rpartition("/")[2], {"timeout": 60_000}
    expect(page.locator("#summary")).to_contain_text("for a maintainer to go on")
    page.get_by_role("button", name="Step").click()
    expect(page.locator("#phases article")).to_have_count(2, **slowly)
    report = when(bed, drill, lambda report: report["next"]["until"])
    time.sleep(report["ttl"] + 4)
    assert (bed.api(f"drills/{drill}")["phase"], report["state"]) == ("new-key", "paused")
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#summary")).to_contain_text("Done. No witness saw it fail", **slowly)
    expect(page.locator("#timeline [role=img]").first).to_have_accessible_name(
        f"mldsa44 CSK {next(iter(tags_of(bed, report)))}, DNSKEY: phase 1 to 3"
    )
    expect(page.locator("#witnesses tbody tr")).to_have_count(len(WITNESSES))
    audit = bed.api("drills/audit", drill=drill, token=bed.token)
    assert [(each["actor"], each["action"]) for each in reversed(audit)] == [
        ("keeper", action) for action in ("start", "step", "resume")
    ]
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.locator("html").evaluate("root => root.scrollWidth") <= 360
    assert len(bed.api("drills")) > 20


def tags_of(bed, report):
    with bed.database() as database:
        ours = "SELECT tag FROM signer_storedkey WHERE zone = %s ORDER BY id"
        return [tag for (tag,) in database.execute(ours, [report["zone"]])]


def test_a_visitor_can_watch_but_neither_start_nor_change_a_drill(bed, page):
    drill = start(bed, "zsk", "p256", paused=True)
    for path in ("drills", f"drills/{drill}/resume", f"drills/{drill}/sightings"):
        for token in (None, "wrong"):
            body = {"kind": "zsk", "from": "p256", "name": "x"}
            bed.api(path, method="POST", body=body, token=token, status=401)
    bed.api("drills/audit", status=401)
    page.goto(f"/drills/{drill}")
    expect(page.locator("#summary")).to_contain_text("Paused")
    expect(page.locator("button, #audit")).to_have_count(0)

    # The login page hands anyone a token against forged requests.
    page.goto("/login")
    form = {"csrfmiddlewaretoken": page.locator("[name=csrfmiddlewaretoken]").input_value()}
    form |= {"order": "resume", "way": "zsk pre-publish", "from": "p256"}
    # As a browser does. Over HTTPS, Django wants it.
    page.context.set_extra_http_headers({"Origin": bed.url})
    for path in ("/drills", f"/drills/{drill}"):
        reply = page.request.post(path, form=form)
        assert (reply.status, "Only a maintainer" in reply.text()) == (403, True)
    refused = page.request.post("/login", form=form | {"username": "testbed", "password": "!"})
    assert "do not match" in refused.text()
    log_in(bed, page, "keeper")
    assert page.request.post(f"/drills/{drill}", form={"order": "resume"}).status == 403
    assert bed.api(f"drills/{drill}")["state"] == "paused"
    assert order(bed, drill, "rollback")["state"] == "running"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("start ksk --from uov", "a DNS message holds 65,535"),
        ("start algorithm --from p256", "needs another algorithm"),
        ("start zsk", "which algorithm"),
        ("start zsk --from p256 --ttl 4", "ttl: "),
        ("start finish --after 0", "there is no drill"),
        ("status nothing", "there is no drill"),
    ],
)
def test_a_drill_that_cannot_be_is_refused(bed, arguments, cause):
    assert cause in bed.testbed("run", "pqdns", "drill", *arguments.split(), status=2).stderr


def test_p256_to_mldsa44_ends_within_90_seconds_and_says_who_lost_protection(bed, drills):
    report = drills["migration"].result()
    assert (report["status"], report["state"], names(report)) == (0, "done", CONSERVATIVE)
    assert seconds(report["started_at"], report["ended_at"]) < 90
    drilling.assert_nobody_broke(report)
    drilling.assert_no_wait_was_skipped(report)
    lost = {name: witness["protection_lost_in"] for name, witness in seen_by(report).items()}
    assert lost == dict.fromkeys(WITNESSES, "new-ds") | dict.fromkeys(OURS)

    first, *_, last = report["phases"]
    assert first["answer_bytes"] < 1232 < last["answer_bytes"] < report["phases"][2]["answer_bytes"]
    assert first["tcp_percent"] < 50 < last["tcp_percent"]
    (key,) = (k for k in ask(bed.auth, report["zone"], "DNSKEY").answer[0] if k.flags == 257)
    cds, cdnskey = (ask(bed.resolver, report["zone"], t).answer[0][0] for t in ("CDS", "CDNSKEY"))
    (ds,) = ask(bed.parent, report["zone"], "DS").answer[0]
    assert (key.algorithm, cdnskey.key, cds.digest) == (18, key.key, ds.digest)
    assert ds == dns.dnssec.make_ds(report["zone"], key, "SHA256")


@pytest.mark.parametrize("name", [*CLASSICAL, *POST_QUANTUM])
def test_no_witness_sees_a_drill_fail(drills, name):
    report = drills[name].result()
    assert report["state"] == "done"
    drilling.assert_nobody_broke(report, WITNESSES if name in CLASSICAL else OURS)
    drilling.assert_no_wait_was_skipped(report)


def test_slow_signing_makes_no_other_drill_late(drills):
    def longest_signing(name):
        phases = drills[name].result()["phases"][1:]
        return max(seconds(phase["began_at"], phase["served_at"]) for phase in phases)

    assert max(map(longest_signing, CLASSICAL)) < longest_signing("slow")


@pytest.mark.parametrize("name", CLASSICAL)
def test_bind_accepts_the_zone_at_every_phase(drills, run, tmp_path, name):
    report = drills[name].result()
    assert len(report["files"]) == len(report["phases"])
    for text in report["files"]:
        (tmp_path / "zone").write_text(text)
        run("dnssec-verify", *["-z"] * (name == "csk"), "-o", report["zone"], tmp_path / "zone")


@pytest.mark.parametrize("mistake", MISTAKES)
def test_our_recursor_sees_each_mistake_and_the_report_names_the_rule(drills, mistake):
    report = drills[mistake].result()
    assert (report["status"], report["state"]) == (1, "done")
    assert report["rule_ignored"] == MISTAKES[mistake].rule
    made = names(report).index(mistake)
    assert seconds(*(phase["began_at"] for phase in report["phases"][made : made + 2])) >= 15
    assert not any(phase["bogus"] for phase in report["phases"][:made])
    for witness in map(seen_by(report).get, OURS):
        assert witness["phases"][made]["bogus"]
        assert f"in phase {mistake}, for" in witness["story"]


@pytest.mark.parametrize(("sequel", "number"), [("finish", 18), ("undo", 13)])
def test_a_later_drill_finishes_or_undoes_a_dual_one(bed, drills, sequel, number):
    report = drills[sequel].result()
    drilling.assert_nobody_broke(report["dual"], WITNESSES)
    drilling.assert_nobody_broke(report, WITNESSES if sequel == "undo" else OURS)
    assert {key.algorithm for key in ask(bed.auth, report["zone"], "DNSKEY").answer[0]} == {number}
    again = {"kind": sequel, "after": report["dual"]["id"]}
    assert (
        "already"
        in bed.api("drills", method="POST", body=again, token=bed.token, status=400)["detail"]
    )


@pytest.mark.parametrize("phase", ["new-key", "new-ds"])
def test_a_rollback_is_safe_and_ends_where_the_drill_began(bed, drills, phase):
    report, out = drills[phase].result(), CONSERVATIVE[: CONSERVATIVE.index(phase) + 1]
    assert (report["state"], names(report)) == ("rolled-back", out + out[-2::-1])
    drilling.assert_nobody_broke(report)
    assert {key.algorithm for key in ask(bed.auth, report["zone"], "DNSKEY").answer[0]} == {13}


def test_watch_adds_an_operators_resolver(drills):
    ours = seen_by(drills["watched"].result())["Ours"]
    assert (ours["bogus"], ours["protection_lost_in"]) == (0, "new-ds")


def test_a_resolver_that_denies_the_zone_is_no_witness_for_it(bed):
    assert look(Server(bed.resolver), "nowhere.pq.example.") == {"failed": 3}


def test_the_dashboard_shows_a_drill_as_its_report_does(bed, drills):
    report = drills["early-ds"].result()
    panels = panel_rows(bed, drill=report["id"])
    assert report["id"] in [row["id"] for row in panels.pop("Drills")]
    assert {row["witness"]: row["bogus"] for row in panels.pop("Witnesses")} == {
        name: witness["bogus"] for name, witness in seen_by(report).items()
    }
    phases = report["phases"]
    seen = panels.pop("What they saw in each phase")
    assert [row["bogus"] for row in seen] == [phase["bogus"] for phase in phases]
    sizes = [
        row["within 1232"] + row["beyond"] for row in panels.pop("Largest answer in each phase")
    ]
    assert sizes == [max(phase["denial_bytes"], phase["keys_bytes"]) for phase in phases]
    assert panels.pop("TCP share in each phase")[-1]["TCP"] > 0
    assert not panels, "a panel is not checked"


def test_a_drills_zone_is_cleared_away_and_its_report_stays(bed, drills):
    report = drills["zsk"].result()
    with bed.database() as database:
        database.execute(
            "UPDATE drills_drill SET ended_at = ended_at - interval '25 hours' WHERE id = %s",
            [report["id"]],
        )
    eventually(lambda: not tags_of(bed, report))
    eventually(lambda: ask(bed.resolver, report["zone"], "SOA").rcode() == dns.rcode.NXDOMAIN)
    assert bed.api(f"drills/{report['id']}")["witnesses"] == report["witnesses"]
    assert bed.http(f"/drills/{report['id']}")[0] == 200


def test_the_rolling_zone_validates_and_keeps_to_its_published_schedule(bed):
    def is_on_its_way():
        latest, *_ = bed.api("drills/schedule")
        with bed.database() as database, suppress(TypeError):
            newest = "SELECT id FROM drills_drill WHERE zone = %s ORDER BY started_at DESC"
            report = bed.api(f"drills/{database.execute(newest, [latest['zone']]).fetchone()[0]}")
            return report["to_algorithm"] == latest["to"] or report["state"] == "running"

    eventually(is_on_its_way)
    turns = bed.api("drills/schedule")
    assert {turns[0]["to"], turns[1]["to"]} == {"p256", "mldsa44"}
    assert seconds(turns[0]["starts_at"], turns[1]["starts_at"]) == 3600
    for resolver in (bed.resolver, bed.strict):
        assert security(ask(resolver, "www.rolling.pq.example.", "A")) == "secure"
