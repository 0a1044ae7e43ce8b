"""The edge passes on PowerDNS's answer, and cuts it only where it says it does."""

import base64
import random
import socket
import string

import dns.edns
import dns.flags
import dns.message
import dns.opcode
import dns.rcode
import dns.tsig
import dns.update
import pytest

from pqdns import verify_zone
from pqdns.daemons import daemon, free_server
from testbed.layout import BACKEND_PORT

from . import wire
from .harness import ask, eventually
from .published import ZONES
from .wire import cookie, cookie_in, is_cut, query, stranger, tcp, udp

OTHER_TYPES = ("DNSKEY", "DS", "NSEC", "NSEC3PARAM", "RRSIG", "ANY", "TYPE65280")
BUFFERS = (None, 0, 512, 1232, 1400, 4096, 65535)
OPTIONS = (
    [],
    [dns.edns.NSIDOption(b"")],
    [dns.edns.ECSOption("192.0.2.0", 24)],
    [dns.edns.GenericOption(65001, b"unknown"), dns.edns.GenericOption(12, bytes(40))],
)


def content(answer):
    """All but the cookie, and the order and capitals of records, which PowerDNS itself varies."""
    sections = [
        {(r.name, r.ttl, r.rdtype, data.to_digestable()) for r in section for data in r}
        for section in answer.sections[1:]
    ]
    options = [option for option in answer.options if option.otype != dns.edns.COOKIE]
    return answer.flags, answer.rcode(), str(answer.question), answer.ednsflags, options, sections


def shapes(name, rdtype, rng):
    for buffer in rng.sample(BUFFERS, 3):
        spelt = "".join(rng.choice((letter, letter.upper())) for letter in name)
        flags = rng.choice((0, dns.flags.RD, dns.flags.CD | dns.flags.AD))
        options = rng.choice(OPTIONS) + [cookie()] * rng.randrange(2)
        yield query(
            spelt, rdtype, buffer=buffer, do=rng.random() < 0.8, options=options, flags=flags
        )


def assert_as_powerdns(address, message, limit=1232):
    direct, whole = tcp(address, message, port=BACKEND_PORT), tcp(address, message)
    assert content(whole) == content(direct), message
    small = udp(address, message)
    room = min(limit, max(512, message.payload if message.edns >= 0 else 0))
    if len(whole.wire) <= room and message.question[0].rdtype != dns.rdatatype.ANY:
        assert content(small) == content(direct), message
    else:
        assert is_cut(small), message
        assert not any(small.sections[1:])
    return whole


@pytest.mark.parametrize("zone", ZONES, ids=lambda zone: zone.name)
def test_answers_equal_those_of_powerdns(bed, zone):
    rng = random.Random(zone.name)
    questions = [(name, rdtype) for name, rdtype, *_ in zone.questions]
    for name, rdtype in questions + [(zone.name, rdtype) for rdtype in OTHER_TYPES]:
        for message in shapes(name, rdtype, rng):
            assert_as_powerdns(bed.auth, message, 4096 if zone.case == "frag" else 1232)
    for server in ("root", "parent"):
        for rdtype in ("A", "DS"):
            assert_as_powerdns(bed.bed.address(server), next(shapes(zone.name, rdtype, rng)))


@pytest.mark.parametrize(
    "message",
    [
        query("elsewhere.test."),
        query("."),
        query("version.bind.", rdclass="CH"),
        query("p256.pq.example.", rdclass="HS"),
        query("p256.pq.example.", rdclass="ANY"),
        query(r"odd\000\.\255.p256.pq.example."),
        query("*.wild.p256.pq.example."),
        query(("a" * 63 + ".") * 3 + "b" * 45 + ".p256.pq.example."),
        query("p256.pq.example.", use_edns=1),
        # Too long for the recursor's UDP, so the edge asks over TCP.
        query("p256.pq.example.", options=[dns.edns.GenericOption(65001, bytes(500))]),
    ],
    ids=range(10),
)
def test_odd_questions_get_what_powerdns_gives(bed, message):
    assert_as_powerdns(bed.auth, message)


def test_the_recursor_is_passed_on_unchanged_too(bed):
    for name in ("www.uov.pq.example.", "gone.slhdsa-sha2.pq.example.", "p256-badsig.pq.example."):
        for do in (True, False):
            direct, ours = (
                tcp(bed.resolver, query(name, "A", do=do), port=port) for port in (BACKEND_PORT, 53)
            )
            for rrset in direct.answer + direct.authority + ours.answer + ours.authority:
                rrset.ttl = 0
            assert content(ours) == content(direct)


