"""What a run may spend and what it has spent."""

from research_fn.records.base import Record


class Usage(Record):
    model_calls: int = 0
    input_tokens: int = 0  # cached ones included
    output_tokens: int = 0  # reasoning included
    cached_tokens: int = 0
    cost_usd: float | None = 0.0  # None once any call has no known price
    priced_usd: float = 0.0  # the cost of the calls that have a price
    estimated: bool = False  # some call reported no usage, or timed out and counts at its worst case

    def __add__(self, other: "Usage") -> "Usage":
        priced = round(self.priced_usd + other.priced_usd, 9)
        return Usage(
            model_calls=self.model_calls + other.model_calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            cost_usd=None if None in (self.cost_usd, other.cost_usd) else priced,
            priced_usd=priced,
            estimated=self.estimated or other.estimated,
        )

    def __str__(self) -> str:
        cost = "price unknown" if self.cost_usd is None else f"${self.cost_usd:.4f}"
        calls = f"{self.model_calls} model call{'' if self.model_calls == 1 else 's'}"
        tokens = f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out"
        return f"{calls}, {tokens}, {cost}{' (partly estimated)' if self.estimated else ''}"

    @property
    def amount(self) -> "Budget":
        """What this takes out of a budget."""
        return Budget(tokens=self.input_tokens + self.output_tokens, usd=self.priced_usd)


class Budget(Record):
    """An amount of tokens and dollars. As a limit both must hold; a call with no price takes only tokens."""

    tokens: int = 0
    usd: float = 0.0

    def __add__(self, other: "Budget") -> "Budget":
        return Budget(tokens=self.tokens + other.tokens, usd=self.usd + other.usd)

    def __sub__(self, other: "Budget") -> "Budget":
        return Budget(tokens=max(0, self.tokens - other.tokens), usd=max(0.0, self.usd - other.usd))

    def __mul__(self, factor: float) -> "Budget":
        return Budget(tokens=int(self.tokens * factor), usd=self.usd * factor)

    def covers(self, other: "Budget") -> bool:
        return self.tokens >= other.tokens and self.usd >= other.usd

    def between(self, least: "Budget", most: "Budget") -> "Budget":
        return Budget(
            tokens=max(least.tokens, min(self.tokens, most.tokens)),
            usd=max(least.usd, min(self.usd, most.usd)),
        )
