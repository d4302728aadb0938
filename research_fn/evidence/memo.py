"""The memo of a reproduction. Code writes it, so there is one whichever stage failed."""

import re
from collections import Counter

from research_fn.evidence.account import reference_line
from research_fn.evidence.markdown import escape, printable
from research_fn.evidence.verdicts import RULE, amount, as_claimed
from research_fn.records.claim import Claim
from research_fn.records.reproduction import Attempt, Hypothesis, Reproduction, Sample
from research_fn.records.run import Run

_HEADLINES = {
    "verified": "reproduced",
    "partial": "partly reproduced",
    "failed": "not reproduced",
    "not_tested": "not tested",
}
CAUTION = (
    "A model wrote the experiment, and nobody has reviewed it. A failed claim may be the fault of the script"
    " or of its small scale, so read the script before you cite a verdict."
)
_TABLE = "## Claims\n\n| No. | Claim | Claimed | Measured | Verdict |\n|---|---|--:|--:|---|"


def with_memo(run: Run, hypotheses: list[Hypothesis]) -> Run:
    """The run with its summary. Its one reference is the paper, and its claims are those of `hypotheses`."""
    work, (paper,) = run.reproduction or Reproduction(), run.references
    text = _joined(
        f"# Reproduction: {escape(paper.title[:400])}",
        _verdict(run, work),
        "**The paper has been withdrawn.**" if paper.withdrawn else "",
        _section("What failed", _bullets(run.coverage.problems)),
        _TABLE if hypotheses else "",
    )
    claims = []
    for number, (hypothesis, claim) in enumerate(zip(hypotheses, run.claims, strict=True), 1):
        start = len(text := f"{text}\n| {number} | ")
        text += f"{escape(hypothesis.metric)} [1] | {escape(as_claimed(hypothesis))}"
        claims.append(claim.but(span=(start, len(text))))
        measured = "none" if claim.measured is None else escape(amount(claim.measured, claim.unit))
        text += f" | {measured} | **{_words(claim.verdict)}** |"
    text = _joined(
        text,
        _untested(claims),
        RULE if work.verdict != "not_tested" else "",
        _section("How it was scaled down", _scaling(work)),
        _section("Code and data", _code(work), *map(_sample, work.samples)),
        _section("Notes", _bullets(run.coverage.notes)),
        _section("Script", _script(work.attempts)),
        _section("Logs", *(_log(number, attempt) for number, attempt in enumerate(work.attempts, 1))),
        _section("Cost", f"{escape(work.model)} ({work.tier} tier): {run.usage}."),
        _section("References", reference_line(1, paper, run.coverage, claims)),
    )
    return run.but(summary=text + "\n", claims=claims)


def _verdict(run: Run, work: Reproduction) -> str:
    counts = Counter[str](claim.verdict for claim in run.claims)
    tally = ", ".join(f"{counts[verdict]} {_words(verdict)}" for verdict in _HEADLINES if counts[verdict])
    found = f"Of {len(run.claims)} testable claim{'s' * (len(run.claims) > 1)} in the paper [1]: {tally}."
    text = f"**Verdict: {_HEADLINES[work.verdict]}.** "
    text += found if run.claims else "No testable claim was taken from the paper [1]."
    if work.verdict == "not_tested":
        return text
    trial = work.attempts[-1].trial
    ran = f"The experiment ran for {trial.seconds:g} s in {trial.sandbox}, at attempt {len(work.attempts)}."
    return f"{text} {ran}\n\n{CAUTION}"


def _untested(claims: list[Claim]) -> str:
    numbers: dict[str, list[str]] = {}
    for number, claim in enumerate(claims, 1):
        if claim.verdict == "not_tested":
            numbers.setdefault(claim.reason, []).append(str(number))
    return _bullets([f"Not tested (no. {', '.join(listed)}): {why}" for why, listed in numbers.items()])


def _scaling(work: Reproduction) -> str:
    if not work.attempts or work.attempts[-1].trial.problem:
        return ""
    account = work.attempts[-1].script.scaled_down
    return f"In the model's words: {escape(account)}" if account else "The model did not say."


def _code(work: Reproduction) -> str:
    if not (repository := work.repository):
        return "" if work.samples else "Neither a repository nor a data set was used."
    read = ", ".join(escape(excerpt.path) for excerpt in repository.excerpts) or "none"
    return _joined(
        f"Repository <{repository.url}> at commit `{repository.commit}`."
        f" Of its {repository.file_count:,} files, the model was shown: {read}.",
        f"In the model's words: {escape(work.code_notes)}" if work.code_notes else "",
    )


def _sample(sample: Sample) -> str:
    splits = [f"{rows:,} of {sample.total_rows[split]:,} {split} rows" for split, rows in sample.rows.items()]
    size = f"{sample.size / 2**20:.1f} MB" if sample.size >= 2**20 else f"{sample.size / 2**10:.1f} KB"
    about = f"configuration {sample.config}: {', '.join(splits)} ({size})"
    return f"Data set `{sample.dataset}`, found by name on the Hugging Face Hub, {escape(about)}."


def _script(attempts: list[Attempt]) -> str:
    if not (script := next((a.script for a in reversed(attempts) if a.script.code), None)):
        return ""
    packages = f"Packages: {escape(', '.join(script.packages))}." if script.packages else ""
    return _joined(packages, _fenced(script.code, "python"))


def _log(number: int, attempt: Attempt) -> str:
    trial = attempt.trial
    outcome = escape(trial.problem) or "The script wrote its results."
    return _joined(
        f"**Attempt {number}.** {outcome}", _fenced(trial.log, "text") if trial.log.strip() else ""
    )


def _fenced(text: str, language: str) -> str:
    """With a fence longer than any in the text, which therefore cannot end it."""
    text = printable(text).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _words(verdict: str) -> str:
    return verdict.replace("_", " ")


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {escape(line)}" for line in lines)


def _section(heading: str, *parts: str) -> str:
    return _joined(f"## {heading}", *parts) if any(parts) else ""


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
