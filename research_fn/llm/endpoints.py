"""Which server the settings name, and which models it gets by default."""

from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from pydantic import SecretStr

from research_fn.errors import BadInput
from research_fn.settings import Settings

HOW_TO_CONFIGURE = "set OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server"


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: SecretStr | None
    key_variable: str  # the settings to name in a remedy
    url_variable: str
    vendor: str = ""  # as genai-prices names it; empty where only the address can tell
    explorer: str = "gpt-5.4-mini"
    writer: str = "gpt-5.4"
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def host(self) -> str:
        """The address without any password in it, fit for messages."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def uses_entra_id(self) -> bool:
        return self.vendor == "azure" and self.key is None


def main_endpoint(settings: Settings) -> Endpoint | None:
    if settings.provider:
        endpoint = _anthropic(settings) if settings.provider == "anthropic" else _huggingface(settings)
        if endpoint.key is None:
            raise BadInput(f"RESEARCH_PROVIDER is {settings.provider}, so set {endpoint.key_variable} too.")
        return endpoint
    if settings.openai_base_url:
        return Endpoint(
            settings.openai_base_url, settings.openai_api_key, "OPENAI_API_KEY", "OPENAI_BASE_URL"
        )
    if settings.azure_openai_endpoint:
        return _azure(settings, settings.azure_openai_endpoint)
    if key := settings.openai_api_key:
        return Endpoint(settings.openai_url, key, "OPENAI_API_KEY", "OPENAI_BASE_URL", "openai")
    return None


def writer_endpoint(settings: Settings) -> Endpoint | None:
    """The writer's own server or key, else the main one. The main key never goes to another address."""
    key, variable = settings.writer_api_key, "RESEARCH_WRITER_API_KEY"
    if settings.writer_base_url:
        return Endpoint(settings.writer_base_url, key, variable, "RESEARCH_WRITER_BASE_URL")
    main = main_endpoint(settings)
    return replace(main, key=key, key_variable=variable) if main and key else main


def _anthropic(settings: Settings) -> Endpoint:
    workspace = settings.anthropic_workspace_id
    return Endpoint(
        settings.anthropic_url, settings.anthropic_api_key, "ANTHROPIC_API_KEY", "RESEARCH_ANTHROPIC_URL",
        vendor="anthropic", explorer="claude-haiku-4-5", writer="claude-sonnet-5",
        headers={"anthropic-workspace-id": workspace} if workspace else {},
    )  # fmt: skip


def _huggingface(settings: Settings) -> Endpoint:
    return Endpoint(
        settings.huggingface_url, settings.hf_token, "HF_TOKEN", "RESEARCH_HUGGINGFACE_URL",
        vendor="huggingface", explorer="openai/gpt-oss-120b", writer="openai/gpt-oss-120b",
    )  # fmt: skip


def _azure(settings: Settings, address: str) -> Endpoint:
    # The portal shows the resource's address with several different paths after it.
    parts = urlsplit(address)
    url = f"{parts.scheme}://{parts.netloc}{parts.path.partition('/openai')[0].rstrip('/')}/openai/v1"
    endpoint = Endpoint(
        url, settings.azure_openai_api_key, "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", "azure"
    )
    deployment = settings.azure_openai_deployment
    return replace(endpoint, explorer=deployment, writer=deployment) if deployment else endpoint
