"""Where papers come from: arXiv, Semantic Scholar and the user's own libraries."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from research_fn.sources.sources import Sources

__all__ = ["Sources"]


def __getattr__(name: str) -> object:
    # Lazy, so that importing one module of this package does not import all the others.
    if name != "Sources":
        raise AttributeError(name)
    from research_fn.sources.sources import Sources

    return Sources
