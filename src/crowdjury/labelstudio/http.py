"""Authenticated requests to Label Studio, with retries, and errors that name their fix."""

import os
import time
from typing import Any

import msgspec
import requests
from requests.adapters import HTTPAdapter, Retry

from crowdjury.errors import UserError
from crowdjury.settings import Settings

TOKEN_FIX = "Set LABEL_STUDIO_API_KEY to a personal access token, from Account & Settings in Label Studio."
RENEW_AFTER = 280  # seconds; an access token lasts 300


class LabelStudioError(UserError):
    """`body` is Label Studio's own answer. It may quote task data, so it is no part of the message."""

    def __init__(self, message: str, status: int = 0, body: str = "") -> None:
        super().__init__(message)
        self.status, self.body = status, body

    @property
    def blocked_address(self) -> bool:
        """Label Studio answers 403 both to an address that it will not call and to a user without the right."""
        return self.status == 403 and _names_an_address(self.body)


class UnknownPathError(LabelStudioError):
    """The answer did not come from Label Studio's API: the address is wrong, or this version lacks the endpoint."""


def _names_an_address(body: str) -> bool:
    return "provided URL" in body or "reserved network address" in body


class _Retry(Retry):
    def is_retry(self, method: str, status_code: int, has_retry_after: bool = False) -> bool:
        # A failed POST may have been stored all the same, unless it was turned away at the door.
        return status_code == 429 or super().is_retry(method, status_code, has_retry_after)

    def get_retry_after(self, response: Any) -> float | None:
        seconds = super().get_retry_after(response)
        return seconds and min(seconds, 10)


class Connection:
    def __init__(self, settings: Settings, retries: int = 3) -> None:
        self.url = settings.label_studio_url
        self.timeout = settings.timeout
        self.reads = self.writes = 0
        self._token = settings.label_studio_api_key.get_secret_value().strip()
        if not self._token:
            raise UserError(f"There is no Label Studio token. {TOKEN_FIX}")
        if not (self._token.isascii() and self._token.isprintable()) or " " in self._token:
            raise UserError(f"The token has a space or a stray character in it. {TOKEN_FIX}")
        # A personal access token is a JWT, and only buys access tokens. A legacy token is sent as it is.
        self._personal = self._token.count(".") == 2
        self._header = "" if self._personal else f"Token {self._token}"
        self._renewed_at = 0.0
        retry = _Retry(
            total=retries,
            other=0,
            backoff_factor=0.25,
            status_forcelist=(500, 502, 503, 504),
            allowed_methods=("GET", "PATCH", "DELETE"),
            raise_on_status=False,
        )
        self._session = requests.Session()
        self._session.verify = os.environ.get("SSL_CERT_FILE") or True  # REQUESTS_CA_BUNDLE outranks this
        self._session.mount(self.url, HTTPAdapter(max_retries=retry))

    def call(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        return self.decode(self.send(method, path, body, **params))

    def send(self, method: str, path: str, body: Any = None, **params: Any) -> requests.Response:
        if method == "GET":
            self.reads += 1
        else:
            self.writes += 1
        if not self._header or (self._personal and time.monotonic() - self._renewed_at > RENEW_AFTER):
            self._refresh()
        response = self._request(method, path, body, params)
        if response.status_code == 401 and self._personal:
            self._refresh()
            response = self._request(method, path, body, params)
        return self._checked(response, f"{method} {path}")

    def decode(self, response: requests.Response) -> Any:
        try:
            return msgspec.json.decode(response.content) if response.content else None
        except msgspec.DecodeError:
            raise self._not_label_studio() from None

    def _refresh(self) -> None:
        self._header, self._renewed_at = "", time.monotonic()
        response = self._request("POST", "/api/token/refresh/", {"refresh": self._token}, {})
        if response.status_code in (400, 401):
            raise LabelStudioError(f"Label Studio refused the token: it is wrong or revoked. {TOKEN_FIX}", 401)
        self._header = f"Bearer {self.decode(self._checked(response, 'the token refresh'))['access']}"

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._header:
            request.headers["Authorization"] = self._header
        return request

    def _request(self, method: str, path: str, body: Any, params: dict[str, Any]) -> requests.Response:
        try:
            # No redirect is followed, so the token goes to LABEL_STUDIO_URL and nowhere else.
            return self._session.request(
                method,
                self.url + path,
                params=params,
                json=body,
                auth=self._authorize,
                timeout=(min(self.timeout, 10), self.timeout),
                allow_redirects=False,
            )
        except requests.exceptions.SSLError:
            raise LabelStudioError(
                f"Cannot verify the certificate of {self.url}. For a private certificate authority, "
                "set REQUESTS_CA_BUNDLE to its PEM file."
            ) from None
        except requests.RequestException as error:
            if "timed out" in str(error):
                raise LabelStudioError(
                    f"Label Studio at {self.url} did not answer within {self.timeout:g} s. "
                    "If it is merely slow, raise CROWDJURY_TIMEOUT."
                ) from None
            raise LabelStudioError(
                f"Cannot reach Label Studio at {self.url}. Start it, or correct LABEL_STUDIO_URL. "
                "Inside a container, localhost is the container itself: use the service's name."
            ) from None
        except OSError:
            raise LabelStudioError("REQUESTS_CA_BUNDLE or SSL_CERT_FILE names a file that is not there.") from None

    def _not_label_studio(self) -> LabelStudioError:
        return UnknownPathError(
            f"What answers at {self.url} is not Label Studio's API. Set LABEL_STUDIO_URL to its front page, "
            "with the path prefix if it has one, and without /projects or /api."
        )

    def _checked(self, response: requests.Response, what: str) -> requests.Response:
        status = response.status_code
        if status < 300:
            return response
        if status < 400:
            raise LabelStudioError(
                f"{self.url} redirects elsewhere, and the token is sent nowhere else. "
                "Set LABEL_STUDIO_URL to the final address (often https:// in place of http://)."
            )
        if status == 401 and "legacy" in response.text.lower():
            raise LabelStudioError(f"This is a legacy token, and Label Studio has those switched off. {TOKEN_FIX}", 401)
        if status == 401:
            raise LabelStudioError(f"Label Studio refused the token. {TOKEN_FIX}", 401)
        # Only Label Studio's own 404 may mean that a project or a task is gone, never a proxy's.
        if status in (404, 405) and '"detail"' not in response.text:
            raise self._not_label_studio()
        advice = " It is busy or unwell: see its log." if status == 429 or status >= 500 else ""
        if status == 403 and not _names_an_address(response.text):
            advice = (
                " The token's user may not do that. Use the token of a member of the project's organization; "
                "in Enterprise, an Owner's or an Administrator's."
                if '"detail"' in response.text
                else " A proxy or a firewall in front of it seems to refuse us. Let /api/ through."
            )
        raise LabelStudioError(f"Label Studio answered {status} to {what}.{advice}", status, response.text)
