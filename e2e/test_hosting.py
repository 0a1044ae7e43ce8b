"""What can be checked of a public test bed without starting one."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from testbed import public, services
from testbed.bed import Bed
from testbed.console import StepFailed
from testbed.environments import Environments
from testbed.packages import HOSTING
from testbed.paths import CHECKOUT, PYTHON
from testbed.store import SECRETS

from .hosted.stack import terraform_in

CLEAN = {
    "PQDNS_DOMAIN": "pq.example.org",
    "PQDNS_PARENT_ADDRESSES": "192.0.2.1=10.0.0.1,2001:db8::1",
    "PQDNS_CHILDREN_ADDRESSES": "192.0.2.2",
    "PQDNS_PRIVATE_ADDRESS": "10.0.0.1",
    "PQDNS_NS2": "10.0.1.1;198.51.100.1;198.51.100.2",
}
SOME_SECRETS = {
    name: f"{number:02x}" * 16 + name.encode().hex() for number, name in enumerate(SECRETS)
}


def lay_out(**changes):
    return public.lay_out(
        public.read_settings(CLEAN | {f"PQDNS_{n}": v for n, v in changes.items()})
    )


def test_the_native_run_and_compose_have_the_same_services(tmp_path):
    (tmp_path / "settings.json").write_text('{"SECONDARIES": "1"}')
    native = {service.name: service for service in services.all_services(Bed(tmp_path))}
    composed = dict(public.compose()["services"])
    secondary = yaml.safe_load((CHECKOUT / "docker-compose.secondary.yml").read_text())["services"]
    composed |= {f"ns2-{name}": each for name, each in secondary.items() if name != "setup"}
    # A public test bed has the real root. `up` does the one-off steps, and has no need of the rest.
    assert native.keys() - composed.keys() == {"root"}
    only_public = {"setup", "prepare", "caddy", "dnsdist", "prometheus", "grafana"}
    assert composed.keys() - native.keys() == only_public
    for name in (native.keys() & composed.keys()) - {"postgres", "redis"}:
        script, *arguments = native[name].command
        assert [str(script.relative_to(CHECKOUT)), *arguments] == composed[name]["command"]
        assert f"SIG{native[name].stop_signal}" == composed[name].get("stop_signal", "SIGTERM")


def test_a_secret_reaches_only_the_services_that_need_it():
    told = Environments(layout := lay_out(), {}, SOME_SECRETS)
    environments = told.of_the_primary()
    environments |= {f"ns2-{n}": e for n, e in told.of_a_secondary(layout.secondaries[0]).items()}

    def holders(secret):
        return {name for name, given in environments.items() if SOME_SECRETS[secret] in str(given)}

    assert holders("vault") == {"worker", "drills"}
    assert holders("postgres") == holders("grafana") == set()
    assert not any(
        name.startswith("ns2") for s in ("api", "django", "redis") for name in holders(s)
    )


def test_the_example_settings_are_accepted_with_every_line_switched_on():
    lines = re.findall(r"^#?(PQDNS_\w+)=(.*)", (CHECKOUT / ".env.example").read_text(), re.M)
    layout = public.lay_out(public.read_settings(dict(lines)))
    assert [host.name for host in layout.hosts] == ["ns1", "ns2"]
    assert layout.primary.fronts["strict"].public == [("192.0.2.4", 53), ("2001:db8::4", 53)]
    assert lay_out().primary.fronts["resolver"].public == [("192.0.2.2", 5300)]


def test_settings_as_people_type_them_give_the_same_test_bed():
    assert lay_out() == lay_out(
        DOMAIN=" https://PQ.Example.org/\r",
        PARENT_ADDRESSES="[2001:DB8:0::1]  192.0.2.1 = 10.0.0.1,",
        NS2="10.0.1.1; 198.51.100.1; 198.51.100.2;",
        RESOLVER_ADDRESSES=" ",
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"DOMAIN": ""}, "set PQDNS_DOMAIN"),
        ({"DOMAIN": "org"}, "like pq.example.org"),
        ({"DOMAIN": "a.org {\n"}, "like pq.example.org"),
        ({"DOMAIN": "bücher.example"}, "xn-- form"),
        ({"CHILDREN_ADDRESSES": "192.0.2.1"}, "192.0.2.1 is given twice"),
        ({"CHILDREN_ADDRESSES": "192.0.2.2=10.0.0.1"}, "10.0.0.1 is given twice"),
        ({"CHILDREN_ADDRESSES": "192.0.2.2/24"}, "'192.0.2.2/24' is not an IP address"),
        ({"CHILDREN_ADDRESSES": "0.0.0.0"}, "not the address of one machine"),
        ({"CHILDREN_ADDRESSES": "2001:db8::2"}, "needs an IPv4 address"),
        ({"CHILDREN_ADDRESSES": "192.0.2.2=2001:db8::2"}, "joins an IPv4 and an IPv6"),
        ({"CHILDREN_ADRESSES": "192.0.2.2"}, "is it PQDNS_CHILDREN_ADDRESSES?"),
        ({"NS2": "10.0.1.1 198.51.100.1 198.51.100.2"}, "three parts"),
        ({"PRIVATE_ADDRESS": ""}, "set PQDNS_PRIVATE_ADDRESS"),
        ({"PRIVATE_ADDRESS": "fd00::1"}, "must be an IPv4 address"),
        ({"ROOT_SERVERS": "10.0.0.53"}, "needs both"),
        ({"PROBE_POOL": "many"}, "a number from 1 to 300"),
    ],
)
def test_a_bad_setting_is_named(change, cause):
    with pytest.raises(StepFailed, match=re.escape(cause)):
        lay_out(**change)


@settings(derandomize=True, max_examples=300, database=None, deadline=None)
@given(
    name=st.sampled_from(["DOMAIN", "PARENT_ADDRESSES", "NS2", "PRIVATE_ADDRESS", "PROBE_POOL"]),
    pieces=st.lists(
        st.sampled_from([*";=,. :[]%", "192.0.2.9", "::9", "a.org"]) | st.text(max_size=3)
    ),
)
def test_any_setting_is_taken_or_refused_with_a_cause(name, pieces):
    try:
        outcome = lay_out(**{name: "".join(pieces)}).domain
    except StepFailed as refusal:
        outcome = str(refusal)
    assert re.search(r"PQDNS_|given twice|^[a-z0-9.-]+$", outcome)


def test_djangos_check_for_deployment_is_clean():
    environment = Environments(lay_out(), {}, SOME_SECRETS | {"django": "0123456789abcdef" * 4})
    check = [PYTHON, "-m", "django", "check", "--deploy", "--fail-level=WARNING"]
    check += ["--settings=webapp.settings"]
    done = subprocess.run(check, env=environment.of_the_primary()["web"], capture_output=True)
    assert (done.returncode, b"no issues (0 silenced)" in done.stdout) == (0, True), done.stderr


def test_the_doctor_finds_a_local_test_bed_sound(bed):
    found = json.loads(bed.run("pqdns", "doctor", "--json"))
    passed = {check["name"] for check in found["checks"] if check["state"] == "ok"}
    assert passed >= {"delegation", "DS", "IPv4 over UDP", "IPv4 over TCP", "zones"}
    assert found["ds"] == bed.zone("pq.example.")["ds"]


@pytest.mark.full
def test_the_terraform_modules_pass_their_checks(run, tmp_path, monkeypatch, lacking):
    if not shutil.which(terraform := HOSTING / "bin/terraform"):
        lacking("Terraform, which comes with micromamba,")
    monkeypatch.setenv("CHECKPOINT_DISABLE", "1")
    plugins, modules = terraform_in(tmp_path), Path(tmp_path, "infra/terraform")
    run(terraform, "fmt", "-check", "-recursive", modules)
    run(HOSTING / "bin/tflint", "--recursive", cwd=modules)
    for name in ("docker", "aws"):
        run(terraform, "init", f"-plugin-dir={plugins}", cwd=modules / name)
        run(terraform, "validate", cwd=modules / name)
    run("bash", "-n", modules / "aws/deploy.sh")
    events = map(
        json.loads,
        run(terraform, "test", "-json", "-verbose", cwd=modules / "aws").stdout.splitlines(),
    )
    state = next(event["test_state"] for event in events if "test_state" in event)

    # What it gives the primary is what `setup` reads. The mocked provider has one public address.
    numbers = iter(range(1, 99))
    layout = lay_out(
        **{
            name: re.sub(r"203\.0\.113\.9", lambda _: f"203.0.113.{next(numbers)}", value)
            for name, value in state["outputs"]["settings"]["value"].items()
        }
    )
    private = (modules / "aws/firewall.tf").read_text().partition("private_rules")[2]
    opened = re.findall(r'role = "(\w+)".*"tcp", from = (\d+), to = (\d+)', private)
    ports = {(role, port) for role, low, high in opened for port in range(int(low), int(high) + 1)}
    other = layout.secondaries[2]
    of_primary = [other.database, *(layout.primary.fronts[name].transfers for name in other.fronts)]
    of_other = [other.control, *(front.api for front in other.fronts.values())]
    assert ports == {("primary", p.port) for p in of_primary} | {
        ("secondary", p.port) for p in of_other
    }
