"""The services' settings with their defaults, and the config file, which also holds the projects' policies."""

import hashlib
import hmac
import ipaddress
import os
import tomllib
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from crowdjury.errors import UserError
from crowdjury.model.policy import Policy, as_list, explain, lower_case, make_policy, plain_keys
from crowdjury.private import kept_secret

CONFIG_FILE = "crowdjury.toml"
MAX_CONFIG_BYTES = 1_000_000
DEFAULT_PORT = 9090
WEBHOOK_HEADER = "X-Crowdjury-Secret"
BACKEND_USER = "crowdjury-backend"  # the name under which Label Studio logs in


def derive(secret: str, purpose: str) -> str:
    """A secret for one purpose, which does not give away the one that it comes from."""
    return hmac.new(secret.encode(), f"crowdjury {purpose}".encode(), hashlib.sha256).hexdigest()


@cache
def _stretch(password: str, salt: str) -> str:
    """A chosen password may be weak, so make each guess at it slow."""
    return hashlib.scrypt(password.encode(), salt=salt.encode(), n=2**14, r=8, p=5).hex()


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def _with_host(address: str, host: str) -> str:
    parts = urlsplit(address)
    port = f":{parts.port}" if parts.port else ""
    return parts._replace(netloc=(f"[{host}]" if ":" in host else host) + port).geturl()


def _browsable(address: str) -> str:
    """A server can listen on 0.0.0.0, but a browser cannot go there."""
    return _with_host(address, "localhost") if urlsplit(address).hostname in ("0.0.0.0", "::") else address


def check_address(value: str) -> str:
    value = value.strip().rstrip("/")
    parts = urlsplit(value)
    if value and (parts.scheme not in ("http", "https") or not parts.hostname):
        raise ValueError("must start with http:// or https://, as in http://localhost:8080")
    if parts.username or parts.query or parts.fragment:
        raise ValueError("must be a plain address, with no login and nothing after ? or #")
    return value


Address = Annotated[str, AfterValidator(check_address)]
Link = Annotated[Address, AfterValidator(_browsable)]


