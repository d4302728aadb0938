"""What the exchanges of one process share about an endpoint."""

import asyncio
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from research_fn.llm.dialect import Dialect
from research_fn.llm.endpoints import Endpoint

if TYPE_CHECKING:
    from research_fn.llm.connection import Connection


@dataclass
class Channel:
    endpoint: Endpoint
    connection: "Connection"
    slots: asyncio.Semaphore
    dialects: dict[str, Dialect] = field(default_factory=dict)

    def dialect(self, model: str) -> Dialect:
        modern = self.endpoint.vendor in ("openai", "azure")
        return self.dialects.setdefault(model, Dialect(cap="max_completion_tokens") if modern else Dialect())

    def learn(self, model: str, old: Dialect, new: Dialect) -> None:
        if self.dialect(model) == old:  # else a parallel call has learnt more since
            self.dialects[model] = new
