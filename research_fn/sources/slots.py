"""A pace across machines: time is cut into slots, and whoever claims one on the board may use it."""

import asyncio
import math
import random
import time
import uuid

from research_fn.durable.board import Board

# A slot is longer than the interval, so that a request that starts a little late crowds no other.
_WIDTH = 1.12
_LATENESS = 0.05
HOUR = 3600


class Slots:
    def __init__(self, board: Board, name: str, interval: float) -> None:
        self._board = board
        self._name = name
        self._interval = interval
        self._width = interval * _WIDTH
        self._last_slot = 0
        self._hour = self._cool_downs_read = 0
        self.latest_cool_down = 0.0

    async def wait(self, earliest: float) -> None:
        """Return at the start of a slot of our own, or early if a cool-down has come to cover it."""
        if not self._interval:
            return
        lateness = _LATENESS * self._interval
        while True:
            start = await self._claim(max(time.time(), earliest - lateness)) * self._width
            await asyncio.sleep(start - self._width / 3 - time.time())
            if await self.cool_until() > max(start, earliest):
                return
            await asyncio.sleep(start - time.time())
            if time.time() <= start + lateness:
                return
            lateness *= 2  # a machine that is always late must still get a turn

    async def cool_until(self) -> float:
        """When the latest cool-down ends. The board cannot overwrite, so each hour has a numbered log."""
        if (hour := int(time.time() // HOUR)) != self._hour:
            self._hour, self._cool_downs_read = hour, 0
        while until := await self._board.read(f"{self._name}-cool-{hour}-{self._cool_downs_read}"):
            self.latest_cool_down = max(self.latest_cool_down, until)
            self._cool_downs_read += 1
        return self.latest_cool_down

    async def cool_down(self, until: float) -> None:
        for hour in range(int(time.time() // HOUR), int(until // HOUR) + 1):
            number = self._cool_downs_read if hour == self._hour else 0
            while await self._board.claim(f"{self._name}-cool-{hour}-{number}", until) < until:
                number += 1

    async def _claim(self, earliest: float) -> int:
        token = uuid.uuid4().hex
        slot = max(self._last_slot + 1, math.ceil(earliest / self._width))
        while await self._board.claim(self._slot_name(slot), token) != token:
            # Those who lost together spread out, or they would all collide again on the next slot.
            await asyncio.sleep(random.uniform(0, 0.5) * ((slot + 1) * self._width - time.time()))
            slot = await self._first_free(max(slot, math.floor(time.time() / self._width)))
        self._last_slot = slot
        return slot

    async def _first_free(self, taken: int) -> int:
        """Claimed slots are contiguous, so doubling and halving finds the end of a long queue quickly."""
        step = 1
        while await self._board.read(self._slot_name(taken + step)):
            taken, step = taken + step, step * 2
        while step := step // 2:
            if await self._board.read(self._slot_name(taken + step)):
                taken += step
        return taken + 1

    def _slot_name(self, slot: int) -> str:
        return f"{self._name}-slot-{slot}"
