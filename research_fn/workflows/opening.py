"""A run's first step, which turns options and settings into its brief."""

import asyncio
import time

from research_fn.durable.flow import Step
from research_fn.errors import BadInput
from research_fn.records.brief import Brief, Options
from research_fn.records.budget import Budget
from research_fn.records.coverage import Coverage
from research_fn.records.model import Team
from research_fn.records.run import Kind
from research_fn.workflows.purse import least_to_write
from research_fn.workflows.services import Services

DEFAULT_USD = 1.0
DEFAULT_TOKENS = 1_000_000  # where a price is unknown


async def open_brief(step: Step, kind: Kind, options: Options | None) -> Brief:
    return await draw_up(step.use(Services), kind, options or Options(), step.deadline)


async def draw_up(services: Services, kind: Kind, options: Options, deadline: float) -> Brief:
    """Raises `BadInput`, before anything is spent, for a run that could not succeed."""
    settings = services.settings
    scope = options.scope(settings.sources)
    if not scope.sources and not scope.libraries:
        raise BadInput("There is nothing to search: set RESEARCH_SOURCES, or add a library with --library.")
    team = await asyncio.to_thread(services.models.team, options.model)
    if not team and kind != "research":
        raise BadInput(
            f"`{kind}` needs a language model: set OPENAI_API_KEY, or OPENAI_BASE_URL and RESEARCH_MODEL."
        )
    budget, notes = Budget(), Coverage()
    if team:
        budget, notes = _budget(
            team, options.max_cost or settings.max_cost, options.max_tokens or settings.max_tokens
        )
    coverage = notes + await services.sources.prepare(scope)
    time_left = deadline - time.time()
    return Brief(
        scope=scope,
        breadth=options.breadth or settings.breadth,
        rounds=options.rounds or settings.rounds,
        team=team,
        verify=settings.verifier == "model",
        budget=budget,
        explore_until=deadline - min(600, time_left * 0.5),
        finish_by=deadline - min(60, time_left * 0.15),
        yes=options.yes,
        coverage=coverage,
    )


def _budget(team: Team, usd: float | None, tokens: int | None) -> tuple[Budget, Coverage]:
    usd = usd or DEFAULT_USD
    prices = [model.price.input for model in (team.explorer, team.writer) if model.price]
    unpriced = sorted({model.name for model in (team.explorer, team.writer) if not model.price})
    if tokens is None:
        # Always finite, since `resume --model` may bring in a model with no price.
        tokens = DEFAULT_TOKENS if unpriced or not min(prices) else int(min(usd / min(prices) * 1e6, 1e14))
    budget, least = Budget(tokens=tokens, usd=usd), least_to_write(team.writer)
    if budget.usd < least.usd:
        raise BadInput(
            f"The budget is too small for a report; raise --max-cost to ${least.usd + 0.0005:.3f} or more."
        )
    if budget.tokens < least.tokens:
        raise BadInput(f"The budget is too small for a report; raise --max-tokens to {least.tokens} or more.")
    notes = [
        f"The price of {name} is unknown, so its spending is limited in tokens ({tokens:,}), not dollars."
        for name in unpriced
    ]
    return budget, Coverage(notes=notes)
