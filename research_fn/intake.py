"""Requests from other programs. Unlike a person at the command line, they cannot name a file."""

import hashlib
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from research_fn.errors import BadInput, Conflict
from research_fn.evidence.ids import arxiv_id, doi
from research_fn.records.brief import LONGEST_TOPIC
from research_fn.records.reproduction import Tier
from research_fn.records.run import Kind, Run
from research_fn.runs import Runs
from research_fn.sources.library.files import format_of
from research_fn.uploads import ID as UPLOAD_ID
from research_fn.uploads import Uploads

MOST_LIBRARIES = 200
_DAY = "YYYY, YYYY-MM or YYYY-MM-DD"


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


Words = Annotated[list[str], BeforeValidator(_listed)]
Numbers = Annotated[list[int], BeforeValidator(_listed)]


def _repeatable(plural: str, flag: str, description: str, most: int) -> Any:
    """A flag that the command line takes several times goes by either name."""
    return Field([], validation_alias=AliasChoices(plural, flag), description=description, max_length=most)


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: object) -> object:
        return {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given


class Start(_Request):
    """A run to start. What is left out comes from the settings."""

    kind: Kind = "research"
    topic: str = Field(
        description=f"Up to {LONGEST_TOPIC:,} characters. To reproduce: an arXiv id or link, a DOI, "
        "or the id of an uploaded PDF.",
        examples=["retrieval-augmented generation"],
    )
    id: str | None = Field(None, description="The same id is the same run.", examples=["my-run"])
    depth: int | None = Field(None, description="Levels of subtopics, 0 to 5. For research only.")
    breadth: int | None = Field(None, description="Subtopics a turn, 1 to 10.")
    rounds: int | None = Field(None, description="Turns with tools in a branch, 1 to 20.")
    model: str | None = Field(None, description="The model for every call.")
    max_cost: float | None = Field(None, description="The most that the whole run may cost, in US dollars.")
    max_tokens: int | None = Field(None, description="The most tokens that the whole run may use.")
    categories: Words = _repeatable("categories", "category", "Only these arXiv categories.", 50)
    since: str | None = Field(None, description=f"Only papers from this date on: {_DAY}.")
    until: str | None = Field(None, description=f"Only papers up to this date: {_DAY}.")
    libraries: Words = _repeatable("libraries", "library", "The ids of uploads to search.", MOST_LIBRARIES)
    offline: bool = Field(False, description="Use the libraries and no remote source.")
    yes: bool = Field(False, description="Approve every checkpoint.")


class Decision(_Request):
    """An answer to the checkpoint where a run waits."""

    action: str = Field(description="One of the checkpoint's `actions`.", examples=["approve"])
    checkpoint: str | None = Field(None, description="Its name or id. A stale answer is then refused.")
    text: str | None = Field(None, description="What to change or steer toward.")
    keep: Words = Field([], description="Shortlist: the ids of papers to keep or add.")
    drop: Words = Field([], description="Shortlist: the ids of papers to drop.")
    sections: Numbers = _repeatable("sections", "section", "Review: the sections to revise.", 50)
    tier: Tier | None = Field(None, description="Approval: the model of a reproduction.")
    angles: Words = Field([], description="Topic: the searches to make, in place of those proposed.")
    angle: str | None = Field(None, description="Brief: the survey's angle.")
    audience: str | None = Field(None, description="Brief: who will read it.")
    emphasis: str | None = Field(None, description="Brief: what to stress.")
    comparisons: str | None = Field(None, description="Brief: what to compare.")


async def start(runs: Runs, request: Start, own_libraries: tuple[str, ...] = ()) -> Run:
    """`own_libraries` are paths that the operator gave, which no request can."""
    topic = request.topic.strip()
    if request.kind == "reproduce" and UPLOAD_ID.fullmatch(topic):
        if format_of(topic := _uploaded(runs, topic)) != "pdf":
            raise BadInput("Only a PDF can be reproduced, and that upload is a bibliography.")
    elif request.kind == "reproduce":
        topic = public_paper(topic)
    libraries = [*own_libraries, *(_uploaded(runs, id) for id in request.libraries)]
    options = request.model_dump(exclude_defaults=True, exclude={"topic", "libraries"})
    return await runs.start(topic, libraries=libraries, check_paper=False, **options)


async def ingest(runs: Runs, url: str) -> Run:
    """Queue a reproduction for approval. Its id follows from the paper, so a second call finds the first."""
    paper = public_paper(url)
    name = paper.replace("/", "-") if arxiv_id(paper) else hashlib.sha256(paper.encode()).hexdigest()[:16]
    return await start(runs, Start(kind="reproduce", topic=paper, id=f"paper-{name}"))


def public_paper(name: str) -> str:
    """The one spelling of an arXiv id or a DOI."""
    if not (paper := arxiv_id(name) or doi(name)):
        raise BadInput(
            "Name the paper by an arXiv id or link, or by a DOI, or upload its PDF. "
            "No other address is fetched, and no file on the server is opened."
        )
    return paper


def uploads_of(runs: Runs) -> Uploads:
    if not runs.embedded:
        raise Conflict(
            "Uploads work with embedded runs only: the workers of a Resonate server cannot read them. "
            "Use `research-fn run --library PATH` with a path on the worker."
        )
    return Uploads(runs.settings.home)


def _uploaded(runs: Runs, id: str) -> str:
    return str(uploads_of(runs).path(id))
