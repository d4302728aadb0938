"""All the attempts at one prompt, within one allowance."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from research_fn.llm.channel import Channel
from research_fn.llm.faults import Fault
from research_fn.llm.prices import affordable_input, affordable_output, bill
from research_fn.llm.replies import lack_in, read_reply, read_usage
from research_fn.llm.shrink import shrink
from research_fn.llm.tokens import estimate_tokens
from research_fn.records.budget import Budget, Usage
from research_fn.records.model import Model, Prompt, Reply
from research_fn.settings import Settings

LEAST_OUTPUT = 256  # tokens; with less room than this a call is not worth its input
USEFUL_OUTPUT = 1024  # the room that is worth dropping evidence for
PATIENCE = 10  # used up by faults that may pass: ten plain throttles, five errors or two timeouts
STRAIN = {"throttled": 1, "limited": 2, "down": 2, "lost": 5}
LONGEST_WAIT = 120  # seconds; a longer Retry-After pauses the run
PROBE_SECONDS = 20
PROBE = Prompt(messages=[{"role": "user", "content": "Reply with OK."}], max_output_tokens=16)


class _Ended(Exception):
    def __init__(self, outcome: Literal["blocked", "failed", "unaffordable", "late"], problem: str) -> None:
        self.reply = Reply(outcome=outcome, problem=problem)


@dataclass
class Exchange:
    settings: Settings
    channel: Channel
    model: Model
    prompt: Prompt
    allowance: Budget
    until: float | None = None
    before: Callable[[], Awaitable[None]] | None = None
    usage: Usage = field(default_factory=Usage)
    notes: list[str] = field(default_factory=list)
    _strain: int = 0
    _retries: int = 0
    _probed: bool = False
    _lost: Fault | None = None  # the latest attempt, if it was paid for and got no reply

    async def run(self) -> Reply:
        deadline = asyncio.timeout(None if self.until is None else self.until - time.time())
        try:
            async with deadline:
                reply = await self._usable_answer()
        except _Ended as ended:
            reply = ended.reply
        except TimeoutError:
            if not deadline.expired():
                raise
            reply = self._late().reply
        if self.prompt.tools and not self.channel.dialect(self.model.name).native_tools:
            self.notes.append(
                f"{self.model.name} refuses tools here, so it was asked for its actions as JSON."
            )
        return reply.but(usage=self.usage, notes=list(dict.fromkeys(self.notes + reply.notes)))

    async def _usable_answer(self) -> Reply:
        """An answer, asked for once more if it is empty or is not the JSON that was wanted."""
        first = await self._answer()
        if not (lack := lack_in(first, self.prompt)):
            return first
        if first.text:
            turn = [
                {"role": "assistant", "content": first.text[:1000]},
                {"role": "user", "content": f"Your reply {lack}. Reply with only the JSON object."},
            ]
            self.prompt = self.prompt.but(messages=self.prompt.messages + turn)
        second = await self._answer()
        if second.data is None and (lack := lack_in(second, self.prompt)):
            problem = f"The reply of {self.model.name} {lack}, twice. A stronger model may do better."
            return second.but(outcome="failed", problem=problem)
        return second

    async def _answer(self) -> Reply:
        while True:
            if self.prompt.shrink_to_afford:
                self._shrink_to_afford()
            result = await self._attempt(self.prompt, self.settings.model_timeout)
            if isinstance(result, Reply):
                return result
            await self._recover(result)

    async def _attempt(self, prompt: Prompt, seconds: float) -> Reply | Fault:
        """Send a prompt, rewording it for as long as the refusals teach something."""
        name, size = self.model.name, estimate_tokens(prompt)
        while True:
            if not (cap := self._cap(prompt)):
                if self._lost:  # the endpoint is at fault, and a later call would lose its share too
                    raise self._blocked(self._lost)
                raise _Ended("unaffordable", "The budget left does not cover another model call.")
            async with self.channel.slots:
                if self.before:
                    await self.before()
                if self.until is not None and time.time() >= self.until:
                    raise self._late()
                dialect, earlier = self.channel.dialect(name), self.usage
                body = dialect.request(name, prompt, cap)
                # Booked at its worst case first, which stands if no reply ever comes.
                self.usage += bill(self.model.price, size, cap, estimated=True)
                result = await self.channel.connection.send(body, seconds)
            if isinstance(result, Fault) and result.generation:
                result = _completion_of(result.generation)
            self._lost = result if isinstance(result, Fault) and result.cause == "lost" else None
            if not isinstance(result, Fault):
                used = read_usage(result, self.model.price, size, cap)
                self.usage = earlier + used
                if used.output_tokens > cap:
                    self.notes.append(f"{self.channel.endpoint.host} wrote past its output cap.")
                    self.channel.learn(name, dialect, dialect.with_other_cap())
                return read_reply(result, prompt)
            if not self._lost:
                self.usage = earlier
            if (corrected := dialect.corrected(result, body)) == dialect:
                return result
            self.channel.learn(name, dialect, corrected)

    async def _recover(self, fault: Fault) -> None:
        """Wait or change the prompt so that another attempt makes sense, or end the exchange."""
        if fault.needs_a_person or fault.retry_after > LONGEST_WAIT:
            raise self._blocked(fault)
        if fault.cause in ("too_long", "cap_too_high"):
            if not self._make_smaller(fault):
                raise self._failed(fault, "Use a model with a longer context")
        elif fault.cause == "filtered":
            raise self._failed(fault, "Reword the topic")
        elif fault.cause == "refused":
            # If a minimal request passes, length is the one cause left that can be cured.
            await self._probe_once()
            if not self._drop_evidence():
                raise self._failed(fault, "Another model may take it")
        else:
            self._strain += STRAIN[fault.cause]
            if self._strain >= PATIENCE and self._probed:
                self._give_up_unless_too_long(fault)
            elif self._strain >= PATIENCE or not self._cap(self.prompt):
                await self._probe_once()  # then one more try, since an outage may just have ended
                self._retries = 0
            await self._wait(fault)

    def _give_up_unless_too_long(self, fault: Fault) -> None:
        if fault.cause == "lost":
            raise self._failed(fault, "If the model is slow, raise RESEARCH_MODEL_TIMEOUT")
        if fault.cause == "down":
            raise self._failed(fault, "It answers other requests, so another model may take this one")
        if fault.cause == "throttled" or not self._make_smaller(fault):
            raise self._blocked(fault)
        self._retries = 0

    async def _probe_once(self) -> None:
        """Tell a request that cannot work from an endpoint where nothing does."""
        if not self._probed:
            self._probed = True
            result = await self._attempt(PROBE, min(PROBE_SECONDS, self.settings.model_timeout))
            # A reasoning model may report the probe's tiny cap as an error, which shows that it is up.
            if isinstance(result, Fault) and not result.says(r"max_\w*tokens|output limit"):
                raise self._blocked(result)

    async def _wait(self, fault: Fault) -> None:
        backoff = self.settings.retry_seconds * min(2**self._retries, 16)
        seconds = max(fault.retry_after, backoff / 2) + random.uniform(0, backoff / 2)
        self._retries += 1
        if self.until is not None and time.time() + seconds >= self.until:
            raise self._late()
        await asyncio.sleep(seconds)

    def _make_smaller(self, fault: Fault) -> bool:
        # Some servers count the output cap against the context or the rate limit.
        cap_dominates = self.prompt.max_output_tokens > estimate_tokens(self.prompt)
        if fault.cause == "cap_too_high" or (cap_dominates and fault.says(r"[1-9]\d* in the completion")):
            return self._halve_cap() or self._drop_evidence()
        return self._drop_evidence() or self._halve_cap()

    def _halve_cap(self) -> bool:
        if (half := self.prompt.max_output_tokens // 2) >= LEAST_OUTPUT:
            self.prompt = self.prompt.but(max_output_tokens=half)
        return half >= LEAST_OUTPUT

    def _drop_evidence(self) -> bool:
        return self._shrink(int(estimate_tokens(self.prompt) * 0.6), f"what {self.model.name} accepts")

    def _shrink_to_afford(self) -> None:
        useful = min(USEFUL_OUTPUT, max(LEAST_OUTPUT, affordable_output(self.model, self._left, 0) // 2))
        size = affordable_input(self.model, self._left, min(self.prompt.max_output_tokens, useful))
        if size < estimate_tokens(self.prompt):
            self._shrink(size, "the budget")

    def _shrink(self, tokens: int, limit: str) -> bool:
        smaller = shrink(self.prompt, tokens)
        if estimate_tokens(smaller) >= estimate_tokens(self.prompt):
            return False
        self.prompt = smaller
        self.notes.append(f"A prompt was shrunk to fit {limit}, so the model saw only part of the evidence.")
        return True

    def _cap(self, prompt: Prompt) -> int:
        """The output cap at which the worst case fits what is left, or 0 if that is too little."""
        cap = min(
            prompt.max_output_tokens, affordable_output(self.model, self._left, estimate_tokens(prompt))
        )
        return cap if cap >= min(prompt.max_output_tokens, LEAST_OUTPUT) else 0

    @property
    def _left(self) -> Budget:
        return self.allowance - self.usage.amount

    def _blocked(self, fault: Fault) -> _Ended:
        return _Ended("blocked", fault.explain(self.channel.endpoint, self.model.name))

    def _failed(self, fault: Fault, remedy: str) -> _Ended:
        return _Ended("failed", f"A request to {self.model.name} failed ({fault}). {remedy}.")

    def _late(self) -> _Ended:
        return _Ended("late", "The run's deadline came before the model's reply.")


def _completion_of(generation: str) -> dict[str, Any]:
    """Groq refuses a tool call that misses its schema. Passed on, it gets a reply that says what is wrong."""
    return {"choices": [{"message": {"content": generation}}]}
