import os
import shutil
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import pytest
import yaml
from playwright.sync_api import sync_playwright

from pqdns import resolvers
from pqdns.servers import Server
from testbed.packages import HOSTING
from testbed.paths import CHECKOUT

from .. import lab
from ..conftest import OFFLINE
from .engine import IMAGES, base_archive, running_engine
from .internet import CLIENTS, RESOLVER, stand_in_internet
from .packages import package_proxy


class Site(NamedTuple):
    """A machine with an engine."""

    internet: object
    machine: object
    engine: object
    outer: object

    @contextmanager
    def fetching(self):
        with lab.inside(self.machine.namespace), package_proxy(self.outer) as proxy:
            yield proxy

    def build_images(self):
        services = yaml.safe_load((CHECKOUT / "docker-compose.yml").read_text())["services"]
        arguments = [f"--build-arg={name}={image}" for name, image in IMAGES.items()]
        with self.fetching() as proxy:
            for image, build in (
                (s["image"], s["build"]) for s in services.values() if "build" in s
            ):
                target = ["--file", CHECKOUT / build["dockerfile"], "--target", build["target"]]
                self.engine.build(*target, *arguments, "--tag", image, CHECKOUT, proxy=proxy)


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    if os.geteuid():
        pytest.skip("no Docker engine can start: it needs root, and so do network namespaces")
    if not (HOSTING / "bin/docker-compose").exists():
        pytest.skip("no Docker engine can start: micromamba is needed to fetch its tools")
    for name in ("knotd", "unbound", "nft", "iptables", "debootstrap"):
        program(name)
    base, folder = base_archive(), tmp_path_factory.mktemp("internet")
    with ExitStack() as stack:
        internet, outer = stack.enter_context(stand_in_internet(folder))
        trusted = shutil.copy(internet.certificate, folder)
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name in ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"):
            patch.setenv(name, trusted)
        machine = internet.machine(1)
        with lab.inside(machine.namespace):
            engine = stack.enter_context(running_engine("primary", RESOLVER))
        site = Site(internet, machine, engine, outer)
        with site.fetching() as proxy:
            engine.import_base(base)
            engine.make_stand_ins(proxy, trusted)
            engine.share_forks(proxy)
        yield site


@pytest.fixture(scope="module")
def browser(site, playwright, program):
    """It uses the stand-in's resolver. Chromium cannot be told of one more authority."""
    options = [each for each in OFFLINE if "resolver" not in each] + ["--ignore-certificate-errors"]
    path = program("chromium", "chromium-browser")
    return playwright.chromium.launch(executable_path=path, args=options)


@pytest.fixture(scope="module")
def playwright(site):
    """Started after `site`, and so within its namespace."""
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def unbound(site, bed):
    """Where the containers can ask it too."""
    files = site.internet.root_hints, site.internet.trust_anchor
    setup = resolvers.Setup(*files, CLIENTS[2], extra="access-control: 0.0.0.0/0 allow")
    with resolvers.UNBOUND.running(setup, Server(CLIENTS[2], 5353)) as server:
        yield server.address, server.port
