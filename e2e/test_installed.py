"""The command on its own, outside the checkout."""

import json
import os
import sys

import pytest

from testbed.paths import CACHE, CHECKOUT

from . import probing

pytestmark = pytest.mark.full

ZONE = "@ 60 SOA ns host 1 2 3 4 5\n@ NS ns.example.net.\n"


def test_it_works_from_a_wheel_and_from_a_git_url(bed, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "zone").write_text(ZONE)
    build = os.environ | {"CARGO_TARGET_DIR": str(CACHE / "wheel")}
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", CHECKOUT / "lib/pqdns", env=build)
    (wheel,) = tmp_path.glob("*.whl")
    for name, source in (
        ("wheel", wheel),
        ("git", f"git+file://{CHECKOUT}#subdirectory=lib/pqdns"),
    ):
        run(sys.executable, "-m", "venv", name)
        run(f"{name}/bin/pip", "install", source, env=build)
        assert "django" not in run(f"{name}/bin/pip", "list").stdout.lower()
        pqdns, bare = f"{name}/bin/pqdns", {"env": {"PATH": "", "PQDNS_TOKEN": bed.token}}
        run(pqdns, "sign", "zone", "-o", "example", "-f", f"{name}/out", "-a", "falcon512", **bare)
        assert "valid" in run(pqdns, "verify", f"{name}/out", "-o", "example", **bare).stdout
        probing.wait_for_kits(bed)
        done = run(pqdns, "probe", "--url", bed.url, "--resolver", bed.resolver, "--json", **bare)
        assert probing.verdicts(json.loads(done.stdout)) == probing.everywhere("validates")
