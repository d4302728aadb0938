"""Write a script, run it, and repair it from its errors."""

import re

from research_fn.durable.flow import Context, Failed, Flow
from research_fn.evidence.rank import fuse
from research_fn.records.model import Reply
from research_fn.records.paper import Passage
from research_fn.records.reproduction import Attempt, Script, Trial
from research_fn.workflows.prompts.reproduce import script_prompt
from research_fn.workflows.reproduce.bench import at_bench, check_sandbox, run_experiment
from research_fn.workflows.reproduce.reading import SETUP, first, ranked
from research_fn.workflows.reproduce.study import Study, line, lines

ATTEMPTS = 3
MOST_CHARACTERS = 14_000  # of the paper, for the script's writer
LONGEST_SCRIPT = 40_000

_FENCED = re.compile(r"\s*```\w*\n(.*?)\s*```\s*", re.DOTALL)
_PYTHON = re.compile(r"(?ms)^```(?:py|python3?)\n(.*?)^```")


def experiment(ctx: Context, study: Study, passages: list[Passage]) -> Flow[None]:
    """No script is paid for until there is a sandbox to run it in."""
    bench = yield from at_bench(ctx, study.brief.explore_until, check_sandbox, "sandbox")
    if isinstance(bench, Failed):
        return study.fail("Sandbox", bench)
    method = _method(study, passages)
    for number in range(1, ATTEMPTS + 1):
        prompt = script_prompt(study.paper, method, study.hypotheses, study.work, bench)
        reply = yield from study.ask(ctx, prompt, "repaired the script" if number > 1 else "wrote the script")
        script = _script_in(reply)
        if reply.problem and not reply.truncated and not script.code:
            return study.fail("Experiment", f"Script {number} was not written. {reply.problem}")
        if not script.code and script.scaled_down and not reply.truncated:
            return study.fail("Experiment", f"The model sees no way to run one here: {script.scaled_down}")
        trial = _unfit(script, reply) or (yield from _run(ctx, study, script, number))
        study.work = study.work.but(attempts=[*study.work.attempts, Attempt(script=script, trial=trial)])
        if not trial.problem:
            return None
        if not trial.repairable:
            return study.fail("Experiment", trial.problem)
    return study.fail("Experiment", f"No script worked in {ATTEMPTS} attempts. {trial.problem}")


def _run(ctx: Context, study: Study, script: Script, number: int) -> Flow[Trial]:
    work, until = study.work, study.brief.explore_until
    repository = work.repository and work.repository.but(files=[], excerpts=[])
    inputs = (script, repository, work.samples, until)
    trial = yield from at_bench(ctx, until, run_experiment, f"experiment, attempt {number}", *inputs)
    if isinstance(trial, Failed):
        return Trial(problem=str(trial), repairable=False)
    ids = [hypothesis.id for hypothesis in study.hypotheses]
    if not trial.problem and trial.measurements.keys().isdisjoint(ids):
        return trial.but(problem=f"results.json has a number under none of the keys {', '.join(ids)}.")
    return trial


def _method(study: Study, passages: list[Passage]) -> list[Passage]:
    """The passages that make the claims, then those that tell how to measure them."""
    subject = " ".join(hypothesis.metric for hypothesis in study.hypotheses)
    claiming = [hypothesis.passage for hypothesis in study.hypotheses]
    telling = fuse([ranked(passages, subject), ranked(passages, SETUP)])
    return first(list(dict.fromkeys([*claiming, *telling])), MOST_CHARACTERS)


def _script_in(reply: Reply) -> Script:
    data = reply.data or {}
    code = data.get("code")
    if not isinstance(code, str):  # many models put a script in a code fence, whatever they are asked
        code = max(_PYTHON.findall(reply.text), key=len, default="")
    return Script(
        code=(fenced[1] if (fenced := _FENCED.fullmatch(code)) else code).strip("\n")[: LONGEST_SCRIPT + 1],
        packages=lines(data.get("packages"), 100)[:50],
        scaled_down=line(data.get("scaled_down"), 1500),
    )


def _unfit(script: Script, reply: Reply) -> Trial | None:
    if reply.truncated or len(script.code) > LONGEST_SCRIPT:
        return Trial(problem="The script is too long: it was cut off, and not run.")
    return None if script.code else Trial(problem='The answer has no script under "code".')
