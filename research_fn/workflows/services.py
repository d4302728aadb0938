from research_fn.durable.board import Board
from research_fn.lab import Lab
from research_fn.llm import Models
from research_fn.settings import Settings
from research_fn.sources import Sources


class Services:
    """The outside world, as the steps of one process share it."""

    def __init__(self, settings: Settings, board: Board | None = None, *, in_function: bool = False) -> None:
        self.settings = settings
        self.models = Models(settings)
        self.sources = Sources(settings, board)
        self.lab = Lab(settings)
        self.in_function = in_function

    async def aclose(self) -> None:
        await self.models.aclose()
        await self.sources.aclose()