class Settings(BaseSettings):
    """From the environment, else `.env`, else the top of crowdjury.toml. Unaliased names take `CROWDJURY_`."""

    model_config = SettingsConfigDict(
        env_prefix="CROWDJURY_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
    )

    label_studio_url: Address = Field("http://localhost:8080", validation_alias="label_studio_url")
    label_studio_api_key: SecretStr = Field(SecretStr(""), validation_alias="label_studio_api_key")
    redis_url: SecretStr = Field(SecretStr(""), validation_alias="redis_url")  # empty: the private Redis
    basic_auth_user: str = Field("", validation_alias="basic_auth_user")
    basic_auth_pass: SecretStr = Field(SecretStr(""), validation_alias="basic_auth_pass")

    host: str = "127.0.0.1"
    port: int = Field(DEFAULT_PORT, ge=1, le=65535)
    backend_url: Address = ""  # where Label Studio reaches us
    public_url: Link = ""  # where a browser reaches us
    label_studio_public_url: Link = ""  # where a browser reaches Label Studio
    webhook_secret: SecretStr = SecretStr("")
    notify_url: SecretStr = SecretStr("")  # where messages to the lead go, as Apprise takes it
    allowed_projects: Annotated[tuple[int, ...], NoDecode, BeforeValidator(as_list)] = ()  # empty: all
    read_only: bool = False  # the dashboard offers no actions
    state_dir: Path = Field(default_factory=lambda: Path.home() / ".local" / "state" / "crowdjury")
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(lower_case)] = "info"

    interval: float = Field(30, gt=0)  # seconds between probes of an idle project
    full_read_interval: float = Field(3600, gt=0)  # a full read catches what counts and stamps cannot show
    abandoned_after: float = Field(600, gt=0)  # an untaken slot is then presumed to be held by someone who left
    lock_seconds: float = Field(30, ge=1)  # how long a killed job keeps others off its project
    slice_seconds: float = Field(10, gt=0)  # a long job then gives way to other projects
    small_project: int = Field(1000, ge=0)  # tasks; up to this many, every vote gets a full fit
    timeout: float = Field(60, gt=0)  # of one request to Label Studio

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # `load_settings` passes the file's keys as arguments, and the environment outranks the file.
        return env_settings, dotenv_settings, init_settings

    @field_validator("redis_url")
    @classmethod
    def _redis_scheme(cls, url: SecretStr) -> SecretStr:
        if url and not url.get_secret_value().startswith(("redis://", "rediss://", "unix://")):
            raise ValueError("must start with redis://, rediss:// or unix://, as in redis://localhost:6379/0")
        return url

    @model_validator(mode="after")
    def _whole_credentials(self) -> Self:
        if bool(self.basic_auth_user) != bool(self.basic_auth_pass):
            raise ValueError("set both BASIC_AUTH_USER and BASIC_AUTH_PASS, or neither")
        return self

    @property
    def redis_socket(self) -> Path:
        return self.state_dir.absolute() / "redis.sock"

    @property
    def redis_address(self) -> str:
        return self.redis_url.get_secret_value() or f"unix://{self.redis_socket}"

    @property
    def on_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def secret(self) -> str:
        """The owner's login, unless BASIC_AUTH_USER and BASIC_AUTH_PASS are set."""
        return kept_secret(self.state_dir / "secret")

    @property
    def login_headers(self) -> dict[str, str]:
        """What logs a script in."""
        if not self.basic_auth_user:
            return {"Authorization": f"Bearer {self.secret}"}
        login = f"{self.basic_auth_user}:{self.basic_auth_pass.get_secret_value()}"
        return {"Authorization": f"Basic {b64encode(login.encode()).decode()}"}

    def login_link(self, path: str = "/") -> str:
        """What logs a browser in, or makes it ask for the password. Never log it."""
        return self.dashboard_url + path + ("" if self.basic_auth_user else f"?secret={self.secret}")

    @property
    def link_command(self) -> str:
        """The command that prints the login link."""
        return "crowdjury dashboard" + ("" if self.port == DEFAULT_PORT else f" --port {self.port}")

    @property
    def hook_secret(self) -> str:
        """What a webhook must present. Annotators can read it, so it opens no more."""
        if self.webhook_secret:
            return self.webhook_secret.get_secret_value()
        source = self.label_studio_api_key.get_secret_value().strip() if self.basic_auth_user else self.secret
        return source and derive(source, "webhook")

    @property
    def backend_login(self) -> dict[str, str]:
        """Label Studio's own login, as an ML backend's fields. It opens only /setup and /predict.

        The password changes with the webhook's secret, so a worker that finds it refused renews both.
        """
        chosen = self.basic_auth_pass.get_secret_value()
        source = _stretch(chosen, self.hook_secret) if chosen else self.secret
        password = derive(source, f"backend {self.hook_secret}")
        return {"auth_method": "BASIC_AUTH", "basic_auth_user": BACKEND_USER, "basic_auth_pass": password}

    @property
    def own_url(self) -> str:
        """Where this machine reaches the server."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    @property
    def dashboard_url(self) -> str:
        return self.public_url or self.own_url

    @property
    def label_studio_link(self) -> str:
        return self.label_studio_public_url or self.label_studio_url

    def label_studio_link_from(self, host: str | None) -> str:
        """The link for a browser that knows this machine as `host`. On another machine, localhost is no use to it."""
        link = self.label_studio_link
        return (
            _with_host(link, host) if host and is_loopback(urlsplit(link).hostname) and not is_loopback(host) else link
        )

    def allows(self, project: int) -> bool:
        return not self.allowed_projects or project in self.allowed_projects


def load_settings() -> Settings:
    values = {key: value for key, value in read_config().items() if key not in ("defaults", "projects")}
    try:
        return Settings(**values)
    except ValidationError as error:
        raise UserError(f"A setting is wrong. {explain(error, Settings)}") from None


def load_policy(
    project: int | None = None, overrides: Mapping[str, Any] | None = None, config: Path | None = None
) -> Policy:
    return policy_from(read_config(config), project, overrides)


def policy_from(tables: Mapping[str, Any], project: int | None, overrides: Mapping[str, Any] | None) -> Policy:
    """A project's policy. Each key comes from `overrides`, else `[projects.ID]`, else `[defaults]`."""
    merged: dict[str, Any] = {}
    for layer in (tables.get("defaults", {}), tables.get("projects", {}).get(str(project), {}), overrides or {}):
        merged = _overlay(merged, plain_keys(layer))
    return make_policy(merged)


def read_config(path: Path | None = None) -> dict[str, Any]:
    """The config file's tables: the one named, else `CROWDJURY_CONFIG`, else ./crowdjury.toml if there is one."""
    named = path or os.environ.get("CROWDJURY_CONFIG")
    path = Path(named or CONFIG_FILE)
    if not named and not path.exists():
        return {}
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise UserError(f"{path} is over the limit of {MAX_CONFIG_BYTES:,} bytes for a config file.")
        tables = plain_keys(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError as error:
        raise UserError(f"Cannot read the config file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from None
    _check_tables(tables, path)
    return tables


def _check_tables(tables: Mapping[str, Any], path: Path) -> None:
    for key in tables:
        if key in Policy.model_fields:
            place = "[defaults.questions.NAME]" if key == "questions" else "[defaults] or [projects.ID]"
            raise UserError(f"{path}: {key!r} belongs under {place}.")
        if key not in ("defaults", "projects", *Settings.model_fields):
            known = ", ".join(Settings.model_fields)
            raise UserError(f"{path}: unknown key {key!r}; the keys are [defaults], [projects.ID], {known}.")
    projects = tables.get("projects", {})
    if not isinstance(projects, dict) or not all(key.isdigit() and isinstance(projects[key], dict) for key in projects):
        raise UserError(f"{path}: name each project's table by its number, as in [projects.7].")
    if not isinstance(tables.get("defaults", {}), dict):
        raise UserError(f"{path}: defaults must be a table, written [defaults].")


def _overlay(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        both_tables = isinstance(value, Mapping) and isinstance(under.get(key), Mapping)
        merged[key] = _overlay(under[key], value) if both_tables else value
    return merged
