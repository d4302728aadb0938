"""Runs a workflow's generator on the SDK's async context."""

import inspect
import time
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from typing import Any, get_args, get_type_hints

import msgspec
from pydantic import TypeAdapter, ValidationError
from resonate.context import Context as SdkContext
from resonate.error import ApplicationError

from research_fn.durable.flow import BeginChild, BeginStep, BeginWait, Context, Failed, Handle, Workflow
from research_fn.durable.promise import storable
from research_fn.errors import BadInput, explain

STEP = "step"  # the one SDK function through which every step runs

# The SDK gives a child one day unless told otherwise, and never more than its parent has.
_ALL_THE_TIME_LEFT = timedelta(days=36500)


async def drive(sdk: SdkContext, workflow: Workflow[..., Any], arguments: dict[str, Any]) -> Any:
    flow = workflow.generator(Context(sdk.info.id), **arguments)
    try:
        instruction = next(flow)
        while True:
            if not isinstance(instruction, Handle):
                instruction = flow.send(_begin(sdk, instruction))
            elif isinstance(result := await _result(instruction), Failed):
                instruction = flow.throw(result)
            else:
                instruction = flow.send(result)
    except StopIteration as end:
        return end.value
    finally:
        flow.close()


def _begin(sdk: SdkContext, work: BeginStep | BeginChild | BeginWait) -> Handle[Any]:
    match work:
        case BeginStep(step):
            return Handle(sdk.options(timeout=_ALL_THE_TIME_LEFT).run(STEP, work), _hints(step)["return"])
        case BeginChild(child, args, kwargs, group, until):
            named = _signature(child.generator).bind(*args, **kwargs).arguments
            arguments = msgspec.json.decode(storable(named))
            future = sdk.options(timeout=_time_until(until), target=group).rpc(child.name, **arguments)
            return Handle(future, get_args(_hints(child.generator)["return"])[0])
        case BeginWait(answer, until, at_most):
            return Handle(sdk.promise(_time_until(min(until, time.time() + at_most))), answer)


async def _result(handle: Handle[Any]) -> Any:
    try:
        return _adapter(handle.result_type).validate_python(await handle.future)
    except ApplicationError as error:
        # A promise that timed out has no value to take a message from.
        return Failed("It did not end in time." if error.message == "unknown error: null" else error.message)
    except ValidationError as error:
        return Failed(f"A stored result does not fit its step. {explain(error)}")


def bind(workflow: Workflow[..., Any], args: Any, kwargs: Any) -> dict[str, Any]:
    """A call's arguments by name, validated by the workflow's annotations."""
    try:
        named = _signature(workflow.generator).bind(*args, **kwargs).arguments
    except TypeError as error:
        raise BadInput(f"Bad arguments for `{workflow.name}`: {error}.") from None
    for name, value in named.items():
        try:
            named[name] = _adapter(_hints(workflow.generator)[name]).validate_python(value)
        except ValidationError as error:
            raise BadInput(explain(error, name)) from None
    return named


def _time_until(moment: float | None) -> timedelta:
    return _ALL_THE_TIME_LEFT if moment is None else timedelta(seconds=moment - time.time())


@cache
def _signature(generator: Callable[..., Any]) -> inspect.Signature:
    """Without the context, which the driver supplies."""
    return inspect.Signature(list(inspect.signature(generator).parameters.values())[1:])


@cache
def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    return get_type_hints(function, include_extras=True)


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)
