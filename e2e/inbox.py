"""A webhook and a mail server, for alerts to arrive at."""

import email
import email.policy
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from pqdns.daemons import free_server

from .harness import eventually


class Inbox:
    def __init__(self):
        self.posts, self.mails, self.refusals_left = [], [], 0

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def wait_for(self, kind, words, state="firing", seconds=120):
        """Gives the alert, once it has come both ways."""

        def posted():
            alerts = (alert for post in self.posts for alert in post[state])
            return next((a for a in alerts if a["kind"] == kind and words in a["message"]), None)

        alert = eventually(posted, seconds)
        line = "Over: " * (state == "resolved") + alert["message"]
        eventually(lambda: any(line in mail.get_content().splitlines() for mail in self.mails))
        return alert


@contextmanager
def receiving_alerts(bed, address="127.0.0.1"):
    inbox = Inbox()

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if is_refused := inbox.refusals_left > 0:
                inbox.refusals_left -= 1
            else:
                inbox.posts.append(body)
            self.send_response(503 if is_refused else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    mail = Controller(inbox, hostname=address, port=free_server().port, server_hostname="inbox")
    with ThreadingHTTPServer((address, 0), Hook) as hook:
        threading.Thread(target=hook.serve_forever).start()
        mail.start()
        try:
            url, smtp = (
                f"http://{address}:{hook.server_port}/s3cret",
                f"smtp://{address}:{mail.port}",
            )
            bed.testbed("manage", "alerts", "--webhook", url)
            bed.testbed("manage", "alerts", "--email", "ops@example.org", "--smtp", smtp)
            inbox.smtp = smtp
            yield inbox
        finally:
            mail.stop()
            hook.shutdown()
