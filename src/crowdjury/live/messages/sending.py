"""Send messages through Apprise. Only a process that sends imports it, as it loads over a hundred services."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from crowdjury.errors import UserError
from crowdjury.live.messages.outbox import CLAIM_SECONDS, Outbox
from crowdjury.settings import Settings

log = logging.getLogger(__name__)

# Apprise's own 4 s would take a slow receiver for a failed one, which would then get the message twice.
REPLY_SECONDS = 30
STOP_SECONDS = 3  # for the message under way, when the worker stops


def receivers(settings: Settings) -> list[Any]:
    """One of Apprise's services for each address."""
    with _no_logs():
        import apprise
        from apprise.utils.parse import parse_urls

        asset = apprise.AppriseAsset(app_id="crowdjury", app_desc="crowdjury", app_url="", image_url_mask="")
        found: list[Any] = []
        for address in parse_urls(settings.notify_url.get_secret_value()) or [""]:
            try:
                service = apprise.Apprise.instantiate(address, asset) or apprise.Apprise.instantiate(
                    _as_webhook(address), asset
                )
            except ValueError:
                service = None
            if not service:
                raise UserError(
                    f"Address {len(found) + 1} in CROWDJURY_NOTIFY_URL is none that Apprise knows. Give a webhook's "
                    "https:// address, Slack's too, or one such as mailtos://USER:PASSWORD@example.com."
                )
            service.socket_read_timeout = max(service.socket_read_timeout, REPLY_SECONDS)
            found.append(service)
    return found


def send(service: Any, title: str, body: str) -> bool:
    import apprise

    with _no_logs():
        return bool(apprise.Apprise(service).notify(body, title, body_format=apprise.NotifyFormat.TEXT))


def run_sender(settings: Settings) -> None:
    """The whole life of a process that a worker starts, so that no job waits for a receiver."""
    outbox, stopping = Outbox(settings), False

    def stop(*_: Any) -> None:
        nonlocal stopping
        stopping = True
        signal.alarm(STOP_SECONDS)

    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, stop)
    try:
        while not stopping:
            signal.alarm(CLAIM_SECONDS - 1)  # a receiver can trickle its reply for ever
            if not send_next(settings, outbox):
                return
    except UserError as error:
        log.error("%s", error)
        sys.exit(1)


def send_next(settings: Settings, outbox: Outbox) -> bool:
    """Try a message that is due, at the addresses that lack it. False if there is none."""
    if not (message := outbox.claim()):
        return False
    try:
        services = receivers(settings)
    except UserError as error:
        log.error("%s", error)
        services = []
    reached = message.reached
    for place, service in enumerate(services):
        if not reached >> place & 1 and send(service, message.title, message.body):
            reached |= 1 << place
    outbox.settle(message, reached, sent=bool(services) and all(reached >> at & 1 for at in range(len(services))))
    return True


def _as_webhook(address: str) -> str:
    """Apprise calls a plain webhook json://, and passes on only the parameters that begin with a dash."""
    parts = urlsplit(address)
    query = "&".join(f"-{each}" for each in parts.query.split("&") if each)
    return parts._replace(scheme={"http": "json", "https": "jsons"}.get(parts.scheme, ""), query=query).geturl()


@contextmanager
def _no_logs() -> Iterator[None]:
    """The address is a secret, and Apprise and the libraries under it log parts of it."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)
