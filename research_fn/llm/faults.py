"""Why an attempt failed. Providers share no error codes, so their wording is read as well."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from research_fn.llm.endpoints import Endpoint

Cause = Literal[
    "key", "quota", "model", "address",  # a person must act
    "down", "lost", "throttled",  # may pass; a lost request may also have been billed
    "limited",  # a 429 that may mean "too fast" or "too long"
    "too_long", "cap_too_high", "filtered", "refused",  # about this request
]  # fmt: skip

# The first match wins.
_WORDING: list[tuple[Cause, str]] = [
    ("quota", r"insufficient.(quota|balance|credits)|credit.balance|(spend|usage|hard)_limit"),
    ("key", r"(invalid|incorrect).(x-)?api.key|api.key.(not valid|invalid|expired)"),
    ("filtered", r"content.(filter|policy|management)|was flagged"),
    ("cap_too_high", r"max_(\w+_)?tokens.{0,40}(too large|at most|less than|valid range|> \d)"),
    ("too_long", r"context.(length|window|size|limit)"),
    ("too_long", r"(prompt|input|request|messages?)\b.{0,20}too.(long|large)"),
    ("too_long", r"token count.{0,30}exceeds|reduce the length|tokens_limit_reached|string_above_max_length"),
    ("model", r"model_(not_found|not_supported|decommissioned)|deploymentnotfound|(invalid|unknown).model"),
    ("model", r"model\b.{0,80}(not exist|not found)|not a valid model"),
    ("throttled", r"(try again|retry) in \d|\bused \d"),
]  # fmt: skip
_STATUS: dict[int, Cause] = {
    401: "key", 402: "quota", 403: "key", 404: "model", 405: "address",
    408: "down", 409: "down", 413: "too_long", 429: "limited",
}  # fmt: skip


@dataclass(frozen=True)
class Fault:
    cause: Cause
    said: str  # the server's words, or ours where it gave none
    status: int = 0
    retry_after: float = 0.0
    generation: str = ""  # what the model wrote, where the server refused to pass it on

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.said, re.IGNORECASE | re.DOTALL) is not None

    @property
    def needs_a_person(self) -> bool:
        return self.cause in ("key", "quota", "model", "address")

    def explain(self, endpoint: Endpoint, model: str) -> str:
        """Cause and remedy, for a fault that stops every request."""
        host = endpoint.host
        if self.cause == "key":
            what, remedy = f"{host} did not accept the API key", f"Set {endpoint.key_variable} to a valid key"
            if endpoint.uses_entra_id:
                what, remedy = (
                    f"Entra ID gave no access to {host}",
                    f"Run `az login` or set {endpoint.key_variable}",
                )
        elif self.cause == "quota":
            what, remedy = f"The quota at {host} is spent", "Add credit or raise the account's limit"
        elif self.cause == "model":
            what = f"{host} does not know the model {model}"
            remedy = f"Name another with --model or RESEARCH_MODEL, or correct {endpoint.url_variable}"
        elif self.cause == "address":
            what, remedy = f"{host} does not serve chat completions there", f"Correct {endpoint.url_variable}"
        elif self.cause in ("limited", "throttled"):
            what, remedy = f"{host} keeps limiting the rate", "Wait, or lower RESEARCH_MAX_CONCURRENCY"
        elif self.cause in ("down", "lost"):
            what = f"The model endpoint {host} is unavailable"
            remedy = f"Wait until it is back, or correct {endpoint.url_variable}"
        else:
            what, remedy = (
                f"{host} refuses even a minimal request for {model}",
                "Name another model with --model",
            )
        return f"{what} ({self}). {remedy}."

    def __str__(self) -> str:
        said = self.said if len(self.said) <= 300 else self.said[:300] + "…"
        return f"HTTP {self.status}: {said}" if self.status else said


def read_fault(status: int, text: str, headers: Mapping[str, str]) -> Fault:
    """Classify an error reply, which may also come with status 200."""
    error = _error_in(text)
    if status == 200 and isinstance(code := error.get("code"), int) and 400 <= code < 600:
        status = code
    metadata = error.get("metadata")
    words = [error.get("message") or error.get("detail"), isinstance(metadata, dict) and metadata.get("raw")]
    said = " ".join(" ".join(str(part) for part in words if part).split()) or "no reason given"
    labelled = f"{said} {error.get('code')} {error.get('type')}"[:4000]
    cause = next((cause for cause, wording in _WORDING if re.search(wording, labelled, re.IGNORECASE)), None)
    if status == 401 or cause is None or (status >= 500 and cause not in ("too_long", "cap_too_high")):
        usual: Cause = "address" if 300 <= status < 400 else "refused" if 400 <= status < 500 else "down"
        cause = _STATUS.get(status, usual)
    if error.get("param"):
        said += f" [{error['param']}]"
    return Fault(cause, said, status, _retry_after(headers), str(error.get("failed_generation") or ""))


def _error_in(text: str) -> dict[str, Any]:
    try:
        body = json.loads(text)
    except ValueError:
        return {"message": re.sub(r"<[^<>]*>", " ", text[:2000])}
    body = body[0] if isinstance(body, list) and body else body  # Gemini wraps its errors in an array
    error = (body.get("error") or body) if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": error}


def _retry_after(headers: Mapping[str, str]) -> float:
    # Azure sends `retry-after: 1` beside `retry-after-ms: 0`, so the longest wait wins.
    waits = [0.0]
    with suppress(KeyError, ValueError):
        waits.append(float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        waits.append(float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        waits.append(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return max(waits)
