"""What `crowdjury doctor` says of messages. It names the services, and never their addresses."""

from collections.abc import Iterator

from crowdjury.errors import UserError
from crowdjury.live.jobs.checks import Finding
from crowdjury.live.messages.outbox import Outbox
from crowdjury.live.messages.sending import receivers, send
from crowdjury.settings import Settings


def check_messages(settings: Settings, with_test: bool) -> Iterator[Finding]:
    try:
        yield Finding("ok", "messages", _check(settings, with_test))
    except UserError as error:
        yield Finding("FAIL", "messages", str(error))


def _check(settings: Settings, with_test: bool) -> str:
    if not settings.notify_url:
        if with_test:
            raise UserError("There is nowhere to send one. Set CROWDJURY_NOTIFY_URL.")
        return "off. To be told when a project is finished or needs you, set CROWDJURY_NOTIFY_URL"
    services = receivers(settings)
    names = " and ".join(str(service.service_name) for service in services)
    if with_test:
        body = f"You will be told here when a project is finished or needs you.\n{settings.dashboard_url}/"
        if refused := [str(each.service_name) for each in services if not send(each, "A test from crowdjury", body)]:
            raise UserError(f"The test could not be sent by {' or '.join(refused)}. Check CROWDJURY_NOTIFY_URL.")
        return f"a test was sent by {names}"
    if failed := Outbox(settings).failed():
        raise UserError(
            f"{failed:,} could not be sent by {names}, and will be tried again. Check CROWDJURY_NOTIFY_URL."
        )
    return f"go by {names}. `crowdjury doctor --send` sends a test"
