"""What a workflow sees of the engine.

A workflow yields descriptions of work, and only the driver calls the SDK. An SDK future that was
yielded directly would let a `finally` block, which runs at every suspension, take another step's id.
"""

import math
from collections.abc import Awaitable, Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Any, Concatenate, Protocol

from pydantic import BaseModel


class Failed(Exception):
    """A step or child run ended with an error, or a wait ran out. Only its message is kept."""


class Step(Protocol):
    """What a step sees of the engine. Steps are where the clock, the settings and the network are."""

    @property
    def run_id(self) -> str: ...

    @property
    def deadline(self) -> float:
        """When the engine gives up on the run, in seconds since the epoch."""

    def use[T](self, kind: type[T]) -> T:
        """The object of this type that the process shares among its steps."""

    async def ensure_wanted(self) -> None:
        """Raise if the run has been cancelled: the engine settles only its root."""

    async def amendments[T: BaseModel](self, kind: type[T]) -> list[T]:
        """The changes that a person made to the run's terms, in order."""


@dataclass(frozen=True, slots=True)
class BeginStep:
    step: Callable[..., Awaitable[Any]]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


@dataclass(frozen=True, slots=True)
class BeginChild:
    workflow: "Workflow[..., Any]"
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    group: str | None = None
    until: float | None = None


@dataclass(frozen=True, slots=True)
class BeginWait:
    answer: type[BaseModel]
    until: float
    at_most: float


@dataclass(frozen=True, slots=True)
class Handle[T]:
    """Work that has begun. `yield from` it for the result."""

    future: Awaitable[Any]
    result_type: Any

    def __iter__(self) -> "Flow[T]":
        result: T = yield self
        return result

    def outcome(self) -> "Flow[T | Failed]":
        """The result, or the failure as a value."""
        try:
            return (yield from self)
        except Failed as failure:
            return failure


type Instruction = BeginStep | BeginChild | BeginWait | Handle[Any]
type Flow[T] = Generator[Instruction, Any, T]


@dataclass(frozen=True)
class Workflow[**P, T]:
    generator: Callable[Concatenate["Context", P], Flow[T]]
    name: str


def workflow[**P, T](generator: Callable[Concatenate["Context", P], Flow[T]]) -> Workflow[P, T]:
    """Mark a generator that can be a run or a child run. Its annotations validate its arguments."""
    return Workflow(generator, generator.__name__)


@dataclass(frozen=True, slots=True)
class Context:
    id: str

    def begin_run[**P, T](
        self, step: Callable[Concatenate[Step, P], Awaitable[T]], *args: P.args, **kwargs: P.kwargs
    ) -> Flow[Handle[T]]:
        """Start a step in this process. Its result is stored; its arguments are not."""
        handle: Handle[T] = yield BeginStep(step, args, kwargs)
        return handle

    def run[**P, T](
        self, step: Callable[Concatenate[Step, P], Awaitable[T]], *args: P.args, **kwargs: P.kwargs
    ) -> Flow[T]:
        return (yield from (yield from self.begin_run(step, *args, **kwargs)))

    def begin_rpc[**P, T](self, child: Workflow[P, T], *args: P.args, **kwargs: P.kwargs) -> Flow[Handle[T]]:
        """Start a child run, wherever this run's work is sent."""
        handle: Handle[T] = yield BeginChild(child, args, kwargs)
        return handle

    def begin_rpc_in[**P, T](
        self, group: str, until: float, child: Workflow[P, T], *args: P.args, **kwargs: P.kwargs
    ) -> Flow[Handle[T]]:
        """Start a child run on a group of polling workers, to fail if it has not ended by `until`."""
        handle: Handle[T] = yield BeginChild(child, args, kwargs, group, until)
        return handle

    def wait[T: BaseModel](
        self, notice: BaseModel, answer: type[T], until: float, at_most: float = math.inf
    ) -> Flow[T | None]:
        """Show a notice and wait, holding no process, for its answer.

        None when the time is `until`, or `at_most` seconds have passed.
        """
        yield from self.run(_post, notice)
        handle: Handle[T] = yield BeginWait(answer, until, at_most)
        result = yield from handle.outcome()
        return None if isinstance(result, Failed) else result


async def _post(step: Step, notice: BaseModel) -> dict[str, Any]:
    # The SDK's bare promise carries no data, so its notice is the result of the step before it.
    return notice.model_dump(mode="json")


def each[T](flows: Iterable[Flow[T] | Handle[T]]) -> Flow[list[T]]:
    """Follow flows, or await handles, in order. Work that they begin runs at once."""
    results = []
    for flow in flows:
        results.append((yield from flow))
    return results
