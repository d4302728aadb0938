"""Runs on a Resonate server, which sends their work to a function or to polling workers."""

import asyncio
import json
import uuid
from itertools import count
from typing import Any

from resonate.error import ConnectorError
from resonate_base import ORIGIN_HEADER, PROTOCOL_VERSION

from research_fn.durable.network import Network
from research_fn.durable.promise import (
    Promise,
    Tree,
    Wire,
    amendment_id,
    child_id,
    note_request,
    pack,
    root_request,
    run_of,
)
from research_fn.errors import BadInput, ResearchError
from research_fn.settings import Settings

_LISTED = {"research-fn": "run"}


class Server:
    """A `Home` for runs, and a `Board` for the instances that execute them."""

    def __init__(self, settings: Settings) -> None:
        if not settings.resonate_url:
            raise BadInput("RESONATE_URL is not set; it names the Resonate server.")
        self.network = Network(settings.resonate_url, settings)
        self._target = settings.resonate_function_url or "poll://any@default"

    async def start(self, run_id: str, workflow: str, arguments: dict[str, Any]) -> Promise:
        root = await self._create(root_request(run_id, workflow, arguments, self._target))
        await self.enlist(run_id)
        return root

    async def enlist(self, run_id: str) -> None:
        """`resonate invoke` cannot tag a root, so a tagged promise beside it makes the run findable."""
        await self._create(note_request(f"{run_id}:listed", None, _LISTED))

    async def execute(self, run_id: str) -> None:
        """None of the work is this process's."""

    def is_attended(self, run_id: str) -> bool:
        return True

    async def root(self, run_id: str) -> Promise | None:
        return await self._get(run_id)

    async def roots(self) -> tuple[list[Promise], list[str]]:
        marks: list[Wire] = []
        query: Wire = {"tags": _LISTED, "limit": 1000}
        while page := await self._ask("promise.search", query):
            marks += page["promises"]
            if not page.get("cursor"):
                break
            query["cursor"] = page["cursor"]
        roots = await asyncio.gather(*(self._get(run_of(mark["id"])) for mark in marks))
        return [root for root in roots if root], []

    async def refresh(self, run_id: str, tree: Tree) -> bool:
        changes = Tree()

        async def walk(promise_id: str) -> bool:
            known = tree.get(promise_id)
            if known and known.wire["state"] != "pending":
                return True
            if (promise := await self._get(promise_id)) is None:
                return False
            if promise.role == "run":
                # The parent is read before its children, so a settled one has no children unseen.
                numbers = count(1)
                while all(
                    await asyncio.gather(*(walk(child_id(promise_id, next(numbers))) for _ in range(4)))
                ):
                    pass
            if not known or promise.wire["state"] != "pending":
                changes[promise_id] = promise
            return True

        await walk(run_id)
        tree.update(changes)
        return bool(changes)

    async def resolve(self, promise_id: str, value: Any) -> bool:
        # The server answers a second settlement like the first, so ours is known by a token.
        token = {"token": uuid.uuid4().hex}
        request = {"id": promise_id, "state": "resolved", "value": pack(value) | {"headers": token}}
        reply = await self._ask("promise.settle", request)
        return bool(reply and (reply["promise"].get("value") or {}).get("headers") == token)

    async def cancel(self, promise_id: str) -> None:
        await self._ask("promise.settle", {"id": promise_id, "state": "rejected_canceled", "value": {}})

    async def amend(self, run_id: str, value: Any) -> None:
        token = {"token": uuid.uuid4().hex}
        for number in count(1):
            standing = await self._create(note_request(amendment_id(run_id, number), value, token))
            if standing.wire["tags"] == token:
                return

    async def delete(self, run_id: str) -> bool:
        raise BadInput("A Resonate server cannot delete promises; `delete` works on embedded runs only.")

    async def claim(self, name: str, value: Any) -> Any:
        return (await self._create(note_request(f"research-fn/board:{name}", value))).param

    async def read(self, name: str) -> Any | None:
        found = await self._get(f"research-fn/board:{name}")
        return found.param if found else None

    async def aclose(self) -> None:
        await self.network.stop()

    async def _get(self, promise_id: str) -> Promise | None:
        reply = await self._ask("promise.get", {"id": promise_id})
        return Promise(reply["promise"]) if reply else None

    async def _create(self, request: Wire) -> Promise:
        if not (reply := await self._ask("promise.create", request)):
            raise ResearchError("The Resonate server did not create the promise; check RESONATE_URL.")
        return Promise(reply["promise"])

    async def _ask(self, kind: str, data: Wire) -> Wire | None:
        """The reply's data, or None for a promise that does not exist."""
        head = {"corrId": uuid.uuid4().hex, "version": PROTOCOL_VERSION}
        head |= {"auth": self.network.token} if self.network.token else {}
        body = json.dumps({"kind": kind, "head": head, "data": data})
        try:
            reply = json.loads(
                await self.network.send(body, {ORIGIN_HEADER: run_of(data.get("id", "default"))})
            )
        except ConnectorError as error:
            raise ResearchError(str(error.error)) from error
        if (status := reply["head"]["status"]) >= 400 and status != 404:
            raise ResearchError(f"The Resonate server refused {kind} with {status}: {reply['data']}")
        return None if status == 404 else dict(reply["data"])