@pytest.mark.parametrize(
    ("server", "zone"),
    [
        ("children", "p256.pq.example."),
        ("children", "slhdsa-sha2.pq.example."),
        ("children", "falcon512-live.pq.example."),
        ("children", "mayo1-dual.pq.example."),
        ("children", "p256-nsec3.pq.example."),
        ("children", "slhdsa-shake-nsec3.pq.example."),
        ("parent", "pq.example."),
        ("root", ""),
    ],
)
def test_a_denial_is_given_for_other_names_only_where_powerdns_gives_the_same(bed, server, zone):
    rng = random.Random(zone)
    near = (
        "alias ent www wild hostmaster auth ns root pq example p256 b a * www- ww en enta".split()
    )
    for _ in range(400):
        made_up = "".join(rng.choices(string.ascii_lowercase + "0-_", k=rng.choice((1, 3, 10, 63))))
        label = rng.choice((made_up, made_up, rng.choice(near), rng.choice(near) + made_up[:1]))
        below = rng.choice(("", "", "", "ent.", "b.ent.", "www.", "wild.", "absent."))
        message = query(f"{label}.{below}{zone}", rng.choice(("A", "A", "A", "NSEC", "DS")))
        assert_as_powerdns(bed.bed.address(server), message)


@pytest.mark.parametrize("parameters", ["1 0 3 ab", "1 1 0 -"], ids=["salted", "opt-out"])
def test_no_denial_hides_a_delegation_that_is_not_signed(bed, parameters):
    zone = f"n{parameters[2]}.unsigned.pq.example"
    bed.run("pdnsutil", "create-zone", zone, "auth.pq.example")
    try:
        bed.run("pdnsutil", "add-record", zone, "child", "NS", "auth.pq.example")
        bed.run("pdnsutil", "secure-zone", zone)
        bed.run("pdnsutil", "set-nsec3", zone, parameters)
        bed.run("pdnsutil", "rectify-zone", zone)
        bed.flush(zone)
        labels = [*(f"m{number}" for number in range(40)), "child"]
        answers = [assert_as_powerdns(bed.auth, query(f"{label}.{zone}", "A")) for label in labels]
        assert [answer.rcode() for answer in answers[-2:]] == [
            dns.rcode.NXDOMAIN,
            dns.rcode.NOERROR,
        ]
    finally:
        bed.run("pdnsutil", "delete-zone", zone)


@pytest.mark.parametrize("zone", ["ed25519.pq.example.", "ed25519-nsec3.pq.example."])
def test_missing_names_do_not_reach_powerdns(bed, zone):
    rng = random.Random(1)
    names = [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(6, 40))) for _ in range(3000)
    ]
    with bed.stopped("worker"), wire.connect(bed.auth, stranger()) as stream:
        before = bed.edge_health()["backend_queries"]
        for start in range(0, len(names), 50):
            batch = [query(f"{name}.{zone}", "A") for name in names[start : start + 50]]
            stream.sendall(wire.framed(*batch))
            assert {a.rcode() for a in wire.read_messages(stream, 50)} == {dns.rcode.NXDOMAIN}
        assert bed.edge_health()["backend_queries"] - before < 100


def test_an_answer_too_large_for_any_datagram_arrives_over_tcp(bed, tmp_path):
    zone, record = "large.unsigned.pq.example", " ".join(['"' + "x" * 250 + '"'] * 10)
    lines = [f'@ 60 TXT "{number:03}" {record}' for number in range(25)]
    lines += ["@ 60 SOA a. b. 1 2 3 4 5", f"@ 60 TXT {' '.join(record.split()[:8])}"]
    (tmp_path / "zone").write_text("\n".join(lines) + "\n")
    bed.run("pdnsutil", "load-zone", zone, tmp_path / "zone")
    try:
        bed.flush(zone)
        assert len(assert_as_powerdns(bed.auth, query(zone, options=[cookie()])).wire) > 65_000
    finally:
        bed.run("pdnsutil", "delete-zone", zone)


