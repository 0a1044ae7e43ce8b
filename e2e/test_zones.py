"""Every zone, through our recursor, stock Unbound and dnspython."""

import itertools
import random
import time

import dns.dnssec
import dns.name
import dns.rcode
import dns.rdatatype
import pytest

from .harness import ask, security
from .published import ZONES

EXTENDED_ERRORS = {"badsig": 6, "expired": 7, "nosig": 10}
every_zone = pytest.mark.parametrize("zone", ZONES, ids=lambda zone: zone.name)


def content(answer):
    types = [dns.rdatatype.to_text(rrset.rdtype) for rrset in answer.answer]
    return dns.rcode.to_text(answer.rcode()), [kind for kind in types if kind != "RRSIG"]


def signatures(answer):
    return [rrsig for rrset in answer.answer if rrset.covers for rrsig in rrset]


def test_status_lists_exactly_the_promised_zones(bed):
    fields = ("name", "algorithm", "number", "case", "expect")
    listed = [tuple(zone[field] for field in fields) for zone in bed.status()["zones"]]
    assert listed == [zone[:5] for zone in ZONES]


@every_zone
def test_our_recursor_finds_what_is_expected(bed, zone):
    shuffle = random.Random(zone.name)
    for name, rdtype, rcode, types in zone.questions:
        clients = list(itertools.product((False, True), repeat=2))
        # Each kind of client is sometimes the one that finds the cache cold.
        for tcp, knows_dnssec in shuffle.sample(clients, len(clients)):
            spelt = "".join(shuffle.choice((letter, letter.upper())) for letter in name)
            flags = "RD AD" if knows_dnssec else "RD"
            answer = ask(bed.resolver, spelt, rdtype, tcp=tcp, do=knows_dnssec, flags=flags)
            asked = (spelt, rdtype, tcp, knows_dnssec)
            if zone.expect == "bogus":
                assert content(answer) == ("SERVFAIL", []), asked
                if knows_dnssec:
                    (error,) = answer.extended_errors()
                    assert error.code == EXTENDED_ERRORS[zone.case], asked
            else:
                assert content(answer) == (rcode, types), asked
                assert security(answer) == (zone.expect if knows_dnssec else "insecure"), asked


@pytest.mark.parametrize("case", EXTENDED_ERRORS)
def test_checking_off_gives_the_data_and_does_not_make_it_good(bed, case):
    zone = next(zone for zone in ZONES if (zone.algorithm, zone.case) == ("falcon512", case))
    bed.flush(zone.name)
    for name, rdtype, rcode, types in zone.questions:
        unchecked = ask(bed.resolver, name, rdtype, flags="RD AD CD")
        assert (content(unchecked), security(unchecked)) == ((rcode, types), "insecure")
        assert security(ask(bed.resolver, name, rdtype)) == "bogus"


@every_zone
def test_stock_unbound_judges_as_promised(unbound, zone):
    address, port = unbound
    for name, rdtype, rcode, types in zone.questions:
        answer = ask(address, name, rdtype, port=port)
        assert security(answer) == zone.expect_of_stock, (name, rdtype)
        assert zone.expect_of_stock == "bogus" or content(answer) == (rcode, types)


@pytest.mark.parametrize(
    "zone", [zone for zone in ZONES if zone.algorithm == "mldsa44"], ids=lambda zone: zone.case
)
def test_dnspython_judges_the_ml_dsa_zones_as_served(bed, zone):
    origin = dns.name.from_text(zone.name)
    key_set = ask(bed.auth, zone.name, "DNSKEY").answer[0]
    ours = [key for key in key_set if key.algorithm == 18]
    (ksk,) = (key for key in ours if key.flags == 257)
    assert dns.dnssec.make_ds(origin, ksk, "SHA256") in ask(bed.resolver, zone.name, "DS").answer[0]

    def validates(rrset, section):
        rrsigs = [s for r in section if (r.name, r.covers) == (rrset.name, rrset.rdtype) for s in r]
        try:
            rrsig = next(rrsig for rrsig in rrsigs if rrsig.algorithm == 18)
            dns.dnssec.validate_rrsig(rrset, rrsig, {origin: key_set})
        except (StopIteration, dns.dnssec.ValidationFailure):
            return False
        return True

    answers = [ask(bed.auth, name, rdtype) for name, rdtype, *_ in zone.questions]
    sections = [answer.answer + answer.authority for answer in answers]
    results = {validates(r, section) for section in sections for r in section if not r.covers}
    assert results == {zone.case in ("valid", "nsec3", "live", "frag", "dual", "dual-badclassic")}


@every_zone
def test_a_zone_is_built_as_its_case_says(bed, zone):
    keys, text = ask(bed.auth, zone.name, "DNSKEY"), ask(bed.auth, zone.name, "TXT")
    (line,) = text.answer[0][0].strings
    assert f"Expect {zone.expect}. See {bed.url}" in line.decode()

    is_dual = zone.case.startswith(("dual", "downgrade"))
    signers = {"nosig": [], "unsigned": [], "downgrade": [13]}.get(
        zone.case, [13, zone.number] if is_dual else [zone.number]
    )
    assert sorted(rrsig.algorithm for rrsig in signatures(text)) == signers
    if zone.algorithm:
        flags = sorted(key.flags for key in keys.answer[0] if key.algorithm == zone.number)
        assert flags == ([257] if zone.algorithm == "uov" else [256, 257])
    for rrsig in signatures(keys):
        days_left = (rrsig.expiration - time.time()) / 86400
        assert days_left < -2 if zone.case == "expired" else days_left > 6

    denial = {rrset.rdtype.name for rrset in ask(bed.auth, f"absent.{zone.name}", "A").authority}
    chain = {"nsec3": {"NSEC3"}, "unsigned": set()}.get(zone.case, {"NSEC"})
    assert denial - {"SOA", "RRSIG"} == chain


def test_the_parameters_of_an_nsec3_zone_validate(bed):
    answer = ask(bed.resolver, "falcon512-nsec3.pq.example.", "NSEC3PARAM")
    assert (security(answer), str(answer.answer[0][0])) == ("secure", "1 0 0 -")


def test_three_servers_make_a_real_hierarchy(bed):
    for server, cut in [("root", "pq.example."), ("parent", "p256.pq.example.")]:
        referral = ask(bed.bed.address(server), "www.p256.pq.example.", "A", flags="")
        assert not referral.answer
        assert {(str(r.name), r.rdtype.name) for r in referral.authority} >= {
            (cut, "NS"),
            (cut, "DS"),
        }


def test_the_recursor_knows_no_name_outside_our_root(bed):
    answer = ask(bed.resolver, "www.example.com.", "A")
    assert (content(answer), security(answer)) == (("NXDOMAIN", []), "secure")
    assert str(next(r for r in answer.authority if r.rdtype.name == "SOA")[0].mname) == "ns.root."
