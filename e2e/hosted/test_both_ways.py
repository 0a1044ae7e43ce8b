"""The local test bed's own end-to-end tests, against the containers: first as Terraform starts
them, and then as Compose does, from a backup of the first."""

import json

import pytest

from .. import test_api, test_drills, test_pages, test_zones, wire
from ..harness import eventually
from ..test_testbed import SERVICES
from .engine import IMAGES
from .internet import CLIENTS
from .stack import UNLOCKED, Stack, terraform_in

pytestmark = pytest.mark.full
DOMAIN = "pq.example."
# These know that the root is ours and directly above the domain. test_public.py has their like.
OF_A_PRIVATE_ROOT = {
    "test_three_servers_make_a_real_hierarchy",
    "test_the_recursor_knows_no_name_outside_our_root",
    "test_a_newcomer_gets_from_the_front_page_to_a_result_by_keyboard",
    "test_the_chain_shows_where_trust_ends",
}
for module in (test_drills, test_zones, test_api, test_pages):
    tests = {name: value for name, value in vars(module).items() if name.startswith("test_")}
    globals().update({name: test for name, test in tests.items() if name not in OF_A_PRIVATE_ROOT})
drills = test_drills.drills


@pytest.fixture(scope="module")
def handed_on():
    return {}


@pytest.fixture(scope="module", params=["terraform", "compose"])
def bed(request, site, handed_on, tmp_path_factory):
    own = {"RESOLVER_ADDRESSES": site.machine.addresses(3)}
    own["STRICT_ADDRESSES"] = site.machine.addresses(4)
    stack = Stack(*site[:3], tmp_path_factory.mktemp(request.param), DOMAIN, **own)
    stack.way = request.param
    yield from (by_terraform if request.param == "terraform" else by_compose)(
        stack, site, handed_on
    )


def by_terraform(bed, site, handed_on):
    plugins, module = terraform_in(bed.folder), bed.folder / "infra/terraform/docker"

    def terraform(verb, *arguments, **options):
        command = ["terraform", verb, "-no-color", *arguments]
        return bed.engine.run(*command, cwd=module, **options).stdout

    bed.terraform, settings = terraform, dict(bed.settings)
    with site.fetching() as proxy:
        variables = {
            "domain": settings.pop("DOMAIN"),
            "parent_addresses": settings.pop("PARENT_ADDRESSES").split(", "),
            "children_addresses": settings.pop("CHILDREN_ADDRESSES").split(", "),
            "settings": settings,
            "build_arguments": IMAGES | {"http_proxy": proxy, "https_proxy": proxy},
            "build_network": "host",
        }
        (module / "terraform.tfvars.json").write_text(json.dumps(variables))
        terraform("init", f"-plugin-dir={plugins}")
        terraform("apply", "-auto-approve")
    bed.delegate(terraform("output", "-raw", "registrar"))
    bed.secure()
    yield bed

    kept = "run --rm --no-deps -T -e PQDNS_PASSPHRASE prepare backup".split()
    handed_on["backup"] = bed.compose(*kept, environment=UNLOCKED, text=False).stdout
    handed_on["found"] = lasting(bed)
    terraform("destroy", "-auto-approve")
    for listing in ("ps -aq", "volume ls -q", "network ls -q -f type=custom", "images -q pqdns/*"):
        assert not bed.engine.docker(*listing.split()), f"destroy left something: {listing}"


def by_compose(bed, site, handed_on):
    site.build_images()
    if "backup" in handed_on:
        restore = "run --rm -T -e PQDNS_PASSPHRASE setup restore".split()
        bed.compose(*restore, environment=UNLOCKED, input=handed_on["backup"], text=False)
    bed.compose("up", "--detach", "--wait")
    # The registrar still has the DS of the keys in the backup.
    ds = handed_on["found"][0][DOMAIN] if handed_on else ()
    bed.delegate(bed.compose("logs", "setup").stdout, ds)
    bed.restored = lasting(bed)
    bed.secure()
    yield bed
    bed.compose("down", "--volumes")


def lasting(bed):
    """The keys, and the drills that have ended."""
    ended = [each["id"] for each in bed.api("drills") if each["ended_at"]]
    zones = {zone["name"]: zone["ds"] for zone in bed.api("zones", with_parents=True)}
    return zones, {drill: bed.api(f"drills/{drill}") for drill in ended}


def test_terraform_has_no_more_to_do_and_compose_has_the_backups_keys(bed, handed_on):
    if bed.way == "terraform":
        bed.terraform("plan", "-detailed-exitcode")
        state = (bed.folder / "infra/terraform/docker/terraform.tfstate").read_text()
        assert not [name for name, secret in bed.secrets().items() if secret in state]
        assert "manage password NAME" in bed.terraform("output", "-raw", "first_login")
    else:
        (keys, reports), (restored_keys, restored) = handed_on["found"], bed.restored
        assert (restored_keys, len(reports) > 10) == (keys, True)
        assert restored.items() >= reports.items()


def test_every_container_is_healthy_and_none_runs_as_root(bed):
    containers = bed.containers()
    assert containers.keys() >= set(SERVICES) - {"root"}
    for name, each in containers.items():
        assert each["Config"]["User"] not in ("", "root", "0"), name
        assert each["HostConfig"]["ReadonlyRootfs"], name
        if name not in ("setup", "prepare"):
            assert each["State"]["Health"]["Status"] == "healthy", name
            assert each["RestartCount"] == 0, name
            assert bed.execute(name, "id", "-u").stdout != "0\n"


def test_two_clients_show_as_two_prefixes(bed):
    for client in CLIENTS[:2]:
        wire.udp(bed.auth, wire.query(f"unsigned.{DOMAIN}"), client)
    networks = {wire.network_of(client) for client in CLIENTS[:2]}

    def seen():
        with bed.database() as database:
            rows = database.execute("SELECT network FROM telemetry_network").fetchall()
        return {network for (network,) in rows}

    eventually(lambda: seen() >= networks)
    assert not [network for network in seen() if network.startswith(("172.", "10.", "198.18.1."))]


def test_the_doctor_finds_nothing_wrong(bed):
    found = bed.doctor()
    unusual = {name: state for name, state in found["states"].items() if state != "ok"}
    assert unusual == {"secondaries": "skipped", "Grafana": "skipped"}, found["checks"]
    assert found["status"] == 0
