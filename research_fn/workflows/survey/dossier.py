"""All that a survey has gathered so far. A replay builds it again from the stored steps."""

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
        return " ".join([self.topic, *self.steering])

    @property
    def subject(self) -> str:
        """The head of every prompt."""
        understood = [f"Understood as: {self.understood}"] * (self.understood != self.topic)
        return "\n".join([self.topic, *understood, *(f"Steering: {text}" for text in self.steering)])
