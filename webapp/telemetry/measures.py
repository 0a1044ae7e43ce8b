"""The measures that the edge counts, as the API and Prometheus describe them."""

from typing import Any

from ninja import Field, Schema

INFERRED = "Inferred. "


def _count(description: str) -> Any:
    return Field(default=0, description=description)


class Totals(Schema):
    queries: int = _count("Queries answered.")
    udp: int = _count("Queries over UDP.")
    tcp: int = _count("Queries over TCP.")
    ipv6: int = _count("Queries over IPv6.")
    dnssec_ok: int = _count("Queries with DO set.")
    with_cookie: int = _count("Queries with a cookie.")
    with_valid_cookie: int = _count("Queries with a valid server cookie.")
    refused: int = _count("Replies with an error other than SERVFAIL and NXDOMAIN.")
    failed: int = _count("Replies with SERVFAIL.")
    bytes_in: int = _count("Bytes of queries.")
    bytes_out: int = _count("Bytes of replies.")
    signed_answers: int = _count("Answers to DO queries, a retry not counted again.")
    signed_answer_bytes: int = _count("The full size of those answers.")
    truncated: int = _count("UDP replies with TC set.")
    cut_by_buffer: int = _count("Truncated: larger than the client's buffer.")
    cut_by_limit: int = _count("Truncated: larger than the zone sends over UDP.")
    cut_as_unproved: int = _count("Truncated: the zone sends that much only with a valid cookie.")
    cut_by_budget: int = _count("Truncated: the network had used up its bytes.")
    cut_as_busy: int = _count("Truncated: too many queries were waiting for PowerDNS.")
    cut_as_any: int = _count("Truncated: the type was ANY.")
    tcp_fallbacks: int = _count(INFERRED + "Truncated queries that came back over TCP in 10 s.")
    fallback_microseconds: int = _count(INFERRED + "The time that those took to come back.")
    never_retried: int = _count(INFERRED + "Truncated queries that did not come back in 10 s.")
    not_followed: int = _count("Truncated or fragmented replies that there was no room to follow.")
    fragmented: int = _count("Datagrams larger than the link's MTU.")
    repeated_unchanged: int = _count(INFERRED + "Asked again after fragments, in the same way.")
    repeated_smaller: int = _count(INFERRED + "Asked again after fragments, with a smaller buffer.")
    repeated_over_tcp: int = _count(INFERRED + "Asked again after fragments, over TCP.")


DESCRIPTIONS = {name: field.description or "" for name, field in Totals.model_fields.items()}
INFERRED_MEASURES = [name for name, text in DESCRIPTIONS.items() if text.startswith(INFERRED)]
CUTS = {
    "buffer": ("cut_by_buffer", "larger than the client’s buffer"),
    "limit": ("cut_by_limit", "over the zone’s limit for UDP"),
    "unproved": ("cut_as_unproved", "large, and no valid cookie"),
    "budget": ("cut_by_budget", "over the network’s budget"),
    "busy": ("cut_as_busy", "the server was busy"),
    "any": ("cut_as_any", "the type was ANY"),
}
