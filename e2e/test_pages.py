import pytest
from playwright.sync_api import expect

from pqdns import ALGORITHMS


def look_up(page, name, *switches):
    page.goto("/lookup")
    page.get_by_label("Name").fill(name)
    for switch in switches:
        page.get_by_label(switch).click()
    page.get_by_role("button", name="Look up").click()


def expect_figures(page, **figures):
    for name, text in figures.items():
        expect(page.locator(f"#{name}")).to_have_text(text)


def test_the_front_page_draws_each_algorithm_against_the_line(page):
    page.goto("/")
    expect(page.locator("#health")).to_contain_text("zones healthy")
    for row in ALGORITHMS:
        standing = page.locator(f"article#{row.name}")
        expect(standing).to_contain_text(row.status)
        expect(standing).to_contain_text("zones healthy")
        for bar, size in zip(standing.locator("svg").all(), row[2:4], strict=False):
            drawn, line = (bar.locator(shape).bounding_box() for shape in ("rect", "line"))
            assert (drawn["x"] + drawn["width"] > line["x"] + line["width"] / 2) == (size > 1232)
    expect(page.locator("#mayo2")).to_contain_text("Keys need TCP")


def test_a_newcomer_gets_from_the_front_page_to_a_result_by_keyboard(page):
    page.goto("/")
    page.get_by_label("Name").press("Enter")
    expect_figures(page, rcode="NOERROR", ad="set", truncated="yes", transport="TCP")
    expect(page.locator("#sizes")).to_contain_text("2,420")
    expect(page.locator("#sizes")).to_contain_text("1,312")
    expect(page.locator("#chain > li > strong")).to_have_text(
        ["The root", "pq.example.", "mldsa44.pq.example.", "The answer"]
    )
    expect(page.locator("#raw")).to_contain_text("RRSIG TXT")
    expect(page.locator("#dig")).to_contain_text("TXT mldsa44.pq.example +dnssec")


def test_each_control_changes_the_question(bed, page):
    look_up(page, " HTTPS://mldsa44.pq.example/x ", "(DO)")
    expect_figures(page, truncated="no", transport="UDP")
    page.locator("#share").click()
    expect(page.get_by_label("(DO)")).not_to_be_checked()

    look_up(page, "p256.pq.example", "Force TCP", "authoritative")
    expect_figures(page, truncated="no", transport="TCP", ad="not set", server=bed.auth)

    look_up(page, "mldsa44-badsig.pq.example")
    expect_figures(page, rcode="SERVFAIL")
    expect(page.locator("#result")).to_contain_text("Extended DNS Error 6")
    look_up(page, "mldsa44-badsig.pq.example", "(CD)")
    expect_figures(page, rcode="NOERROR", ad="not set")

    look_up(page, "falcon512.pq.example", "every algorithm")
    expect_figures(page, truncated="no")
    expect(page.locator("#comparison a.secure")).to_have_count(len(ALGORITHMS))
    page.get_by_label("Buffer size").fill("512")
    page.get_by_label("Buffer size").press("Enter")
    expect_figures(page, truncated="yes")


def test_what_a_visitor_types_stays_text_and_stays_in_the_form(page):
    typed = 'x"><b id=injected>a b'
    look_up(page, typed)
    expect(page.get_by_role("alert")).to_contain_text("has a space")
    expect(page.get_by_label("Name")).to_have_value(typed)
    expect(page.locator("#injected")).to_have_count(0)


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/algorithms/slhdsa-shake",
        "/zones/slhdsa-shake-dual-badclassic.pq.example",
        "/privacy",
        "/resolvers",
        "/drills",
        "/login",
        "/live",
        "/telemetry?source=recursor",
        "/lookup?name=uov-dual.pq.example&type=DNSKEY&compare=1",
    ],
)
def test_a_page_fits_a_phone(page, path):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.goto(path).ok
    assert page.locator("html").evaluate("root => root.scrollWidth") <= 360
