"""The servers' settings, from LAGSIFT_* environment variables."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from redis import ConnectionPool, RedisError

from lagsift.analyses.planning import MAX_WORK

_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LAGSIFT_", env_ignore_empty=True)

    redis_url: SecretStr = SecretStr("")
    api_keys: SecretStr = SecretStr("")
    """Comma-separated."""
    max_work: _Positive = MAX_WORK
    """The most estimated seconds of one core that a job may ask for."""
    max_run_seconds: _Positive = 4 * 3600
    max_body_bytes: Annotated[int, Field(gt=0)] = 512 * 2**20
    max_unfinished_jobs: Annotated[int, Field(gt=0)] = 2000
    """For each API key."""
    max_stored_bytes: Annotated[int, Field(gt=0)] | None = None
    """For each API key. By default one of several keys may hold as much as it leaves free."""
    stall_seconds: _Positive = 20
    """How long a request that has stopped arriving is waited for."""
    erase_seconds: _Positive = 300
    """How long deleted and expired data may stay on Redis's disk."""
    data_dir: Path | None = None
    """Redis's folder, if it is on this machine. The API then watches the room on its disk."""
    retention_seconds: _Positive = 7 * 24 * 3600
    """How long a series is kept after its upload, and a job after its end."""
    lease_seconds: _Positive = 10
    """How long a worker may be silent before its job is given to another."""
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    log_format: Literal["json", "text"] = "json"

    @property
    def keys(self) -> list[str]:
        return [key for key in map(str.strip, self.api_keys.get_secret_value().split(",")) if key]

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: SecretStr) -> SecretStr:
        try:
            if url:
                ConnectionPool.from_url(url.get_secret_value()).make_connection()
        except (ValueError, TypeError, RedisError):
            # The error itself might quote the password.
            raise ValueError(
                "it must be a redis://, rediss:// or unix:// URL, with options that redis-py takes"
            ) from None
        return url

    @property
    def redis(self) -> str:
        """Empty when none is set."""
        return self.redis_url.get_secret_value()