def test_only_a_frag_zone_and_only_with_proof_gets_past_1232(bed):
    source = stranger()
    proof = wire.proof(bed.auth, source)
    damaged = cookie(proof.to_wire()[:-1] + bytes([proof.to_wire()[-1] ^ 1]))

    def fits(label, sender=source, buffer=4096, options=(proof,)):
        return not is_cut(
            udp(bed.auth, query(f"{label}.pq.example.", buffer=buffer, options=options), sender)
        )

    assert fits("mldsa44-frag")
    assert fits("mldsa44-frag", "127.0.0.1", options=[])
    assert not fits("mldsa44")
    assert not fits("mldsa44", "127.0.0.1")
    assert not fits("mldsa87-frag", buffer=65535)
    assert not fits("mldsa44-frag", stranger())
    for unproved in ([], [cookie()], [damaged]):
        assert not fits("mldsa44-frag", options=unproved)
        assert fits("falcon512-frag", options=unproved)
    size = len(tcp(bed.auth, query("mldsa44-frag.pq.example.", options=[proof]), source).wire)
    assert (fits("mldsa44-frag", buffer=size), fits("mldsa44-frag", buffer=size - 1)) == (
        True,
        False,
    )


def test_a_maintainer_lists_an_address(bed):
    source, message = stranger(), query("mldsa44-frag.pq.example.", buffer=4096)
    network, maintainer = wire.network_of(source), {"token": bed.token}
    bed.api("addresses", method="POST", body={"network": source}, status=401)
    for bad, cause in (
        ("127.0.0.0/8", "too wide"),
        ("127.0.0.9/24", "host bits"),
        ("x\0", "write"),
    ):
        refusal = bed.api(
            "addresses", method="POST", body={"network": bad}, status=400, **maintainer
        )
        assert cause in refusal["detail"]
    assert is_cut(udp(bed.auth, message, source))

    assert (
        f"{network}  a lab"
        in bed.testbed("manage", "address", f" {network} ", "--note", "a lab").stdout
    )
    assert bed.api("addresses", **maintainer) == [{"network": network, "note": "a lab"}]
    eventually(lambda: not is_cut(udp(bed.auth, message, source)))
    bed.api(f"addresses/{network}", method="DELETE", status=204, **maintainer)
    eventually(lambda: is_cut(udp(bed.auth, message, source)))


def test_bind_and_the_edge_accept_each_others_cookies(bed, program, tmp_path):
    named, source = free_server(), stranger()
    (tmp_path / "conf").write_text(f"""
        options {{
            listen-on port {named.port} {{ {named.address}; }};
            recursion no; dnssec-validation no; pid-file none; session-keyfile none;
            cookie-secret "{bed.bed.secrets["cookie"][:32]}"; require-server-cookie yes;
        }};
        controls {{ }};
    """)
    with daemon([program("named"), "-g", "-4", "-c", "conf"], named, tmp_path):

        def bind_refuses(option):
            answer = udp(named.address, query("test.", options=[option]), source, named.port)
            return answer.rcode() == dns.rcode.BADCOOKIE

        assert not bind_refuses(wire.proof(bed.auth, source))
        assert bind_refuses(wire.proof(bed.auth, stranger()))
        theirs = wire.proof(named.address, source, named.port)
    large = query("mldsa44-frag.pq.example.", buffer=4096, options=[theirs])
    assert not is_cut(udp(bed.auth, large, source))


def test_a_query_for_a_cookie_alone(bed):
    def rcode_and_length(value):
        message = query(".", options=[cookie(value)])
        message.question = []
        answer = udp(bed.auth, message)
        return answer.rcode(), len(cookie_in(answer))

    assert rcode_and_length(b"8 bytes!") == (dns.rcode.NOERROR, 24)
    assert rcode_and_length(bytes(24)) == (dns.rcode.BADCOOKIE, 24)
    for length in (7, 9, 15, 41):
        assert rcode_and_length(bytes(length)) == (dns.rcode.FORMERR, 0)


@pytest.mark.parametrize("server", ["root", "parent", "children", "resolver"])
@pytest.mark.parametrize("send", [udp, tcp])
def test_transfers_notify_and_update_are_refused(bed, server, send):
    zone = {"root": ".", "parent": "pq.example."}.get(server, "p256.pq.example.")
    notify, update = query(zone, "SOA"), dns.update.UpdateMessage(zone)
    notify.set_opcode(dns.opcode.NOTIFY)
    update.add("new", 60, "A", "192.0.2.9")
    for message in (query(zone, "AXFR"), query(zone, "IXFR"), notify, update):
        answer = send(bed.bed.address(server), message)
        assert (answer.rcode(), any(answer.sections[1:])) == (dns.rcode.REFUSED, False)


