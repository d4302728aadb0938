"""Reads a run's status, progress and cost from its promises. There is no other record of runs."""

from datetime import UTC, datetime
from typing import Any, get_args

from pydantic import ValidationError

from research_fn.durable.promise import Promise, Tree
from research_fn.records.budget import Budget, Usage
from research_fn.records.run import Branch, Checkpoint, Kind, Run


def describe(root: Promise, tree: Tree, *, attended: bool) -> Run:
    """The run as it stands, without its progress."""
    function, subject = call_of(root)
    created = datetime.fromtimestamp(root.created, UTC).isoformat(timespec="seconds")
    kind = function if function in get_args(Kind) else "research"
    run = Run(id=root.id, kind=kind, topic=subject, status="running", created=created)
    first = _result(next(tree.children(root.id), None))
    if first.get("kind") == "brief" and first["team"]:
        run = run.but(budget=Budget(**first["budget"]))
    match root.state:
        case "resolved":
            try:
                return Run.model_validate(root.value).but(created=created, budget=run.budget)
            except ValidationError:
                return run.but(status="failed", reason="The promise does not hold a run of research-fn.")
        case "rejected":
            return run.but(status="failed", reason=root.error)
        case "rejected_canceled":
            return run.but(status="cancelled")
        case "rejected_timedout":
            return run.but(
                status="failed", reason="Its deadline passed before it could end; start a new run."
            )
    resume = f"`research-fn resume {root.id}`"
    if tree.is_idle(root):
        for wait, notice in tree.waits(root.id):
            if is_pause(notice):
                return run.but(status="paused", reason=f"{notice['reason']} Then go on with {resume}.")
            return run.but(status="waiting", checkpoint=Checkpoint.model_validate(notice | {"id": wait.id}))
    return (
        run
        if attended
        else run.but(status="paused", reason=f"No process is running it; go on with {resume}.")
    )


def is_pause(notice: Any) -> bool:
    return isinstance(notice, dict) and notice.get("kind") == "pause"


def call_of(promise: Promise) -> tuple[str, str]:
    """The workflow that a run or child run calls, and what it is about."""
    call = promise.param if isinstance(promise.param, dict) else {}
    args, kwargs = call.get("args"), call.get("kwargs")
    given = [
        *(args if isinstance(args, list) else ()),
        *(kwargs.values() if isinstance(kwargs, dict) else ()),
    ]
    named = [kwargs[name] for name in ("topic", "paper") if isinstance(kwargs, dict) and name in kwargs]
    subject = (named or given or [""])[0]
    if isinstance(subject, dict):
        subject = subject.get("title") or call.get("func")
    return str(call.get("func")), " ".join(str(subject).encode(errors="replace").decode().split())


class Progress:
    """Builds the live tree of one run, reading each finished branch only once."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._finished: dict[str, tuple[Branch, set[str]]] = {}

    def of(self, run: Promise) -> Branch:
        return self._branch(run)[0]

    def _branch(self, run: Promise) -> tuple[Branch, set[str]]:
        if run.id in self._finished:
            return self._finished[run.id]
        branches, activity, papers, usage, searches = [], [], set[str](), Usage(), 0
        for child in self._tree.children(run.id):
            if child.role == "run":
                branch, found = self._branch(child)
                branches.append(branch)
                papers |= found
                usage += branch.usage
                searches += branch.searches
            elif result := _result(child):
                activity += _activity(result)
                if result.get("kind") == "found":
                    papers.update(paper["id"] for paper in result["papers"])
                    searches += bool(result["coverage"]["searches"])
                if result.get("usage"):
                    usage += Usage(**result["usage"])
            elif child.state == "rejected":
                activity.append(f"failed: {child.error}")
        pending = "waiting" if self._tree.is_idle(run) else "running"
        branch = Branch(
            id=run.id,
            topic=call_of(run)[1],
            state={"pending": pending, "resolved": "done"}.get(run.state, "failed"),
            searches=searches,
            papers=len(papers),
            activity=activity,
            usage=usage,
            branches=branches,
        )
        if run.state == "resolved":
            self._finished[run.id] = branch, papers
        return branch, papers


def _result(step: Promise | None) -> dict[str, Any]:
    is_result = step and step.role == "step" and step.state == "resolved" and isinstance(step.value, dict)
    return dict(step.value) if step and is_result else {}


def _activity(result: dict[str, Any]) -> list[str]:
    if not (label := result.get("label")):
        return []
    if result.get("kind") == "found":
        problems = "".join(f"; {problem}" for problem in result["coverage"]["problems"])
        return [f"{label}: {len(result['papers'])} paper{'s' * (len(result['papers']) != 1)}{problems}"]
    if result.get("problem"):
        return [f"{label}: {result['problem']}"]
    if calls := [call["name"] for call in result.get("tool_calls", ())]:
        return [f"{label}: " + ", ".join(f"{calls.count(name)} × {name}" for name in dict.fromkeys(calls))]
    return [label]
