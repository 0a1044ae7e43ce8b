"""Where alerts go: to a webhook, or by e-mail."""

import http.client
import json
import urllib.request
from collections.abc import Sequence
from urllib.parse import SplitResult, unquote, urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend
from django.core.validators import validate_email

from pqdns import InputError
from pqdns.lookup import NoAnswer
from webapp.operations.faults import Fault

from ..models import AlertRoute

TIMEOUT_SECONDS = 20
LINES_FOR_A_KIND = 10
SMTP_PORTS = {"smtp": 25, "smtps": 465}


def checked(url: str, recipient: str = "", sender: str = "") -> AlertRoute:
    """With a recipient, the URL is the mail server's."""
    schemes = tuple(SMTP_PORTS) if recipient else ("https", "http")
    try:
        parts = urlsplit(url := url.strip())
        is_whole = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if not (is_whole and url.isascii() and url.isprintable() and " " not in url):
        raise InputError(
            f"write the URL as {schemes[0]}://HOST or {schemes[1]}://HOST, with any special "
            "character of a password percent-encoded"
        )
    sender = sender or (recipient and f"pqdns@{settings.DOMAIN.rstrip('.')}")
    for address in filter(None, (recipient.strip(), sender.strip())):
        try:
            validate_email(address)
        except ValidationError:
            raise InputError(f"{address!r} is not an e-mail address") from None
    return AlertRoute(url=url, recipient=recipient.strip(), sender=sender.strip())


def send(route: AlertRoute, title: str, firing: Sequence[Fault], resolved: Sequence[Fault]) -> None:
    title = f"pqdns at {settings.DOMAIN.rstrip('.')}: {title}"
    text = "\n".join([*_lines("", firing), *_lines("Over: ", resolved), settings.URL])
    try:
        if route.recipient:
            server = _mail_server(urlsplit(route.url))
            EmailMessage(title, text, route.sender, [route.recipient], connection=server).send()
        else:
            lists = {"firing": firing, "resolved": resolved}
            body = {name: [fault.model_dump() for fault in each] for name, each in lists.items()}
            _post(route.url, {"text": f"{title}\n{text}", "domain": settings.DOMAIN, **body})
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise NoAnswer(f"cannot send to {route}: {error}") from None


def _lines(lead: str, faults: Sequence[Fault]) -> list[str]:
    """A hundred faults of one kind must not hide the only one of another."""
    lines = []
    for kind in dict.fromkeys(fault.kind for fault in faults):
        messages = [fault.message for fault in faults if fault.kind == kind]
        more = len(messages) - LINES_FOR_A_KIND
        lines += messages[:LINES_FOR_A_KIND] + [f"And {more} more of this kind."] * (more > 0)
    return [lead + line for line in lines]


def _mail_server(url: SplitResult) -> EmailBackend:
    return EmailBackend(
        url.hostname,
        url.port or SMTP_PORTS[url.scheme],
        unquote(url.username or ""),
        unquote(url.password or ""),
        # A password never travels in the clear.
        use_tls=url.scheme == "smtp" and bool(url.username),
        use_ssl=url.scheme == "smtps",
        timeout=TIMEOUT_SECONDS,
    )


def _post(url: str, body: object) -> None:
    headers = {"Content-Type": "application/json", "User-Agent": "pqdns"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
        # The library follows a redirect with a GET, and so without the alert.
        if reply.url != url:
            raise ValueError("it redirects; give the URL that it leads to")
