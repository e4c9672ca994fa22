"""Register our backend and its webhook in a project, where Label Studio lets us, and take them out again."""

import re
import time
from operator import itemgetter
from typing import Any
from urllib.parse import urlsplit

from crowdjury.errors import UserError
from crowdjury.labelstudio.client import LabelStudio, webhook_url
from crowdjury.labelstudio.http import LabelStudioError, UnknownPathError
from crowdjury.labelstudio.params import fill_form, has_old_record
from crowdjury.labelstudio.record import Record
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.settings import BACKEND_USER, WEBHOOK_HEADER, Settings

BLOCKED = "Label Studio blocks its own calls to local and private addresses, as it does by default."
# Anyone who reads a backend makes Label Studio save it again, which can undo our write. So we check, and repeat.
_ATTEMPTS, _CHECK_AFTER = 5, 0.5


def our_backends(client: LabelStudio, project: int) -> list[dict[str, Any]]:
    """Our ML backends in a project, the oldest first.

    To answer, Label Studio calls each backend and then saves its whole row, which undoes an edit made in between.
    So ask sparingly, and never just as someone saves one.
    """
    backends = client.call("GET", "/api/ml/", project=project)
    return sorted((row for row in backends if row["model_version"] == MODEL_VERSION), key=itemgetter("id"))


def save_backend(
    client: LabelStudio, settings: Settings, project: int, backend: dict[str, Any] | None, url: str, record: Record
) -> dict[str, Any]:
    """Create or update it, and delete any other of ours with its webhook. Label Studio first checks `url`."""
    # With this title, the project may name our model version before any prediction exists.
    body = {
        "project": project,
        "url": url,
        "title": MODEL_VERSION,
        **_form(backend, record),
        **settings.backend_login,
    }
    addresses = {backend["url"]} if backend else set()
    for _ in range(_ATTEMPTS):
        try:
            saved = client.call(*(("PATCH", f"/api/ml/{backend['id']}") if backend else ("POST", "/api/ml/")), body)
        except LabelStudioError as error:
            raise _explain(error, url) from None
        time.sleep(_CHECK_AFTER)
        found = our_backends(client, project)
        backend = found[0] if found else None
        addresses |= {row["url"] for row in found}
        if backend:
            if len(found) == 1 and backend["extra_params"] == body["extra_params"]:
                for address in addresses:
                    if webhook_url(address) != webhook_url(url):
                        remove_webhooks(client, project, address)
                return backend
            for copy in found[1:]:
                delete(client, f"/api/ml/{copy['id']}")
        elif saved["model_version"] != MODEL_VERSION:
            client.call("DELETE", f"/api/ml/{saved['id']}")
            remove_webhooks(client, project, url)
            raise UserError(f"What Label Studio reaches at {url} is not crowdjury.")
    raise UserError(
        "Label Studio keeps undoing the change to the backend. Close its Model settings page and try again."
    )


def show_policy(client: LabelStudio, backend: dict[str, Any], record: Record) -> None:
    """Fill the backend's form in, and change nothing else. Label Studio refuses if it cannot reach the backend."""
    body = {key: backend[key] for key in ("project", "url", "auth_method")} | _form(backend, record)
    if backend["auth_method"] == "BASIC_AUTH":  # an empty password stands for the stored one
        body |= {"basic_auth_user": backend["basic_auth_user"], "basic_auth_pass": ""}
    client.call("PATCH", f"/api/ml/{backend['id']}", body)


def has_login(backend: dict[str, Any]) -> bool:
    """Whether the backend holds Label Studio's own password, and not none, an old one or the dashboard's."""
    refused = backend["state"] == "ER" and names_status(backend["error_message"] or "", 401)
    return (backend["auth_method"], backend["basic_auth_user"]) == ("BASIC_AUTH", BACKEND_USER) and not refused


def keeps_our_password(client: LabelStudio, backend: dict[str, Any]) -> bool:
    """Whether it holds the dashboard's password, which cannot be replaced because Label Studio refuses its address."""
    stored = backend["basic_auth_user"] not in (None, "", BACKEND_USER)
    return stored and backend["state"] == "DI" and bool(refusal(client, backend["url"]))


def renew_login(client: LabelStudio, settings: Settings, backend: dict[str, Any]) -> None:
    """Also the webhook's secret. Label Studio tries the password first, so a wrong one changes nothing."""
    body = {key: backend[key] for key in ("project", "url")} | settings.backend_login
    client.call("PATCH", f"/api/ml/{backend['id']}", body)
    save_webhook(client, settings, backend["project"], backend["url"])


