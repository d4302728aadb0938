"""The configured models: which they are, and how to ask them."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from research_fn.errors import BadInput, ResearchError
from research_fn.llm.channel import Channel
from research_fn.llm.diagnosis import examine
from research_fn.llm.endpoints import HOW_TO_CONFIGURE, Endpoint, main_endpoint, writer_endpoint
from research_fn.llm.exchange import Exchange
from research_fn.llm.prices import price_of
from research_fn.llm.tracing import Tracing
from research_fn.records.budget import Budget
from research_fn.records.check import Check
from research_fn.records.model import Model, Prompt, Reply, Team
from research_fn.settings import Settings


class Models:
    """Cheap to build. One serves a whole process, on one event loop."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._slots = asyncio.Semaphore(settings.max_concurrency)
        self._opening = asyncio.Lock()
        self._channels: dict[str, Channel] = {}
        self._tracing: Tracing | None = None

    def team(self, model: str | None = None) -> Team | None:
        """The models for a run, or None if no endpoint is set. Looking up prices can take a second."""
        settings = self._settings
        if model is not None and not (model := model.strip()):
            raise BadInput("The model's name is empty; name a model or leave the option out.")
        main, writing = main_endpoint(settings), writer_endpoint(settings)
        if main is None or writing is None:
            if model:
                raise BadInput(f"The model {model} needs an endpoint: {HOW_TO_CONFIGURE}.")
            return None
        if settings.writer_base_url and not settings.writer_model:
            raise BadInput("RESEARCH_WRITER_BASE_URL is set, so name its model in RESEARCH_WRITER_MODEL.")
        chosen = model or settings.model
        explorer, writer = chosen or main.explorer, settings.writer_model or chosen or main.writer
        return Team(
            explorer=Model(name=explorer, price=price_of(explorer, main)),
            writer=Model(
                name=writer, price=price_of(writer, writing), endpoint="main" if writing == main else "writer"
            ),
        )

    async def complete(
        self,
        model: Model,
        prompt: Prompt,
        allowance: Budget,
        *,
        until: float | None = None,
        before: Callable[[], Awaitable[None]] | None = None,
    ) -> Reply:
        """Ask a model, spending at most `allowance` on all attempts and ending by the epoch time `until`.

        A failure is the reply's outcome. Only what `before`, awaited ahead of each attempt, raises is raised.
        """
        try:
            channel = self._channels.get(model.endpoint) or await self._open(model)
        except ResearchError as error:
            return Reply(outcome="blocked", problem=str(error))
        started = time.time_ns()
        reply = await Exchange(self._settings, channel, model, prompt, allowance, until, before).run()
        if self._tracing:
            self._tracing.record(channel.endpoint, model, reply, started)
        return reply

    async def diagnose(self) -> list[Check]:
        try:
            team = await asyncio.to_thread(self.team)
        except ResearchError as error:
            return [Check(name="model", state="failed", detail=str(error))]
        if team is None:
            detail = f"No model is set, so runs give an extractive digest. For one, {HOW_TO_CONFIGURE}."
            return [Check(name="model", state="skipped", detail=detail)]
        return await examine(team, self.complete)

    async def aclose(self) -> None:
        channels, tracing = self._channels, self._tracing
        self._channels, self._tracing = {}, None
        for channel in channels.values():
            await channel.connection.aclose()
        if tracing:
            await asyncio.to_thread(tracing.close)

    async def _open(self, model: Model) -> Channel:
        endpoint = (writer_endpoint if model.endpoint == "writer" else main_endpoint)(self._settings)
        if endpoint is None:
            raise BadInput(f"This run uses {model.name}, but no endpoint is set now: {HOW_TO_CONFIGURE}.")
        async with self._opening:
            if model.endpoint not in self._channels:
                self._channels[model.endpoint] = await asyncio.to_thread(self._connect, endpoint)
        return self._channels[model.endpoint]

    def _connect(self, endpoint: Endpoint) -> Channel:
        from research_fn.llm.connection import connect

        if self._settings.tracing and not self._tracing:
            self._tracing = Tracing()
        return Channel(endpoint, connect(endpoint, self._settings), self._slots)
