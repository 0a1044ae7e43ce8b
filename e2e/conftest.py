import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from pqdns import resolvers

from . import lab
from .harness import PASSPHRASE, SETTINGS, fresh_bed

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(playwright, program):
    path = program("chromium", "chromium-browser")
    return playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def page(bed, browser):
    page, requested = browser.new_page(base_url=bed.url), []
    page.on("request", lambda request: requested.append(request.url))
    yield page
    page.close()
    assert all(url.startswith(bed.url) for url in requested)


@pytest.fixture(scope="session")
def bed():
    with fresh_bed() as harness:
        yield harness


@pytest.fixture(scope="module")
def unbound(bed, program):
    """Stock Unbound, joined by nothing but the root hints and the trust anchor."""
    program("unbound")
    setup = resolvers.Setup(bed.bed.root_hints, bed.bed.trust_anchor, f"{SETTINGS['NETWORK']}.30")
    with resolvers.UNBOUND.running(setup) as server:
        yield server.address, server.port


@pytest.fixture(scope="module")
def far_bed(program):
    """A test bed in a namespace of its own, which this thread stays in."""
    if os.geteuid():
        pytest.skip("network namespaces need root")
    for name in ("unbound", "named", "kresd", "nft", "tcpdump"):
        program(name)
    with lab.new_namespace(), fresh_bed() as bed:
        yield bed


@pytest.fixture(scope="module")
def twin_of(bed, tmp_path_factory):
    """Restores a backup of the shared test bed in a namespace that this thread then stays in. A
    test may do to this one what it likes."""
    if os.geteuid():
        pytest.skip("network namespaces need root")

    def twin(**settings):
        backup = tmp_path_factory.mktemp("backup") / "pqdns.backup"
        bed.testbed("backup", backup, PASSPHRASE=PASSPHRASE)
        stack.enter_context(lab.new_namespace())
        harness = stack.enter_context(fresh_bed(backup, **settings))
        harness.backup = backup
        return harness

    with ExitStack() as stack:
        yield twin
