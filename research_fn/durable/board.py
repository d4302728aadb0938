from typing import Any, Protocol


class Board(Protocol):
    """Named values that every instance on one server can read, and only the first can write."""

    async def claim(self, name: str, value: Any) -> Any:
        """Write a JSON value unless the name is taken, and return the value that stands."""

    async def read(self, name: str) -> Any | None: ...
