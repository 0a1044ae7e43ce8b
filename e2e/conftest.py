import os

import pytest
from playwright.sync_api import sync_playwright

from pqdns import resolvers

from . import lab
from .harness import SETTINGS, fresh_bed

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
