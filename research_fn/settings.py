"""Settings, in order of precedence: arguments, the environment, `.env`, resonate.yaml, defaults."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import urlsplit

import platformdirs
import yaml
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, ValidationInfo
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from research_fn.errors import BadInput, explain

SETTINGS_FILE = Path("resonate.yaml")


def _http_url(url: str, info: ValidationInfo) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(f"The setting {info.field_name} must be a URL that starts with http:// or https://.")
    try:
        _ = parts.port
    except ValueError:
        raise ValueError(f"The setting {info.field_name} needs a port from 0 to 65535.") from None
    return url.rstrip("/")


def _comma_separated(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _unprefixed(name: str) -> Any:
    """A setting that keeps its vendor's variable name, with no RESEARCH_ in front."""
    return Field(default=None, validation_alias=name)


Url = Annotated[str, AfterValidator(_http_url)]
SourceName = Literal["arxiv", "semantic_scholar"]


class Settings(BaseSettings):
    """Every setting; resonate.yaml and .env.example explain each one."""

    model_config = SettingsConfigDict(
        env_prefix="RESEARCH_", env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True,
        extra="ignore", frozen=True, hide_input_in_errors=True,
    )  # fmt: skip

    # Limits of a run
    depth: int = Field(default=1, ge=0, le=5)
    breadth: int = Field(default=4, ge=1, le=10)
    rounds: int = Field(default=4, ge=1, le=20)
    max_cost: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    max_tokens: int | None = Field(default=None, gt=0)

    # Models
    provider: Literal["anthropic", "huggingface"] | None = None
    model: str | None = None
    writer_model: str | None = None
    writer_base_url: Url | None = None
    writer_api_key: SecretStr | None = None
    max_concurrency: int = Field(default=64, ge=1)
    model_timeout: float = Field(default=180, gt=0)
    retry_seconds: float = Field(default=1, ge=0)
    verifier: Literal["model", "none"] = "model"
    tracing: bool = False
    openai_api_key: SecretStr | None = _unprefixed("openai_api_key")
    openai_base_url: Url | None = _unprefixed("openai_base_url")
    azure_openai_endpoint: Url | None = _unprefixed("azure_openai_endpoint")
    azure_openai_api_key: SecretStr | None = _unprefixed("azure_openai_api_key")
    azure_openai_deployment: str | None = _unprefixed("azure_openai_deployment")
    anthropic_api_key: SecretStr | None = _unprefixed("anthropic_api_key")
    anthropic_workspace_id: str | None = _unprefixed("anthropic_workspace_id")
    hf_token: SecretStr | None = _unprefixed("hf_token")
    openai_url: Url = "https://api.openai.com/v1"
    anthropic_url: Url = "https://api.anthropic.com/v1"
    huggingface_url: Url = "https://router.huggingface.co/v1"

    # Sources
    sources: Annotated[tuple[SourceName, ...], NoDecode, BeforeValidator(_comma_separated)] = (
        "arxiv",
        "semantic_scholar",
    )
    source_timeout: float = Field(default=20, gt=0)
    arxiv_url: Url = "https://export.arxiv.org"
    arxiv_interval: float = Field(default=3, ge=0)
    s2_url: Url = "https://api.semanticscholar.org/graph/v1"
    s2_interval: float = Field(default=1, ge=0)
    semantic_scholar_api_key: SecretStr | None = _unprefixed("semantic_scholar_api_key")
    firecrawl_url: Url = "https://api.firecrawl.dev"
    firecrawl_api_key: SecretStr | None = _unprefixed("firecrawl_api_key")
    reranker: str = "Xenova/all-MiniLM-L6-v2"
    cache_megabytes: int = Field(default=500, ge=1)

    # Reproduction
    sandbox: Literal["docker", "bubblewrap", "daytona"] | None = None
    sandbox_image: str = Field(default="python:3.12-slim", pattern=r"^\w[\w./:@-]*$")
    sandbox_seconds: float = Field(default=600, gt=0, le=86400)
    sandbox_memory_megabytes: int = Field(default=4096, ge=64)
    sandbox_disk_megabytes: int = Field(default=1024, ge=1)
    sandbox_output_megabytes: int = Field(default=10, ge=1)
    sandbox_processes: int = Field(default=128, ge=4)
    sandbox_wait_seconds: float = Field(default=7200, gt=0, allow_inf_nan=False)
    packages_url: Url | None = None
    packages_megabytes: int = Field(default=2048, ge=1)
    clone_hosts: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_comma_separated)] = (
        "github.com",
        "gitlab.com",
        "bitbucket.org",
        "codeberg.org",
    )
    clone_megabytes: int = Field(default=200, ge=1)
    datasets_url: Url = "https://huggingface.co"
    sample_megabytes: float = Field(default=100, gt=0, allow_inf_nan=False)
    sample_rows: int = Field(default=2000, ge=1)
    daytona_url: Url = "https://app.daytona.io/api"
    daytona_api_key: SecretStr | None = _unprefixed("daytona_api_key")

    # Notion
    notion_url: Url = "https://api.notion.com/v1"
    notion_timeout: float = Field(default=60, gt=0)
    notion_api_key: SecretStr | None = _unprefixed("notion_api_key")
    notion_research_db_id: str | None = _unprefixed("notion_research_db_id")
    notion_daily_page_parent_id: str | None = _unprefixed("notion_daily_page_parent_id")

    # Where runs live
    home: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Field(
        default_factory=lambda: platformdirs.user_data_path("research-fn")
    )
    lease_seconds: float = Field(default=30, ge=0.5)
    resonate_url: Url | None = _unprefixed("resonate_url")
    resonate_token: SecretStr | None = _unprefixed("resonate_token")
    resonate_function_url: Url | None = _unprefixed("resonate_function_url")
    google_identity: bool = False
    google_metadata_url: Url = "http://metadata.google.internal"

    # The web app
    api_token: SecretStr | None = None
    retention_days: float | None = Field(default=None, gt=0, allow_inf_nan=False)

    @classmethod
    def load(cls, **overrides: Any) -> "Settings":
        """Read every layer, and raise `BadInput` for a value that cannot be used."""
        try:
            return cls(**overrides)
        except ValidationError as error:
            raise BadInput(explain(error)) from None
        except UnicodeDecodeError:
            raise BadInput("The file .env is not UTF-8 text; save it as UTF-8.") from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, dotenv_settings, InitSettingsSource(settings_cls, _read_file())

    def redact(self, text: str) -> str:
        """Remove every configured secret from text that is about to be stored or shown."""
        for _, value in self:
            # Local servers take placeholder keys such as "x", which would match ordinary words.
            if isinstance(value, SecretStr) and len(secret := value.get_secret_value()) >= 8:
                text = text.replace(secret, "[redacted]")
        return text


def _read_file() -> dict[str, Any]:
    if not SETTINGS_FILE.is_file():
        return {}
    try:
        values = yaml.safe_load(SETTINGS_FILE.read_bytes()) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        raise BadInput(f"{SETTINGS_FILE} is not valid YAML{place}.") from None
    if not isinstance(values, dict):
        raise BadInput(f"{SETTINGS_FILE} must hold `key: value` lines.")
    for key in values:
        if key not in Settings.model_fields:
            raise BadInput(f"{SETTINGS_FILE} has an unknown key, `{key}`; docs/settings.md lists the keys.")
        if SecretStr in get_args(Settings.model_fields[key].annotation):
            raise BadInput(f"`{key}` is a secret: move it from {SETTINGS_FILE} to the environment or .env.")
    return {key: value for key, value in values.items() if value is not None}
