"""Measure the claim checks on labelled claim-and-passage pairs.

    python tools/evaluate_claims.py FOLDER                                    code's checks alone
    python tools/evaluate_claims.py FOLDER --judge --sample 20 --progress FILE    then the configured model

FOLDER holds scifact-train.jsonl.gz and citation-integrity-dev.jsonl.gz.
"""

import argparse
import asyncio
import gzip
import hashlib
import json
import random
import re
import sys
import time
from collections import Counter
from itertools import batched
from pathlib import Path

from research_fn.errors import BadInput, ResearchError
from research_fn.evidence.support import check
from research_fn.llm import Models
from research_fn.records.budget import Budget
from research_fn.records.paper import Passage
from research_fn.settings import Settings
from research_fn.workflows.judging import BATCH, Panel, ask_directly, unjudged
from research_fn.workflows.prompts.verification import Case, judge_prompt

SETS = ("scifact-train", "citation-integrity-dev")
VERDICTS = ("quoted", "supported", "unsupported", "unchecked")
# The second set has placeholders where the citations stood; a run's claims have none either.
PLACEHOLDERS = re.compile(r" ?[\[(]?(?:<\|\w+\|>[,; ]*)*<\|\w+\|>[\])]?")


def load(path: Path, sample: int | None, seed: int) -> list[tuple[Case, str]]:
    try:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            rows = [json.loads(line) for line in file if line.strip()]
        pairs = [
            (
                Case(PLACEHOLDERS.sub("", r["claim"]), [Passage.of("source", " ".join(r["source"]))], {}),
                r["label"],
            )
            for r in rows
        ]
    except (OSError, EOFError, ValueError, KeyError) as error:
        raise BadInput(f"{path} is not gzipped JSON Lines of claim, source and label: {error}") from None
    # A larger sample starts with the smaller one, so earlier work is kept.
    random.Random(seed).shuffle(pairs)
    return pairs[:sample]


async def judge(cases: list[Case], options: argparse.Namespace) -> list[str]:
    """The model's verdicts. Each is saved as it comes, under a hash of the model and the prompt."""
    models = Models(Settings.load())
    if not (team := models.team(options.model)):
        raise BadInput("--judge needs a model: set OPENAI_BASE_URL or OPENAI_API_KEY.")

    def key(case: Case) -> str:
        return hashlib.sha256(f"{team.explorer.name}\n{judge_prompt([case]).messages}".encode()).hexdigest()[
            :16
        ]

    saved = options.progress.read_text() if options.progress and options.progress.exists() else ""
    done = dict(re.findall(r"(?m)^([0-9a-f]{16}) (supported|unsupported)$", saved))
    panel = Panel(Budget(tokens=options.max_tokens, usd=options.max_cost), time.time() + 7 * 24 * 3600)
    try:
        for chunk in batched([case for case in cases if key(case) not in done], BATCH * options.parallel):
            judgements = await ask_directly(panel.judge(team.explorer, list(chunk)), models)
            new = {key(case): v for case, (v, _) in zip(chunk, judgements, strict=True) if v != "unchecked"}
            done |= new
            if options.progress:
                options.progress.write_text("".join(f"{name} {verdict}\n" for name, verdict in done.items()))
            judged = sum(key(case) in done for case in cases)
            print(f"{judged} of {len(cases)} judged", *unjudged(judgements), sep=". ", file=sys.stderr)
    finally:
        await models.aclose()
    print(f"Judge: {team.explorer.name}. This invocation: {panel.usage}.\n")
    return [done.get(key(case), "unchecked") for case in cases]


def table(name: str, results: list[tuple[str, str]]) -> str:
    """Labels against verdicts, then the rates that matter to a reader of a report."""
    counts = Counter(results)
    lines = [f"{name}, {len(results)} pairs\n", f"| Label | {' | '.join(VERDICTS)} |", "|---" * 5 + "|"]
    for label in sorted({label for label, _ in results}):
        lines.append(f"| {label} | {' | '.join(str(counts[label, verdict]) for verdict in VERDICTS)} |")
    sound = [verdict for label, verdict in results if label == "supported"]
    faulty = [verdict for label, verdict in results if label != "supported"]
    rates = {
        "Faulty claims marked": (faulty.count("unsupported"), len(faulty)),
        "Faulty claims passed": (faulty.count("supported") + faulty.count("quoted"), len(faulty)),
        "Sound claims marked": (sound.count("unsupported"), len(sound)),
    }
    return "\n".join([*lines, "", *(f"{what}: {n} of {total}" for what, (n, total) in rates.items()), ""])


def evaluate(options: argparse.Namespace) -> None:
    sets = {name: load(options.folder / f"{name}.jsonl.gz", options.sample, options.seed) for name in SETS}
    pairs = [(name, case, label) for name, loaded in sets.items() for case, label in loaded]
    by_code: list[str] = [check(case.claim, case.passages, [])[0] for _, case, _ in pairs]
    stages = {"code's checks alone": by_code}
    if options.judge:
        open_ = [case for (_, case, _), verdict in zip(pairs, by_code, strict=True) if verdict == "unchecked"]
        judged = iter(asyncio.run(judge(open_, options)))
        stages["code, then the model"] = [next(judged) if v == "unchecked" else v for v in by_code]
    for stage, verdicts in stages.items():
        for name in SETS:
            results = [(label, v) for (of, _, label), v in zip(pairs, verdicts, strict=True) if of == name]
            print(table(f"{name}: {stage}", results))


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=positive, help="pairs from each set (default: all)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--judge", action="store_true", help="have the model judge what code leaves unchecked"
    )
    parser.add_argument("--model", help="default: RESEARCH_MODEL")
    parser.add_argument("--progress", type=Path, help="verdicts are kept here, and a rerun goes on from them")
    parser.add_argument("--parallel", type=positive, default=1, help="batches in flight (default: 1)")
    parser.add_argument("--max-cost", type=float, default=1.0)
    parser.add_argument("--max-tokens", type=positive, default=2_000_000)
    try:
        evaluate(parser.parse_args(arguments))
    except ResearchError as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
