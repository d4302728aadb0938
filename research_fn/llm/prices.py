"""What a model costs, from the table that ships with genai-prices."""

from datetime import UTC, datetime
from functools import cache

from research_fn.llm.endpoints import Endpoint
from research_fn.records.budget import Budget, Usage
from research_fn.records.model import Model, Price

OLLAMA_PORT = ":11434"


def price_of(name: str, endpoint: Endpoint) -> Price | None:
    """None where the price is unknown. The first call imports the table, which takes about a second."""
    if endpoint.host.endswith(OLLAMA_PORT):  # its models share names with hosted ones, but not prices
        return None
    return _look_up(name, endpoint.vendor, endpoint.url)


@cache
def _look_up(name: str, vendor: str, url: str) -> Price | None:
    import genai_prices
    from genai_prices.types import TieredPrices

    try:
        vendor = vendor or genai_prices.data_snapshot.get_snapshot().find_provider(name, None, url).id
    except LookupError:
        vendor = ""  # an unknown address is taken for a proxy that charges the maker's prices
    try:
        found = genai_prices.calc_price(genai_prices.Usage(), name, provider_id=vendor or None).model
    except LookupError:
        return None
    # Some prices change with the hour, and a run keeps one price, so it takes the day's highest.
    day = [found.get_prices(datetime.now(UTC).replace(hour=hour)) for hour in range(24)]

    def highest(unit: str) -> float:
        rates = (getattr(prices, unit, None) or 0 for prices in day)
        return max(float(rate.base if isinstance(rate, TieredPrices) else rate) for rate in rates)

    read, written = highest("input_mtok"), highest("output_mtok")
    if not (read and written):
        return None
    return Price(input=read, cached_input=highest("cache_read_mtok") or read, output=written)


def bill(price: Price | None, read: int, written: int, cached: int = 0, estimated: bool = False) -> Usage:
    """The usage of one call. `read` includes the cached tokens, and `written` the reasoning."""
    cost = None
    if price:
        cost = ((read - cached) * price.input + cached * price.cached_input + written * price.output) / 1e6
    return Usage(
        model_calls=1, input_tokens=read, output_tokens=written, cached_tokens=cached,
        cost_usd=cost, priced_usd=cost or 0.0, estimated=estimated,
    )  # fmt: skip


def affordable_output(model: Model, budget: Budget, input_tokens: int) -> int:
    """The most output tokens that a budget covers after this much input."""
    return _bought(budget - model.worst_case(input_tokens, 0), model.price.output if model.price else 0)


def affordable_input(model: Model, budget: Budget, output_tokens: int) -> int:
    """The most input tokens that leave room for this much output."""
    return _bought(budget - model.worst_case(0, output_tokens), model.price.input if model.price else 0)


def _bought(budget: Budget, per_million: float) -> int:
    # The small addition keeps floating point from losing a token that is exactly affordable.
    return int(min(budget.tokens, budget.usd * 1e6 / per_million + 1e-6)) if per_million else budget.tokens
