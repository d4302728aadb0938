"""The work that needs a sandbox. A Cloud Function has none, so it sends these child runs to a worker.

They call no model and are handed only the names of their inputs, so that worker needs no model key.
"""

import time

from research_fn.durable.flow import Context, Failed, Flow, Step, Workflow, workflow
from research_fn.records.base import Record
from research_fn.records.reproduction import Bench, Repository, Sample, Script, Trial
from research_fn.workflows.reproduce.study import ending_by
from research_fn.workflows.services import Services

GROUP = "sandbox"


class Route(Record):
    until: float
    wait: float | None = None  # seconds that a worker is given; None where the work stays with the run


def at_bench[**P, T](
    ctx: Context, until: float, child: Workflow[P, T], *args: P.args, **kwargs: P.kwargs
) -> Flow[T | Failed]:
    """Run a child where the sandbox is."""
    route = yield from ctx.run(find_route, until)
    if route.wait is None:
        return (yield from (yield from ctx.begin_rpc(child, *args, **kwargs)).outcome())
    result = yield from (yield from ctx.begin_rpc_in(GROUP, route.until, child, *args, **kwargs)).outcome()
    if isinstance(result, Failed) and (yield from ctx.run(has_passed, route.until)):
        return Failed(
            f"No sandbox worker answered within {route.wait:g} s. Run `research-fn worker --group {GROUP}` on"
            " a machine with bubblewrap or Docker, or raise RESEARCH_SANDBOX_WAIT_SECONDS."
        )
    return result


async def find_route(step: Step, until: float) -> Route:
    services = step.use(Services)
    if not services.in_function:
        return Route(until=until)
    now = time.time()
    wait = min(services.settings.sandbox_wait_seconds, max(1, round(until - now)))
    return Route(until=now + wait, wait=wait)


async def has_passed(step: Step, moment: float) -> bool:
    return time.time() >= moment - 1  # the server's clock is not quite ours


@workflow
def check_sandbox(ctx: Context, topic: str) -> Flow[Bench]:
    """Fails with what to install. `topic` names the branch in a run's progress."""
    return (yield from ctx.run(open_bench))


@workflow
def run_experiment(
    ctx: Context,
    topic: str,
    script: Script,
    repository: Repository | None,
    samples: list[Sample],
    until: float,
) -> Flow[Trial]:
    return (yield from ctx.run(run_script, script, repository, samples, until))


async def open_bench(step: Step) -> Bench:
    bench = await step.use(Services).lab.bench()
    return bench.but(label=f"found {bench.sandbox}")


async def run_script(
    step: Step, script: Script, repository: Repository | None, samples: list[Sample], until: float
) -> Trial:
    await step.ensure_wanted()
    async with ending_by(min(until, step.deadline)):
        trial = await step.use(Services).lab.run(script, repository, samples)
    return trial.but(label="ran the script")
