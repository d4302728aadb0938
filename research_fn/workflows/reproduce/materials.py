"""Fetch the paper's code and samples of its data, all at once."""

from typing import Literal

from research_fn.durable.flow import Context, Failed, Flow, Handle, Step, each
from research_fn.errors import NotFound
from research_fn.records.base import Record
from research_fn.records.reproduction import Repository, Sample
from research_fn.workflows.prompts.reproduce import analysis_prompt
from research_fn.workflows.reproduce.claims import Needs
from research_fn.workflows.reproduce.study import Study, ending_by, line
from research_fn.workflows.services import Services

SHARE = 0.2  # of what is left of the budget, for reading the code


class Fetched(Record):
    kind: Literal["fetched"] = "fetched"
    label: str
    repository: Repository | None = None
    sample: Sample | None = None


def gather(ctx: Context, study: Study, needs: Needs, *, offline: bool) -> Flow[None]:
    if offline:
        study.note("The run is offline, so no repository or data set was fetched.")
        return
    until, names = study.brief.explore_until, needs.datasets
    sampling = yield from each(ctx.begin_run(take_sample, name, 1 / len(names), until) for name in names)
    if needs.repository:
        yield from _study_code(ctx, study, needs.repository)
    for name, handle in zip(names, sampling, strict=True):
        yield from _keep_sample(study, name, handle)


def _study_code(ctx: Context, study: Study, url: str) -> Flow[None]:
    subject = " ".join([study.paper.title, *(hypothesis.metric for hypothesis in study.hypotheses)])
    cloning = yield from ctx.begin_run(clone, url, subject, study.brief.explore_until)
    if isinstance(fetched := (yield from cloning.outcome()), Failed) or not fetched.repository:
        study.fail("Code", fetched)
        return
    prompt = analysis_prompt(study.hypotheses, fetched.repository)
    reply = yield from study.ask(ctx, prompt, "analysed the code", SHARE)
    if reply.problem:
        study.fail("Code", f"The repository was cloned, but not analysed. {reply.problem}")
    notes = line((reply.data or {}).get("notes"), 2000)
    study.work = study.work.but(repository=fetched.repository, code_notes=notes)


def _keep_sample(study: Study, name: str, sampling: Handle[Fetched]) -> Flow[None]:
    if isinstance(fetched := (yield from sampling.outcome()), Failed):
        study.fail("Data", f"{name} was not sampled. {fetched}")
    elif not fetched.sample:
        study.note(fetched.label)
    elif fetched.sample not in study.work.samples:  # two names can lead to one set
        study.work = study.work.but(samples=[*study.work.samples, fetched.sample])


async def clone(step: Step, url: str, subject: str, until: float) -> Fetched:
    async with ending_by(until):
        repository = await step.use(Services).lab.inspect(url, subject)
    return Fetched(label=f"cloned {url}", repository=repository)


async def take_sample(step: Step, name: str, share: float, until: float) -> Fetched:
    services = step.use(Services)
    try:
        async with ending_by(until):
            # A function's disk is memory, and the worker that runs the script takes its own copy.
            sample = await services.lab.sample(name, share, keep=not services.in_function)
    except NotFound as absence:  # the Hub answered, so nothing failed
        return Fetched(label=str(absence))
    return Fetched(label=f"sampled {sample.dataset}", sample=sample)
