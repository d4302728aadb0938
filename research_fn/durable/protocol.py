"""Where we speak Resonate's protocol differently from the SDK's defaults."""

from typing import Any

from resonate.codec import Codec, NoopEncryptor
from resonate.observability import noop_observer
from resonate.send import Sender, SuspendResult, TaskFenceResult
from resonate.transport import Transport
from resonate.types import PromiseRegisterCallbackData, PromiseSettleReq, Value
from resonate_base.connections import Network


class _PlainCodec(Codec):
    """The SDK pickles errors, so whoever could reject a promise could run code in a worker."""

    def encode(self, value: Any) -> Value:
        plain = {"__type": "error", "message": str(value)} if isinstance(value, Exception) else value
        return super().encode(plain)

    def decode(self, value: Value) -> Any:
        decoded = super().decode(value)
        if isinstance(decoded, dict):
            decoded.pop("__py_pickle", None)
        return decoded


CODEC = _PlainCodec(NoopEncryptor())


class FrugalSender(Sender):
    def __init__(self, network: Network, token: str | None) -> None:
        super().__init__(Transport(network), token, observer=noop_observer)

    async def task_suspend(
        self, id: str, version: int, actions: list[PromiseRegisterCallbackData]
    ) -> SuspendResult:
        """Wake for the last pending child only. A workflow needs them all, and every waking is a replay."""
        return await super().task_suspend(id, version, actions[-1:])

    async def task_fence_settle(self, id: str, version: int, req: PromiseSettleReq) -> TaskFenceResult:
        """Keep a paid result even when the lease was lost meanwhile.

        The first result stands for every execution, and the next step's creation is still fenced.
        """
        return TaskFenceResult(promise=await self.promise_settle(req), preload=[])
