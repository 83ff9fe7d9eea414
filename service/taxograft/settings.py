"""The TAXOGRAFT_* environment variables."""

import os
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from taxograft.errors import SettingsError

PREFIX = "TAXOGRAFT_"


class Settings(BaseSettings):
    """Keyword arguments override the environment. An empty variable counts as unset."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True)

    api_key: SecretStr | None = None
    read_only_key: SecretStr | None = None
    database_url: SecretStr | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    encoder: str | None = None
    id_range: Annotated[tuple[int, int] | None, NoDecode] = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    llm_url: str | None = None
    llm_model: str | None = None
    llm_key: SecretStr | None = None
    llm_concurrency: int = Field(default=4, ge=1, le=64)
    llm_seconds: float = Field(default=120, gt=0, le=3600)
    redis_url: SecretStr | None = None

    @field_validator("id_range", mode="before")
    @classmethod
    def _split_range(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        first, _, last = value.partition("-")
        if not (first.isdecimal() and last.isdecimal() and int(first) <= int(last)):
            raise ValueError(f"{value!r} is not a range; write FIRST-LAST, such as 9000-9999")
        return int(first), int(last)

    @field_validator("llm_url")
    @classmethod
    def _check_llm_url(cls, url: str | None) -> str | None:
        if not url:
            return None
        parts = urlsplit(url := url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not url.isprintable():
            raise ValueError("write it like http://localhost:8080/v1")
        if "@" in parts.netloc or parts.query:
            raise ValueError(f"it takes no password or query; put the key in {PREFIX}LLM_KEY")
        return url

    @field_validator("llm_key")
    @classmethod
    def _check_llm_key(cls, key: SecretStr | None) -> SecretStr | None:
        # A key read from a file ends in a newline. An HTTP library's complaint about a header would quote the key.
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("it must be one line of ASCII")
        return SecretStr(text) if text else None

    @model_validator(mode="after")
    def _check_llm(self) -> Self:
        if self.llm_url and not self.llm_model:
            raise ValueError(f"{PREFIX}LLM_URL needs {PREFIX}LLM_MODEL to be set too, to the model's name")
        return self

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.read_only_key and self.api_key in (None, self.read_only_key):
            raise ValueError(f"{PREFIX}READ_ONLY_KEY needs {PREFIX}API_KEY to be set too, to another value")
        return self

    def environment(self) -> dict[str, str]:
        """What gives a child process these settings."""
        variables = dict(os.environ)
        for name, value in self:
            match value:
                case SecretStr():
                    value = value.get_secret_value()
                case (first, last):
                    value = f"{first}-{last}"
            variables[PREFIX + name.upper()] = "" if value is None else str(value)
        return variables


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        variable = f"{PREFIX}{str(fault['loc'][0]).upper()}: " if fault["loc"] else ""
        raise SettingsError(variable + fault["msg"].removeprefix("Value error, ")) from None
