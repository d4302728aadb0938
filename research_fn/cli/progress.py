"""A run's progress on stderr: a live tree in a terminal, plain lines elsewhere."""

import sys
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING

from research_fn.cli.invocation import printable, tell
from research_fn.records.run import Branch, Run

if TYPE_CHECKING:
    from rich.tree import Tree

_ENDED = ("done", "failed")
_MARKS = {
    "running": ("●", "cyan"),
    "waiting": ("◐", "yellow"),
    "done": ("✓", "green"),
    "failed": ("✗", "red"),
}


async def show_progress(snapshots: AsyncIterator[Run]) -> Run:
    """Returns the last snapshot."""
    if sys.stderr.isatty():
        return await _live_tree(snapshots)
    told: Counter[tuple[str, str]] | None = None
    async for run in snapshots:
        lines = Counter(
            (branch.id, f"[{_short(branch.topic, 50)}] {line}")
            for branch in _walk(run.progress)
            for line in branch.activity
            + [f"{branch.state}: {_tally(branch)}".removesuffix(": ")] * (branch.state in _ENDED)
        )
        if told is None:  # a survey is joined at every answer, and its earlier stages were told then
            told = lines if run.kind == "survey" else Counter()
        for _, line in (lines - told).elements():
            tell(line)
        told = lines
    return run


async def _live_tree(snapshots: AsyncIterator[Run]) -> Run:
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True)
    with Live(console=console, auto_refresh=False) as live:
        async for run in snapshots:
            if root := run.progress:
                # Deep levels fold into their parents' tallies when the tree would outgrow the screen.
                levels = max(
                    n for n in range(7) if not n or len([*_walk(root, n)]) <= max(12, console.height - 3)
                )
                live.update(_tree(root, levels, max(20, console.width - 60)), refresh=True)
    return run


def _tree(branch: Branch, levels: int, width: int) -> "Tree":
    from rich.text import Text
    from rich.tree import Tree

    doing = f"  {branch.activity[-1]}" if branch.activity and branch.state != "done" else ""
    parts = (
        _MARKS[branch.state],
        f" {_short(branch.topic, width)}  ",
        (printable(_tally(branch) + doing), "dim"),
    )
    tree = Tree(Text.assemble(*parts, no_wrap=True, overflow="ellipsis"), guide_style="dim")
    tree.children = [_tree(child, levels - 1, width) for child in branch.branches] if levels else []
    return tree


def _walk(branch: Branch | None, levels: int = 99) -> Iterator[Branch]:
    if branch and levels >= 0:
        yield branch
        for child in branch.branches:
            yield from _walk(child, levels - 1)


def _tally(branch: Branch) -> str:
    usage, parts = branch.usage, []
    if branch.papers or branch.searches:
        parts.append(f"{branch.papers} paper{'s' * (branch.papers != 1)}")
    if usage.model_calls:
        parts.append(f"{usage.amount.tokens:,} tokens")
        parts += [] if usage.cost_usd is None else [f"${usage.cost_usd:.4f}"]
    return ", ".join(parts)


def _short(topic: str, width: int) -> str:
    """Sibling topics tend to differ at their ends."""
    topic = printable(topic)
    return topic if len(topic) <= width else f"{topic[: width // 3]}…{topic[width // 3 + 1 - width :]}"