def _form(backend: dict[str, Any] | None, record: Record) -> dict[str, str]:
    return {"extra_params": fill_form(record)} | ({"description": ""} if backend and has_old_record(backend) else {})


def remove_backends(client: LabelStudio, project: int, backends: list[dict[str, Any]]) -> None:
    for _ in range(_ATTEMPTS):
        for backend in reversed(backends):
            remove_webhooks(client, project, backend["url"])
            delete(client, f"/api/ml/{backend['id']}")
        time.sleep(_CHECK_AFTER)
        if not (backends := our_backends(client, project)):
            return
    raise UserError("The backend keeps coming back. Delete it under Settings > Model in Label Studio.")


def save_webhook(client: LabelStudio, settings: Settings, project: int, url: str) -> None:
    """Label Studio makes one along with the backend, but without our secret."""
    wanted = webhook_settings(settings)
    hooks = sorted(client.webhooks(project, url), key=itemgetter("id"))
    try:
        if not hooks:
            client.call("POST", "/api/webhooks/", {"project": project, "url": webhook_url(url), **wanted})
        elif any(hooks[0][key] != value for key, value in wanted.items()):
            client.call("PATCH", f"/api/webhooks/{hooks[0]['id']}/", wanted)
    except LabelStudioError as error:
        raise _explain(error, url) from None
    for copy in hooks[1:]:
        delete(client, f"/api/webhooks/{copy['id']}/")


def webhook_settings(settings: Settings) -> dict[str, Any]:
    headers = {WEBHOOK_HEADER: settings.hook_secret}
    return {"headers": headers, "is_active": True, "send_payload": True, "send_for_all_actions": True}


def remove_webhooks(client: LabelStudio, project: int, url: str) -> None:
    for hook in client.webhooks(project, url):
        delete(client, f"/api/webhooks/{hook['id']}/")


def delete(client: LabelStudio, path: str) -> None:
    """It is no fault if somebody else has just deleted it."""
    try:
        client.call("DELETE", path)
    except LabelStudioError as error:
        # For a missing backend, Label Studio sends its page for an unknown address.
        if error.status != 404 and not isinstance(error, UnknownPathError):
            raise


def refusal(client: LabelStudio, url: str) -> str:
    """Why Label Studio will not take both a backend and a webhook at this address, or "". Stores nothing."""
    # Both requests lack a required field. A blocked address is refused first, with 403.
    for path, body in (("/api/ml/", {"url": url}), ("/api/webhooks/", {"url": url, "actions": ["none"]})):
        try:
            client.call("POST", path, body)
        except LabelStudioError as error:
            if error.blocked_address:
                return BLOCKED
    host = urlsplit(url).hostname or ""
    if host != "localhost" and not {".", ":"} & set(host):  # it would take the backend, and silently make no webhook
        return f"Label Studio makes no webhook to {host!r}, because the name has no dot, unlike {host}.internal."
    return ""


def unreachable(url: str) -> str:
    local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    container = " If Label Studio runs in a container, localhost is that container itself." if local else ""
    return (
        f"Label Studio cannot reach crowdjury at {url}. Is `crowdjury up` running?{container} "
        "Connect with the address as Label Studio sees it: --backend-url, or Backend URL on the dashboard."
    )


def names_status(text: str, status: int) -> bool:
    """Whether Label Studio's account of a failed call has this HTTP status, and not just its digits in an address."""
    return bool(re.search(rf"\b{status}\b", text))


def _explain(error: LabelStudioError, url: str) -> UserError:
    if error.blocked_address:
        return UserError(BLOCKED)
    if error.status != 400:
        return error
    if names_status(error.body, 401) or "authentication" in error.body:
        return UserError(
            "Our server refused Label Studio. Run this command with the server's CROWDJURY_STATE_DIR, "
            "or its BASIC_AUTH_USER and BASIC_AUTH_PASS if it has them."
        )
    if "health check failed" in error.body or "resolve" in error.body:
        return UserError(unreachable(url))
    if names_status(error.body, 403):
        return UserError("Our server refused the project. Add it to the server's CROWDJURY_ALLOWED_PROJECTS.")
    return UserError(
        f"Label Studio does not accept {url} as an ML backend. Pass crowdjury's own address as --backend-url."
    )
