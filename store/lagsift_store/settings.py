"""The servers' settings, from LAGSIFT_* environment variables."""

from typing import Annotated, Literal

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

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
        if url and not url.get_secret_value().startswith(("redis://", "rediss://", "unix://")):
            raise ValueError("it must begin with redis://, rediss:// or unix://")
        return url

    @property
    def redis(self) -> str:
        """Empty when none is set."""
        return self.redis_url.get_secret_value()
