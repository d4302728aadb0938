"""All that a survey has gathered so far. A replay builds it again from the stored steps."""

import re

from research_fn.records.brief import Brief
from research_fn.records.survey import Analysis, Angle, Guidance
from research_fn.workflows.survey.ledger import Ledger
from research_fn.workflows.survey.pool import Pool
from research_fn.workflows.survey.section import Part

AUTOMATIC_BRIEF = Guidance(
    angle="what each approach contributes, and where the evidence is thin",
    audience="researchers who are new to the topic",
    emphasis="methods, results and limitations",
    comparisons="papers that share a data set, metric or benchmark",
)

# Only at the start of a clause: “learning without forgetting” rules nothing out.
_RULING_OUT = re.compile(
    r"(?:^|[,;.] |\b(?:and|but|please) )"
    r"(?:no|not|nothing|do not|don['’]t|without|except|exclude|drop|remove|avoid|fewer|less (?:on|of|about))"
    r" .*?(?=[,;]|\.(?!\w)|\bbut\b|\b(?:and )?more\b|$)",
    re.IGNORECASE,
)


def asked_for(steering: str) -> str:
    """Without what it rules out, since a search for “no surveys” finds surveys."""
    return " ".join(_RULING_OUT.sub("", steering).split()).strip(" ,;.")


class Dossier(Ledger):
    def __init__(self, run_id: str, topic: str, brief: Brief) -> None:
        super().__init__(brief)
        self.run_id, self.topic = run_id, topic
        self.understood = topic
        self.angles: list[Angle] = []
        self.steering: list[str] = []  # corrections of the topic, then steering of the shortlist
        self.pool = Pool()
        self.analyses: list[Analysis] = []
        self.stand_ins: list[Analysis] = []  # those of the analyses whose child run failed
        self.guidance: Guidance | None = None
        self.parts: list[Part] = []

    @property
    def own_words(self) -> str:
        """What the person asked for, with nothing of a model's."""
        return " ".join(filter(None, [self.topic, *map(asked_for, self.steering)]))

    @property
    def subject(self) -> str:
        """The head of every prompt."""
        understood = [f"Understood as: {self.understood}"] * (self.understood != self.topic)
        return "\n".join([self.topic, *understood, *(f"Steering: {text}" for text in self.steering)])
