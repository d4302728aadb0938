"""Language models behind chat completions: replies normalised, faults named, usage priced and capped."""

from research_fn.llm.models import Models
from research_fn.llm.tokens import estimate_tokens

__all__ = ["Models", "estimate_tokens"]