def test_what_is_no_query_gets_an_error_no_larger_than_itself_or_nothing(bed):
    good = query("p256.pq.example.", id=1).to_wire()
    signed = query("p256.pq.example.", id=1)
    signed.use_tsig(dns.tsig.Key("key.", base64.b64encode(bytes(16)).decode()))
    cases = [
        (good[:20], dns.rcode.FORMERR),
        (good[:-3], dns.rcode.FORMERR),
        (good[:11] + b"\2" + good[12:] + good[-11:], dns.rcode.FORMERR),
        (good[:12] + b"\xc0\x0c" + good[-15:], dns.rcode.FORMERR),
        (good[:2] + b"\x10" + good[3:], dns.rcode.NOTIMP),
        (signed.to_wire(), dns.rcode.NOTAUTH),
    ]
    with wire.datagram_socket(bed.auth, stranger()) as sender:
        for message, rcode in cases:
            # Were either of these answered, that would be read below.
            sender.send(b"\0\2\x80" + good[3:])
            sender.send(good[:11])
            sender.send(message)
            reply = sender.recv(4096)
            assert (reply[:2], dns.message.from_wire(reply).rcode()) == (b"\0\1", rcode)
            assert len(reply) <= len(message)


def test_pipelined_queries_are_all_answered_however_they_are_split(bed):
    rng = random.Random(2)
    asked = [
        query(f"{rng.choice(('www', f'n{number}'))}.{rng.choice(ZONES).name}", "A", id=number)
        for number in range(150)
    ]
    with wire.connect(bed.auth, stranger()) as stream:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        data = wire.framed(*asked)
        while data:
            data = data[stream.send(data[: rng.choice((1, 7, 900))]) :]
        stream.shutdown(socket.SHUT_WR)
        answers = wire.read_messages(stream, len(asked))
        assert stream.recv(1) == b""
    assert {a.id: a.question for a in answers} == {q.id: q.question for q in asked}
    assert all(a.answer or a.authority for a in answers)


@pytest.mark.parametrize("server", ["auth", "resolver"])
def test_ipv6(bed, server):
    if not (ipv6 := bed.status()[server]["ipv6"]):
        pytest.skip("this machine has no ::1")
    before = bed.totals()["ipv6"]
    assert ask(ipv6["address"], "mldsa44.pq.example.", "TXT", port=ipv6["port"]).answer
    large = udp(ipv6["address"], query("mldsa44-frag.pq.example.", buffer=4096), port=ipv6["port"])
    assert len(large.wire) > 2420
    eventually(lambda: bed.totals()["ipv6"] == before + 3)


def test_a_publication_takes_effect_at_once(bed):
    name = "p384-nsec3.pq.example."
    script = f"""
from django.utils import timezone
from signer import catalogue, publishing
from webapp.zones.models import Zone
from e2e.harness import ask
for _ in range(5):
    for zone in ({name!r}, "p384.pq.example."):
        publishing.publish(catalogue.plans()[zone], timezone.now())
        for server in ({bed.auth!r}, {bed.resolver!r}):
            for asked in (zone, "absent." + zone):
                answer = ask(server, asked, "SOA")
                (soa,) = (r[0] for r in answer.answer + answer.authority if r.rdtype == 6)
                print(soa.serial - Zone.objects.get(name=zone).serial)
"""
    assert bed.testbed("manage", "shell", "-v0", "-c", script).stdout.split() == ["0"] * 40


@pytest.mark.parametrize("label", ["mldsa44", "falcon512-live", "mayo2-nsec3", "p256-badsig"])
def test_a_zone_file_is_downloaded_from_its_page(bed, page, label):
    name = f"{label}.pq.example."
    page.goto(f"/algorithms/{label.partition('-')[0]}")
    page.get_by_role("link", name=name, exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the zone file").click()
    text = download.value.path().read_text()
    assert verify_zone(text.encode(), name).valid == (label != "p256-badsig")
    keys, *signatures = ask(bed.auth, name, "DNSKEY").answer
    assert all(base64.b64encode(key.key).decode() in text for key in keys)
    assert (base64.b64encode(signatures[0][0].signature).decode() in text) != label.endswith("live")


def test_the_root_has_a_page_and_an_unknown_zone_has_none(bed):
    assert verify_zone(bed.http("/zones/root/file")[1].encode(), ".").valid
    assert {bed.http(f"/zones/{name}")[0] for name in ("nope.example", "a%20b", "a%00")} == {404}
