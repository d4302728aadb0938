"""Reads a run's status, progress and cost from its promises. There is no other record of runs."""

from datetime import UTC, datetime
from typing import Any, get_args

from pydantic import ValidationError

from research_fn.durable.promise import Promise, Tree
from research_fn.evidence.parts import with_parts
from research_fn.records.budget import Budget, Usage
from research_fn.records.paper import Paper
from research_fn.records.run import Branch, Checkpoint, Kind, Run
from research_fn.records.survey import STOPS, Analysis, Graph

_EXPIRED = ("wait", "rejected_timedout")


def describe(root: Promise, tree: Tree, *, attended: bool) -> Run:
    """The run as it stands, without its progress."""
    function, subject = call_of(root)
    created = datetime.fromtimestamp(root.created, UTC).isoformat(timespec="seconds")
    kind = function if function in get_args(Kind) else "research"
    run = Run(id=root.id, kind=kind, topic=subject, status="running", created=created)
    steps = tree.children(root.id)
    first, second = _result(next(steps, None)), _result(next(steps, None))
    if kind == "reproduce" and "title" in second:  # its topic is only an id or a path
        run = run.but(references=[Paper.model_validate(second)])
    if first.get("kind") == "brief" and first["team"]:
        run = run.but(budget=Budget(**first["budget"]))
    match root.state:
        case "resolved":
            try:
                return _assembled(root.value, run, tree)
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
            return _waiting(run, notice | {"id": wait.id}, tree)
    if attended:
        return run
    if [(child.role, child.state) for child in tree.children(root.id)][-1:] == [_EXPIRED]:
        return run.but(status="paused", reason=f"Its wait expired; {resume} ends it with the work so far.")
    return run.but(status="paused", reason=f"No process is running it; go on with {resume}.")


def _waiting(run: Run, notice: dict[str, Any], tree: Tree) -> Run:
    """A survey's later checkpoints carry the report so far, and show parts of it."""
    if stored := notice.pop("report", None):
        run = _assembled(stored, run, tree)
        notice |= STOPS[notice["name"]].parts_of(run.survey) if run.survey else {}
    return run.but(status="waiting", checkpoint=Checkpoint.model_validate(notice))


def _assembled(stored: Any, bare: Run, tree: Tree) -> Run:
    """A stored result, with the parts that are too large to be stored in it."""
    run = Run.model_validate(stored).but(created=bare.created, budget=bare.budget)
    if not run.survey:
        return run.but(references=run.references or bare.references)
    values = [child.value for child in tree.children(bare.id) if child.state == "resolved"]
    results = [value for value in values if isinstance(value, dict)]
    analyses = [Analysis.model_validate(result["analysis"]) for result in results if "analysis" in result]
    graph: object = next((result["graph"] for result in results if result.get("kind") == "graph"), {})
    return with_parts(run, analyses, Graph.model_validate(graph))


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
    if result.get("kind") == "brief":  # an unknown price should not come as news at the end
        return list(result["coverage"]["notes"][:5])
    if not (label := result.get("label")):
        return []
    if result.get("kind") == "found":
        # The report has the remedies, which would be the same on every line here.
        problems = "".join(f"; {it.partition('; ')[0].rstrip('.')}" for it in result["coverage"]["problems"])
        return [f"{label}: {len(result['papers'])} paper{'s' * (len(result['papers']) != 1)}{problems}"]
    if result.get("problem"):
        return [f"{label}: {result['problem']}"]
    if calls := [call["name"] for call in result.get("tool_calls", ())]:
        return [f"{label}: " + ", ".join(f"{calls.count(name)} × {name}" for name in dict.fromkeys(calls))]
    return [label]
