"""A checkpoint as a dialogue in a terminal, and elsewhere as a print with the commands that go on."""

import asyncio
import re
import sys
from typing import Any

import typer

from research_fn.cli.checkpoint_views import OTHERS_SHOWN, others, view
from research_fn.cli.invocation import printable, result, tell
from research_fn.errors import BadInput, Conflict
from research_fn.records.run import Checkpoint, Run
from research_fn.records.survey import BriefStop, ShortlistStop
from research_fn.runs import Runs

# The flags of each action, and what it does.
_ACTIONS = {
    ("topic", "approve"): ("", "search these angles"),
    ("topic", "edit"): ("--text TEXT", "correct the topic or the angles"),
    ("shortlist", "approve"): ("", "analyse these papers"),
    ("shortlist", "edit"): ("--keep ID --drop ID", "keep, add or drop papers"),
    ("shortlist", "steer"): ("--text TEXT", "say what you want more or less of"),
    ("brief", "approve"): ("", "write to the automatic brief"),
    ("brief", "edit"): ("--text TEXT", "write to your own angle, audience, emphasis or comparisons"),
    ("brief", "finish"): ("", "end with the analyses, and write no survey"),
    ("review", "approve"): ("", "accept the survey"),
    ("review", "revise"): ("--section N --text TEXT", "rewrite some sections"),
    ("approval", "approve"): ("--tier fast|strong", "test the paper"),
    ("approval", "reject"): ("", "end here"),
}


def show(run: Run) -> None:
    assert run.checkpoint
    print_markdown(view(run))
    result("\nGo on with one of:")
    for action in run.checkpoint.actions:
        flags, effect = _ACTIONS.get((run.checkpoint.name, action), ("", action))
        # With its checkpoint, a command that is run twice does not answer the next one.
        words = " ".join(filter(None, [run.id, action, flags, "--checkpoint", run.checkpoint.name]))
        result(f"  # {effect}\n  research-fn answer {words}")


def print_markdown(text: str) -> None:
    if not sys.stdout.isatty():
        return result(text)
    from rich.console import Console
    from rich.markdown import Markdown

    console = Console()
    return console.print(Markdown(printable(text)), width=min(console.width, 110))


async def decide(runs: Runs, run: Run) -> None:
    """Ask until an answer is accepted. Leaving changes nothing."""
    assert run.checkpoint
    print_markdown(view(run))
    while True:
        try:
            # In a thread, so that the engine can let go of the run and Ctrl-C is heard.
            action, details = await asyncio.to_thread(_dialogue, run.checkpoint)
            await runs.answer(run.id, action, checkpoint=run.checkpoint.id, **details)
            return
        except EOFError:
            tell(f"\nThe run waits; come back with `research-fn resume {run.id}`.")
            raise typer.Exit from None
        except Conflict as error:  # answered or cancelled from elsewhere, or expired
            tell(str(error))
            return
        except BadInput as error:
            tell(str(error))


def _dialogue(checkpoint: Checkpoint) -> tuple[str, dict[str, Any]]:
    name, fields = checkpoint.name, checkpoint.model_dump()
    menu = {action: _ACTIONS.get((name, action), ("", ""))[1] for action in checkpoint.actions}
    if len(fields.get("others", [])) > OTHERS_SHOWN:
        menu["more"] = "list all the other candidates"
    menu["later"] = "leave the run waiting"
    while True:
        result("\n" + "\n".join(f"  {action:8} {effect}" for action, effect in menu.items()))
        # Nothing runs a stranger's experiment on a stray Enter.
        action = _choice("\nYour decision", list(menu), "" if name == "approval" else "approve")
        if action == "later":
            raise EOFError
        if action == "more":
            print_markdown(others(ShortlistStop(**fields)))
        elif (details := _details(name, action, fields)) is None:
            return action, {}
        elif any(details.values()):  # with nothing typed, back to the menu
            return action, details


def _details(name: str, action: str, fields: dict[str, Any]) -> dict[str, Any] | None:
    match name, action:
        case "topic", "edit":
            if text := _ask("What should change? (Enter to type your own searches instead)"):
                return {"text": text}
            return {"angles": [a for a in _ask("Searches, parted by semicolons").split(";") if a.strip()]}
        case "shortlist", "edit":
            ids = [paper["id"] for paper in fields["papers"] + fields["others"]]
            drop = _papers(_ask("Drop (numbers such as 2 5-7, or ids)"), ids)
            return {"drop": drop, "keep": _papers(_ask("Keep or add (numbers, arXiv ids or DOIs)"), ids)}
        case "shortlist", "steer":
            return {"text": _ask("Steer toward or away from")}
        case "brief", "edit":
            brief = {
                field: _ask(field.capitalize(), value) for field, value in BriefStop(**fields).brief if value
            }
            return brief | {"text": _ask("Anything else")}
        case "review", "revise":
            result("\n".join(f"  {s['number']}. {s['title']}" for s in fields["sections"]))
            sections = _numbers(_ask("Sections (numbers)"))
            return {"sections": sections, "text": sections and _ask("What should change?")}
        case "approval", "approve":
            return {"tier": _choice("Model (fast or strong)", ["fast", "strong"], "fast")}
    return None


def _ask(question: str, default: str = "") -> str:
    colon = "" if question.endswith("?") else ":"
    return input(f"{question}{f' [{default}]' if default else ''}{colon} ").strip() or default


def _choice(question: str, choices: list[str], default: str) -> str:
    """The start of a word is enough."""
    while True:
        typed = _ask(question, default).lower()
        if len(meant := [choice for choice in choices if choice.startswith(typed)]) == 1:
            return meant[0]
        result(f"Type one of: {', '.join(choices)}.")


def _numbers(typed: str) -> list[int]:
    numbers: list[int] = []
    for word in typed.replace(",", " ").split():
        if not (span := re.fullmatch(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", word)):
            raise BadInput(f"`{word}` is not a number, or a range such as 2-4.")
        first, last = sorted((int(span[1]), int(span[2] or span[1])))
        numbers += range(first, last + 1)
    return numbers


def _papers(typed: str, ids: list[str]) -> list[str]:
    names = []
    for word in typed.replace(",", " ").split():
        if not re.fullmatch(r"[0-9]{1,3}(-[0-9]{1,3})?", word):
            names.append(word)
        elif all(1 <= number <= len(ids) for number in _numbers(word)):
            names += [ids[number - 1] for number in _numbers(word)]
        else:
            raise BadInput(f"There is no candidate {word}; they are numbered 1 to {len(ids)}.")
    return names
