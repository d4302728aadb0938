"""Find the paper that a person named, and the passages that a reproduction needs of it."""

import asyncio
from itertools import accumulate
from pathlib import PurePath
from typing import Literal

from research_fn.durable.flow import Context, Failed, Flow, Step
from research_fn.errors import BadInput, NotFound, ResearchError
from research_fn.evidence.figures import Figure, figures
from research_fn.evidence.ids import arxiv_id, doi
from research_fn.evidence.rank import bm25, fuse
from research_fn.records.base import Record
from research_fn.records.brief import Brief, Scope
from research_fn.records.coverage import Coverage, Reading
from research_fn.records.paper import ABSTRACT, NOTES, TITLE, FullText, Paper, Passage, ReadAs
from research_fn.sources import Sources
from research_fn.workflows.reproduce.study import Study, ending_by
from research_fn.workflows.services import Services

MOST_CHARACTERS = 40_000  # of a paper, for one promise and one prompt
MOST_ADDRESSES = 10
SETUP = "method algorithm experiment setup implementation data set split training evaluation parameters"


class Text(Record):
    kind: Literal["text"] = "text"
    label: str
    read_as: ReadAs
    passages: list[Passage]  # the most useful first, since a prompt that must shrink loses its end
    left_out: int
    addresses: list[str]  # of the repositories that the paper names
    flaws: list[str]


async def identify(step: Step, name: str, scope: Scope) -> Paper:
    try:
        return await find_paper(step.use(Services).sources, name, scope)
    except NotFound:  # a feed may announce a paper before the catalogue has it
        if _is_file(name):
            raise
        return _unlisted(name)


async def find_paper(sources: Sources, name: str, scope: Scope) -> Paper:
    """The paper's record. Only an absolute path is opened, and only an arXiv id or a DOI is looked up."""
    if _is_file(name):
        return (await sources.read_file(name)).paper
    known_as = arxiv_id(name) or doi(name)
    found = await sources.lookup([name], scope if known_as else scope.but(sources=[]))
    if found.papers:
        return found.papers[0]
    if not found.coverage.problems:
        wanted = "an arXiv id or link, a DOI, a key of the library, or the absolute path of a PDF"
        raise (NotFound if known_as else BadInput)(f"No paper is known as `{name[:100]}`; give {wanted}.")
    if not known_as:
        raise ResearchError(" ".join(found.coverage.problems))
    return _unlisted(name)  # arXiv often serves papers while its catalogue throttles


def _unlisted(name: str) -> Paper:
    known_as = arxiv_id(name) or doi(name) or name
    link = f"https://arxiv.org/abs/{known_as}" if arxiv_id(name) else None
    return Paper(id=known_as, title=known_as, arxiv_id=arxiv_id(name), doi=doi(name), url=link)


def read(ctx: Context, study: Study) -> Flow[Text | None]:
    reading = yield from ctx.begin_run(read_paper, study.name, study.paper, study.brief)
    if isinstance(text := (yield from reading.outcome()), Failed):
        study.fail("Reading", text)
        return None
    study.coverage += Coverage(readings=[Reading(paper_id=study.paper.id, read_as=text.read_as)])
    if text.read_as == "abstract":
        cause = " ".join(text.flaws) or "No full text was found."
        study.fail("Reading", f"{cause} To use more than the abstract, give the paper as a PDF.")
    else:
        study.note(*text.flaws)
    if text.left_out:
        whole = len(text.passages) + text.left_out
        study.note(f"The model was shown {len(text.passages)} of the paper's {whole} passages.")
    return text


async def read_paper(step: Step, name: str, paper: Paper, brief: Brief) -> Text:
    services = step.use(Services)
    async with ending_by(brief.explore_until):
        sources = services.sources
        full = await (sources.read_file(name) if _is_file(name) else sources.read(paper, brief.scope))
    addresses = services.lab.repositories_in("\n".join([paper.abstract, *(p.text for p in full.passages)]))
    passages = await asyncio.to_thread(_by_use, full, addresses[:MOST_ADDRESSES])
    kept = first(passages, MOST_CHARACTERS)
    return Text(
        label=f"read the paper ({full.read_as})",
        read_as=full.read_as,
        passages=[passage.but(paper_id=paper.id) for passage in kept],
        left_out=len(passages) - len(kept),
        addresses=addresses[:MOST_ADDRESSES],
        flaws=full.problems[:10],
    )


def ranked(passages: list[Passage], subject: str) -> list[Passage]:
    scores = dict(zip(passages, bm25(subject, [f"{p.section} {p.text}" for p in passages]), strict=True))
    return sorted(passages, key=lambda passage: -scores[passage])


def first(passages: list[Passage], characters: int) -> list[Passage]:
    ends = accumulate(len(passage.text) for passage in passages)
    return [passage for passage, end in zip(passages, ends, strict=True) if end <= characters]


def _by_use(full: FullText, addresses: list[str]) -> list[Passage]:
    """The abstract and what names a repository, then what is central, has results or tells the setup."""
    passages = [passage for passage in full.passages if passage.section not in (NOTES, TITLE)]
    abstract = [passage for passage in passages if passage.section == ABSTRACT]
    paths = [address.split("/", 3)[3] for address in addresses]
    naming = [passage for path in paths for passage in [p for p in passages if path in p.text][:1]]
    results = [passage for passage in passages if any(map(_may_be_result, figures(passage.text)))]
    subject = " ".join([full.paper.title, *(passage.text for passage in abstract)])
    rest = fuse([ranked(passages, subject), ranked(results, subject), ranked(passages, SETUP)])
    return list(dict.fromkeys([*abstract, *naming, *rest]))


def _may_be_result(figure: Figure) -> bool:
    return figure.percent or (figure.value != int(figure.value) and not figure.in_name)


def _is_file(name: str) -> bool:
    return PurePath(name).is_absolute()
