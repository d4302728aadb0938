from typing import Any, Protocol

from research_fn.durable.promise import Promise, Tree


class Home(Protocol):
    """Where runs live: in files on this machine, or on a server."""

    async def start(self, run_id: str, workflow: str, arguments: dict[str, Any]) -> Promise:
        """Create a run unless its id is taken, and return the root that stands."""

    async def execute(self, run_id: str) -> None:
        """Do this process's share of a run's work, until the run ends or waits."""

    def is_attended(self, run_id: str) -> bool:
        """Whether something would execute the run's work."""

    async def root(self, run_id: str) -> Promise | None: ...

    async def roots(self) -> tuple[list[Promise], list[str]]:
        """The root of every run, and a sentence for each that could not be read."""

    async def refresh(self, run_id: str, tree: Tree) -> bool:
        """Bring a tree up to date, and say whether it changed."""

    async def resolve(self, promise_id: str, value: Any) -> bool:
        """Answer a wait. False if it had been settled before."""

    async def cancel(self, promise_id: str) -> None: ...

    async def amend(self, run_id: str, value: Any) -> None:
        """Leave a change of terms for the run's later steps."""

    async def delete(self, run_id: str) -> bool:
        """False if there is no such run."""

    async def aclose(self) -> None: ...
