"""What a person tells a run that waits."""

from typing import Literal

from pydantic import ConfigDict, Field

from research_fn.errors import BadInput, Conflict
from research_fn.records.base import Record
from research_fn.records.run import Checkpoint


class Answer(Record):
    """A decision at a checkpoint."""

    model_config = ConfigDict(extra="forbid")

    action: str
    checkpoint: str | None = None  # the name or id of the checkpoint meant, so that a stale answer is refused
    text: str = Field(default="", max_length=4000)
    tier: Literal["fast", "strong"] | None = None
    sections: list[int] = Field(default=[], max_length=50)
    keep: list[str] = Field(default=[], max_length=200)
    drop: list[str] = Field(default=[], max_length=200)

    def check(self, checkpoint: Checkpoint) -> None:
        """Raise unless this answers that checkpoint."""
        if self.checkpoint not in (None, checkpoint.name, checkpoint.id):
            raise Conflict(f"That answer is stale: the run now waits at `{checkpoint.name}`.")
        if self.action not in checkpoint.actions:
            allowed = ", ".join(checkpoint.actions)
            raise BadInput(f"The checkpoint `{checkpoint.name}` takes {allowed}; not `{self.action}`.")


class Pause(Record):
    """The notice of a branch that cannot go on until someone fixes the cause."""

    kind: Literal["pause"] = "pause"
    reason: str


class Resumption(Record):
    """Ends a pause. As an amendment, it names the model for all later calls; None is the configured one."""

    model: str | None = None
