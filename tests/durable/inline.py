"""Drives a flow with no engine and no store, for tests of one part of a workflow."""

import asyncio
import time

from research_fn.durable.flow import BeginChild, BeginStep, Context, Failed, Handle


class _Step:
    run_id = "inline"

    def __init__(self, shared):
        self.shared = shared
        self.deadline = time.time() + 3600

    def use(self, kind):
        return self.shared

    async def ensure_wanted(self):
        pass

    async def amendments(self, kind):
        return []


async def _nobody_answers():
    raise Failed("It did not end in time.")


async def run_inline(make_flow, services):
    """Steps and children run as asyncio tasks; every wait runs out at once."""
    flow = make_flow(Context("inline"))

    def begin(work):
        match work:
            case BeginStep(step, args, kwargs):
                return step(_Step(services), *args, **kwargs)
            case BeginChild(child, args, kwargs):
                return run_inline(lambda ctx: child.generator(ctx, *args, **kwargs), services)
        return _nobody_answers()

    try:
        instruction = next(flow)
        while True:
            if not isinstance(instruction, Handle):
                instruction = flow.send(Handle(asyncio.ensure_future(begin(instruction)), None))
                continue
            try:
                result = await instruction.future
            except Exception as error:
                instruction = flow.throw(Failed(str(error)))
            else:
                instruction = flow.send(result)
    except StopIteration as end:
        return end.value
