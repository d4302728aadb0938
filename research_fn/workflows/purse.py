"""One run's share of the budget. Shares never overlap, so parallel branches need no shared counter."""

from dataclasses import dataclass, field

from research_fn.records.brief import Brief
from research_fn.records.budget import Budget, Usage
from research_fn.records.model import Model, Team

REPORT_TOKENS = 4096  # the longest answers, reasoning included
SUMMARY_TOKENS = 2048


def least_to_write(model: Model) -> Budget:
    return model.worst_case(1800, 500)


def least_for_child(team: Team) -> Budget:
    """One turn to choose a search, and one to answer."""
    return team.explorer.worst_case(1500, 300) + least_to_write(team.explorer)


def _reserve(brief: Brief) -> Budget:
    """What exploring may not touch: enough to write and, at the root, to verify."""
    if not (team := brief.team):
        return Budget()
    if brief.lineage:
        ample = team.explorer.worst_case(16_000, SUMMARY_TOKENS)
        return (brief.budget * 0.25).between(least_to_write(team.explorer), ample)
    ample = team.writer.worst_case(36_000, REPORT_TOKENS + 2000) + team.explorer.worst_case(40_000, 8000)
    return (brief.budget * 0.4).between(least_to_write(team.writer), ample)


@dataclass
class Purse:
    brief: Brief
    usage: Usage = field(default_factory=Usage)
    forfeited: Budget = field(default_factory=Budget)  # the shares of children that reported nothing

    @property
    def left(self) -> Budget:
        return self.brief.budget - self.usage.amount - self.forfeited

    @property
    def for_exploring(self) -> Budget:
        return self.left - _reserve(self.brief)

    def divide(self, wanted: int) -> tuple[int, Budget]:
        """How many of the wanted children can start, and the share of each."""
        if not self.brief.team:
            return wanted, Budget()
        for children in range(wanted, 0, -1):
            share = self.for_exploring * (0.9 / children)  # the rest is for a turn that follows up
            if share.covers(least_for_child(self.brief.team)):
                return children, share
        return 0, Budget()
