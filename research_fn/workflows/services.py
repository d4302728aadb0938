from functools import cached_property
from typing import TYPE_CHECKING

from research_fn.durable.board import Board
from research_fn.llm import Models
from research_fn.settings import Settings
from research_fn.sources import Sources

if TYPE_CHECKING:
    from research_fn.lab import Lab


class Services:
    """The outside world, as the steps of one process share it."""

    def __init__(self, settings: Settings, board: Board | None = None, *, in_function: bool = False) -> None:
        self.settings = settings
        self.models = Models(settings)
        self.sources = Sources(settings, board)
        self.in_function = in_function

    @cached_property
    def lab(self) -> "Lab":
        from research_fn.lab import Lab  # only a reproduction pays for the import

        return Lab(self.settings)

    async def aclose(self) -> None:
        await self.models.aclose()
        await self.sources.aclose()
