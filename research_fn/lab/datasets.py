"""Samples of data sets on the Hugging Face Hub, taken as rows of JSON: no loading script is ever run."""

import asyncio
import json
import math
import re
from pathlib import Path
from typing import Any

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from research_fn.errors import NotFound, ResearchError
from research_fn.lab.shelf import Shelf
from research_fn.records.reproduction import Sample
from research_fn.settings import Settings

HUB, HUB_ROWS = "https://huggingface.co", "https://datasets-server.huggingface.co"
PAGE = 100  # the most rows that the service returns at once
LARGEST_REPLY = 32 * 2**20
ATTEMPTS, LONGEST_WAIT = 3, 60
ABOUT = "sample.json"

_NAME = r"\w[\w.-]*"


class _Listed(BaseModel):
    id: str


class _Split(BaseModel):
    config: str
    split: str


class _Splits(BaseModel):
    splits: list[_Split]


class _Row(BaseModel):
    row: dict[str, Any]


class _Page(BaseModel):
    rows: list[_Row]
    num_rows_total: int = 0


class Datasets:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # The Hub serves rows from a host of their own; a mirror serves everything.
        self._rows_url = HUB_ROWS if settings.datasets_url == HUB else settings.datasets_url

    async def find(self, name: str) -> str:
        """The most downloaded data set of that name. One that only contains the name is another set."""
        url = f"{self._settings.datasets_url}/api/datasets"
        for spelling in dict.fromkeys(re.sub(r"[\s_-]+", joint, name.strip()) for joint in ("-", "_", "")):
            async with await self._client() as client:
                listed = await self._get(
                    client, list[_Listed], url, search=spelling, sort="downloads", limit=30
                )
            for dataset in (entry.id for entry in listed):
                named = _bare(name) in (_bare(dataset), _bare(dataset.rpartition("/")[2]))
                if named and re.fullmatch(f"{_NAME}(/{_NAME})?", dataset, re.ASCII):
                    return dataset
        raise NotFound(f"The Hugging Face Hub has no data set named {name}.")

    async def sample(self, dataset: str, most_bytes: int) -> tuple[Sample, Path]:
        """A sample and its folder, from the cache if it was taken in the last week."""

        async def fill(folder: Path) -> None:
            sample = await self.take(dataset, most_bytes, folder)
            (folder / ABOUT).write_text(sample.model_dump_json(), encoding="utf-8")

        key = f"sample {self._rows_url} {dataset} {most_bytes} {self._settings.sample_rows}"
        folder = await Shelf(self._settings.home).cached(key, fill)
        return Sample.model_validate_json((folder / ABOUT).read_bytes()), folder

    async def take(self, dataset: str, most_bytes: int, folder: Path) -> Sample:
        async with await self._client() as client:
            return await self._take(client, dataset, most_bytes, folder)

    async def _take(self, client: httpx.AsyncClient, dataset: str, most_bytes: int, folder: Path) -> Sample:
        offered = (await self._get(client, _Splits, f"{self._rows_url}/splits", dataset=dataset)).splits
        config = next(
            (s.config for s in offered if s.config == "default"), offered[0].config if offered else ""
        )
        names = [s.split for s in offered if s.config == config and re.fullmatch(_NAME, s.split, re.ASCII)]
        splits = [name for name in ("train", "validation", "test") if name in names] or names[:2]
        lines, totals = {}, {}
        for split in splits:
            place = {"dataset": dataset, "config": config, "split": split}
            lines[split], totals[split] = await self._rows(client, place, most_bytes // len(splits))
            await asyncio.to_thread((folder / f"{split}.jsonl").write_bytes, b"".join(lines[split]))
        every = [line for split in splits for line in lines[split]]
        if not every:
            raise ResearchError(f"{dataset} has no row that fits in RESEARCH_SAMPLE_MEGABYTES.")
        return Sample(
            dataset=dataset,
            config=config,
            rows={split: len(lines[split]) for split in splits},
            total_rows=totals,
            size=sum(map(len, every)),
            most_bytes=most_bytes,
            first_row=every[0][:600].decode(errors="ignore").strip(),
        )

    async def _rows(
        self, client: httpx.AsyncClient, place: dict[str, str], room: int
    ) -> tuple[list[bytes], int]:
        """Pages from all over a split, because many are sorted by label."""
        wanted, url = self._settings.sample_rows, f"{self._rows_url}/rows"
        lines: list[bytes] = []
        offset = total = stride = 0
        while len(lines) < wanted and (not offset or offset < total):
            length = min(PAGE, wanted - len(lines))
            page = await self._get(client, _Page, url, **place, offset=offset, length=length)
            fresh = [json.dumps(entry.row).encode() + b"\n" for entry in page.rows[:length]]
            if not offset and fresh:
                total = max(page.num_rows_total, len(fresh))
                pages = math.ceil(min(wanted / PAGE, room / sum(map(len, fresh))))
                stride = max(PAGE, total // max(1, pages))
            for line in fresh:
                if (room := room - len(line)) < 0:
                    return lines, total
                lines.append(line)
            if not fresh:
                break
            offset += stride
        return lines, total

    async def _client(self) -> httpx.AsyncClient:
        token = self._settings.hf_token
        headers = {"authorization": f"Bearer {token.get_secret_value()}"} if token else {}
        return await asyncio.to_thread(
            httpx.AsyncClient, headers=headers, timeout=self._settings.source_timeout
        )

    async def _get[T](self, client: httpx.AsyncClient, shape: type[T], url: str, **query: str | int) -> T:
        for attempt in range(1, ATTEMPTS + 1):
            wait = self._settings.retry_seconds * 2**attempt
            try:
                async with client.stream("GET", url, params=query) as response:
                    if response.is_success:
                        return TypeAdapter(shape).validate_json(await _body(response))
            except (httpx.HTTPError, ValidationError) as error:
                trouble = f"gave no usable answer ({type(error).__name__})"
            else:
                trouble = f"answered {response.status_code}"
                if response.status_code in (401, 403, 404) and "dataset" in query:
                    raise ResearchError(f"{query['dataset']} is gated or has no rows; HF_TOKEN may open it.")
                # A data set that is not ready yet answers 500.
                if response.status_code != 429 and response.status_code < 500:
                    break
                if reset := re.search(r"\bt=(\d+)", response.headers.get("ratelimit", "")):
                    wait = int(reset[1])
            if attempt == ATTEMPTS or wait > LONGEST_WAIT:
                break
            await asyncio.sleep(wait)
        raise ResearchError(f"The Hugging Face Hub {trouble}; try again later.")


async def _body(response: httpx.Response) -> bytearray:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > LARGEST_REPLY:
            raise ResearchError(
                f"The Hub sent more than {LARGEST_REPLY // 2**20} MB at once; the rows are too large."
            )
    return body


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
