"""Promises as they are stored, and the tree that their ids form."""

import base64
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, Literal

from pydantic_core import PydanticSerializationError, to_json, to_jsonable_python

from research_fn.errors import ResearchError

# A server takes requests of about 2 MiB, and sends a task's steps back with each other's replies.
LARGEST_VALUE = 1_000_000
LIFETIME = 90 * 24 * 3600

State = Literal["pending", "resolved", "rejected", "rejected_canceled", "rejected_timedout"]
Wire = dict[str, Any]  # a promise in the JSON of Resonate's protocol


def now_ms() -> int:
    return int(time.time() * 1000)


def storable(value: Any) -> bytes:
    """A value as JSON, if it fits in a promise once it is base64."""
    try:
        data = to_json(value)
    except PydanticSerializationError:  # half a surrogate pair is no reason to lose a paid reply
        plain = value.model_dump() if hasattr(value, "model_dump") else value
        data = json.dumps(plain, ensure_ascii=False, default=to_jsonable_python).encode(errors="replace")
    if (size := len(data) * 4 // 3 + 4) > LARGEST_VALUE:
        raise ResearchError(
            f"A value of {size:,} bytes is too large to store; the limit is {LARGEST_VALUE:,}."
        )
    return data


def pack(value: Any) -> dict[str, str]:
    return {"data": base64.b64encode(storable(value)).decode()}


def unpack(packed: dict[str, Any] | None) -> Any:
    """None for what is absent, or was not written as JSON."""
    try:
        return json.loads(base64.b64decode((packed or {}).get("data") or ""))
    except ValueError:
        return None


def root_request(run_id: str, workflow: str, arguments: dict[str, Any], target: str) -> Wire:
    lineage = dict.fromkeys(("resonate:origin", "resonate:branch", "resonate:parent"), run_id)
    return {
        "id": run_id,
        "timeoutAt": now_ms() + LIFETIME * 1000,
        "param": pack({"func": workflow, "args": [], "kwargs": arguments, "version": 1}),
        "tags": lineage | {"resonate:scope": "global", "resonate:target": target},
    }


def note_request(promise_id: str, value: Any, tags: dict[str, str] | None = None) -> Wire:
    """A promise that nothing awaits. Its param is its content, and the first to create it wins."""
    return {
        "id": promise_id,
        "timeoutAt": now_ms() + LIFETIME * 1000,
        "param": pack(value),
        "tags": tags or {},
    }


def run_of(promise_id: str) -> str:
    return promise_id.partition(":")[0]


def child_id(parent: str, number: int) -> str:
    return f"{parent}{'.' if ':' in parent else ':'}{number}"


def amendment_id(run_id: str, number: int) -> str:
    return f"{run_id}:amendment-{number}"


@dataclass(frozen=True)
class Promise:
    wire: Wire

    @property
    def id(self) -> str:
        return str(self.wire["id"])

    @property
    def state(self) -> State:
        state: State = self.wire["state"]
        # A stored run has no clock ticking for it while no process holds it.
        return "rejected_timedout" if state == "pending" and self.deadline <= time.time() else state

    @property
    def role(self) -> Literal["run", "step", "wait"]:
        tags = self.wire.get("tags") or {}
        return "run" if "resonate:target" in tags else "wait" if "resonate:external" in tags else "step"

    @property
    def created(self) -> float:
        return float(self.wire["createdAt"]) / 1000

    @property
    def settled(self) -> float:
        return float(self.wire.get("settledAt") or self.wire["timeoutAt"]) / 1000

    @property
    def deadline(self) -> float:
        return float(self.wire["timeoutAt"]) / 1000

    @cached_property
    def param(self) -> Any:
        return unpack(self.wire.get("param"))

    @cached_property
    def value(self) -> Any:
        return unpack(self.wire.get("value"))

    @property
    def error(self) -> str:
        message = self.value.get("message") if isinstance(self.value, dict) else self.value
        return str(message or self.state)


class Tree(dict[str, Promise]):
    """The promises of one run, by id. The SDK numbers children from 1, so no search is needed."""

    def children(self, parent: str) -> Iterator[Promise]:
        for number in count(1):
            if (child := self.get(child_id(parent, number))) is None:
                return
            yield child

    def waits(self, parent: str) -> Iterator[tuple[Promise, Any]]:
        """Every open wait below a run, with its notice."""
        before = None
        for child in self.children(parent):
            if child.state == "pending" and child.role == "wait":
                yield child, before.value if before else None
            elif child.state == "pending" and child.role == "run":
                yield from self.waits(child.id)
            before = child

    def is_idle(self, promise: Promise) -> bool:
        """Whether nothing can happen at or below a pending promise until a wait is answered."""
        pending = [child for child in self.children(promise.id) if child.state == "pending"]
        return promise.role == "wait" or (bool(pending) and all(map(self.is_idle, pending)))
