"""One HTTP request to a chat completions endpoint."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

import httpx  # noqa: F401  # openai looks into it if it is in sys.modules, even while a thread is loading it
import httpx2
import openai

from research_fn.errors import BadInput, needs_extra
from research_fn.llm.endpoints import Endpoint
from research_fn.llm.faults import Fault, read_fault
from research_fn.settings import Settings

CONNECT_SECONDS = 5
_certificates = cache(httpx2.create_ssl_context)  # loading them is most of a client's cost


class _SignInFailed(openai.OpenAIError):
    """The SDK passes its own kind of error through unwrapped."""


class Connection:
    """Slow to import and to build, so both happen in a thread."""

    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self._redact = settings.redact
        # Local servers want no key, but the SDK insists on one.
        key = endpoint.key.get_secret_value().strip() if endpoint.key else "none"
        self._sendable = key.isascii() and key.isprintable()
        azure = {"api-key": key} if endpoint.vendor == "azure" and endpoint.key else {}
        self._client = openai.AsyncOpenAI(
            base_url=endpoint.url,
            api_key=_entra_id_tokens() if endpoint.uses_entra_id else key,
            default_headers=endpoint.headers | azure,
            max_retries=0,  # the SDK would retry a spent quota, and its retries would escape the budget
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(verify=_certificates(), follow_redirects=False),
        )

    async def send(self, body: dict[str, Any], seconds: float) -> dict[str, Any] | Fault:
        """A body with at least one choice, or why there is none."""
        if not self._sendable:
            return Fault("key", "it holds characters that no key has")
        try:
            async with asyncio.timeout(seconds):
                # `chat.completions.create` walks every message through its type hints, which
                # costs more CPU than the rest of the call.
                response = await self._client.post("/chat/completions", cast_to=httpx2.Response, body=body)
        except TimeoutError:
            return Fault("lost", f"no reply within {seconds:g} s")
        except UnicodeEncodeError:
            return Fault("refused", "the prompt is not valid Unicode")
        except _SignInFailed as error:
            return Fault("key", self._redact(str(error)))
        except openai.APIStatusError as error:
            response = error.response
        except (openai.OpenAIError, httpx2.HTTPError) as error:
            reason = error.__cause__ or error
            unsent = isinstance(reason, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
            return Fault("down" if unsent else "lost", self._redact(str(reason) or type(reason).__name__))
        if response.status_code == 200 and (completion := _completion_in(response.text)):
            return completion
        return read_fault(response.status_code, self._redact(response.text), response.headers)

    async def aclose(self) -> None:
        await self._client.close()


def connect(endpoint: Endpoint, settings: Settings) -> Connection:
    try:
        return Connection(endpoint, settings)
    except (httpx2.InvalidURL, ValueError, ImportError, OSError) as error:
        remedy = f"Check {endpoint.url_variable} and any proxy or certificate variables"
        raise BadInput(settings.redact(f"Cannot connect to {endpoint.host} ({error}). {remedy}.")) from None


def _completion_in(text: str) -> dict[str, Any] | None:
    try:
        body = json.loads(text)
        if "\\ud" in text.lower():  # a reply cut inside an emoji holds half a pair, which cannot be stored
            body = json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
        return body if isinstance(body["choices"][0]["message"], dict) else None
    except (ValueError, LookupError, TypeError):
        return None


def _entra_id_tokens() -> Callable[[], Awaitable[str]]:
    with needs_extra("azure", "Azure OpenAI without AZURE_OPENAI_API_KEY"):
        from azure.core.exceptions import AzureError
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider
    provider = get_bearer_token_provider(
        DefaultAzureCredential(), "https://cognitiveservices.azure.com/.default"
    )
    signing_in = asyncio.Lock()  # parallel calls share the first one's token

    async def token() -> str:
        try:
            async with signing_in:
                return await asyncio.to_thread(provider)
        except AzureError as error:
            raise _SignInFailed(str(error).partition("\n")[0]) from None

    return token
