"""What a run was asked for, and the terms that its first step fixes."""

import calendar
import json
import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from research_fn.records.base import Record
from research_fn.records.budget import Budget
from research_fn.records.coverage import Coverage
from research_fn.records.model import Team

LONGEST_TOPIC = 4000


def clean_topic(value: object) -> str:
    # `resonate invoke --arg 2024` sends a number.
    text = json.dumps(value) if isinstance(value, int | float) else value
    if not isinstance(text, str):
        raise ValueError("The topic must be text.")
    if len(text) > LONGEST_TOPIC:
        raise ValueError(f"The topic has {len(text):,} characters; shorten it to {LONGEST_TOPIC:,}.")
    # Undecodable bytes and control characters can be neither stored nor printed.
    text = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())
    if not any(character.isprintable() for character in text.replace(" ", "")):
        raise ValueError("The topic is empty; say what to research.")
    return text


def _within(name: str, least: int, most: int) -> AfterValidator:
    def check(value: int) -> int:
        if not least <= value <= most:
            raise ValueError(f"The {name} must be from {least} to {most}, not {value}.")
        return value

    return AfterValidator(check)


def _day(value: object, info: ValidationInfo) -> object:
    """A year or a month stands for its first day in `since` and its last in `until`."""
    if isinstance(value, date):
        return value
    last = info.field_name == "until"
    try:
        if parts := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", str(value)):
            year, month = int(parts[1]), int(parts[2] or (12 if last else 1))
            return date(year, month, int(parts[3] or (calendar.monthrange(year, month)[1] if last else 1)))
    except ValueError:
        pass
    raise ValueError(f"`{value}` is not a date; write {info.field_name} as YYYY-MM-DD, YYYY-MM or YYYY.")


def _category(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z-]{0,19}(\.[A-Za-z-]{1,20})?", name):
        raise ValueError(f"`{name[:50]}` is not an arXiv category; they look like cs.CL, stat or hep-th.")
    return name


Topic = Annotated[str, BeforeValidator(clean_topic)]
Depth = Annotated[int, _within("depth", 0, 5)]
Day = Annotated[date, BeforeValidator(_day)]


class Options(Record):
    """What a caller may ask of a run. Whatever is left out comes from the settings where it executes."""

    model_config = ConfigDict(extra="forbid")

    breadth: Annotated[int, _within("breadth", 1, 10)] | None = None
    rounds: Annotated[int, _within("number of rounds", 1, 20)] | None = None
    model: str | None = Field(default=None, min_length=1, max_length=200)
    max_cost: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    max_tokens: int | None = Field(default=None, gt=0, lt=10**15)
    categories: list[Annotated[str, AfterValidator(_category)]] = []
    since: Day | None = None
    until: Day | None = None
    libraries: list[str] = []
    offline: bool = False
    yes: bool = False  # approve every checkpoint

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"The dates are in the wrong order: {self.since} is after {self.until}.")
        if self.offline and not self.libraries:
            raise ValueError("An offline run has nothing to search; add a library with --library.")
        return self

    def scope(self, sources: tuple[Literal["arxiv", "semantic_scholar"], ...]) -> "Scope":
        return Scope(
            sources=[] if self.offline else list(sources),
            libraries=self.libraries,
            categories=self.categories,
            since=self.since,
            until=self.until,
        )


class Scope(Record):
    """Where to look and what to leave out. With no sources, nothing remote is asked."""

    sources: list[Literal["arxiv", "semantic_scholar"]] = []
    libraries: list[str] = []
    categories: list[str] = []
    since: date | None = None
    until: date | None = None


class Brief(Record):
    """The terms of a run. Fixed once, so that a changed setting cannot alter a replay."""

    kind: Literal["brief"] = "brief"
    scope: Scope
    breadth: int
    rounds: int
    team: Team | None  # None for the extractive digest
    verify: bool
    budget: Budget
    explore_until: float  # seconds since the epoch; after it, the run writes what it has
    finish_by: float
    yes: bool = False
    coverage: Coverage = Coverage()  # what the first step noticed
    lineage: list[str] = []  # the topics above a child run, the root's first

    @property
    def children_finish_by(self) -> float:
        """Early enough to leave this run most of its time for writing."""
        return self.explore_until + (self.finish_by - self.explore_until) * 0.4

    def for_child(self, topic: str, share: Budget) -> "Brief":
        """The terms that a run on `topic` hands to a child."""
        lineage = [*self.lineage, topic]
        return self.but(budget=share, lineage=lineage, finish_by=self.children_finish_by, coverage=Coverage())
