"""What a person tells a run that waits."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from research_fn.errors import BadInput, Conflict
from research_fn.records.base import Record
from research_fn.records.run import Checkpoint
from research_fn.records.survey import MOST_PAPERS, STOPS


def _one_line(value: object) -> object:
    if not isinstance(value, str):
        return value
    return " ".join("".join(c if c.isprintable() else " " for c in value).split())


Text = Annotated[str, Field(max_length=4000), BeforeValidator(_one_line)]
Name = Annotated[str, Field(min_length=1, max_length=300), BeforeValidator(_one_line)]

# What each action takes. `edit` and `steer` need any one of theirs.
_DETAILS = {
    ("topic", "edit"): ("text", "angles"),
    ("shortlist", "edit"): ("keep", "drop", "text"),
    ("shortlist", "steer"): ("text", "keep", "drop"),
    ("brief", "edit"): ("text", "angle", "audience", "emphasis", "comparisons"),
    ("review", "revise"): ("sections", "text"),
    ("approval", "approve"): ("tier",),
}


class Answer(Record):
    """A decision at a checkpoint."""

    model_config = ConfigDict(extra="forbid")

    action: str
    checkpoint: str | None = None  # the name or id of the checkpoint meant, so that a stale answer is refused
    text: Text = ""
    tier: Literal["fast", "strong"] | None = None
    sections: list[int] = Field(default=[], max_length=50)
    keep: list[Name] = Field(default=[], max_length=200)
    drop: list[Name] = Field(default=[], max_length=200)
    angles: list[Name] = Field(default=[], max_length=8)  # the searches to make, in place of the proposed
    angle: Text = ""
    audience: Text = ""
    emphasis: Text = ""
    comparisons: Text = ""

    def check(self, checkpoint: Checkpoint) -> None:
        """Raise unless this answers that checkpoint."""
        if self.checkpoint not in (None, checkpoint.name, checkpoint.id):
            raise Conflict(f"That answer is stale: the run now waits at `{checkpoint.name}`.")
        if self.action not in checkpoint.actions:
            allowed = ", ".join(checkpoint.actions)
            raise BadInput(f"The checkpoint `{checkpoint.name}` takes {allowed}; not `{self.action}`.")
        if checkpoint.name in (*STOPS, "approval"):
            self._check_details(checkpoint.name)
            self._check_papers()
        if self.action == "revise":
            self._check_sections(len((checkpoint.model_extra or {}).get("sections", [])))

    def _check_details(self, stop: str) -> None:
        taken = _DETAILS.get((stop, self.action), ())
        given = [name for name, value in self if value and name not in ("action", "checkpoint")]
        if unused := [name for name in given if name not in taken]:
            takes = f"only {', '.join(taken)}" if taken else "no details"
            raise BadInput(f"At `{stop}`, `{self.action}` takes {takes}; leave out {', '.join(unused)}.")
        if taken and not given and self.action in ("edit", "steer"):
            flags = "--keep ID or --drop ID" if taken[0] == "keep" else "--text"
            raise BadInput(f"At `{stop}`, `{self.action}` needs to be told what to change; give {flags}.")

    def _check_papers(self) -> None:
        if both := [name for name in self.keep if name in self.drop]:
            raise BadInput(f"{both[0]} is both kept and dropped; choose one.")
        if len(set(self.keep)) > MOST_PAPERS:
            raise BadInput(f"A survey takes at most {MOST_PAPERS} papers; keep fewer.")

    def _check_sections(self, count: int) -> None:
        if not self.sections:
            raise BadInput(f"Name the sections to revise with --section N; they are 1 to {count}.")
        if unknown := [number for number in self.sections if not 1 <= number <= count]:
            raise BadInput(f"There is no section {unknown[0]}; the sections are 1 to {count}.")


class Pause(Record):
    """The notice of a branch that cannot go on until someone fixes the cause."""

    kind: Literal["pause"] = "pause"
    reason: str


class Resumption(Record):
    """Ends a pause. As an amendment, it names the model for all later calls; None is the configured one."""

    model: str | None = None
