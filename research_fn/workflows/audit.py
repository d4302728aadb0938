"""`research-fn verify`: rechecks an exported run, or audits the citations of any Markdown."""

import asyncio
import json
import time
from pathlib import Path

from pydantic import ValidationError, computed_field

from research_fn.errors import BadInput, ResearchError, explain
from research_fn.evidence.manuscript import Source, Statement, read_manuscript, title_matches
from research_fn.evidence.passages import record_passages
from research_fn.evidence.recheck import recheck
from research_fn.evidence.support import check, evidence, passages_for
from research_fn.records.base import Record
from research_fn.records.brief import Brief, Options, Scope
from research_fn.records.budget import Usage
from research_fn.records.claim import Claim
from research_fn.records.paper import TITLE, FullText, Paper, Passage
from research_fn.records.run import Run
from research_fn.workflows.judging import Panel, ask_directly, unjudged
from research_fn.workflows.opening import draw_up
from research_fn.workflows.prompts.verification import Case
from research_fn.workflows.services import Services

LARGEST_REPORT = 5 * 2**20
MOST_PAPERS = 500
LONGEST_AUDIT = 24 * 3600


class Audit(Record):
    claims: list[Claim] = []
    problems: list[str] = []  # faults of the document, unsupported claims, and checks that failed to run
    notes: list[str] = []  # the limits of what was checked
    usage: Usage = Usage()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return not self.problems


async def audit(path: Path, services: Services, *, options: Options) -> Audit:
    text = await asyncio.to_thread(_read, path)
    if path.suffix.lower() == ".json" or text.lstrip()[:40].replace("\r", "").startswith(('{"', "{\n")):
        claims, problems = await asyncio.to_thread(lambda: recheck(_run_in(text, path)))
        found = Audit(claims=claims, problems=problems)
    else:
        found = await _audit_markdown(text, services, options)
    explained = " ".join(found.problems)
    faults = [
        f"Unsupported: “{claim.text}” {claim.reason}".strip()
        for claim in found.claims
        if claim.verdict == "unsupported" and not (claim.reason and claim.reason in explained)
    ]
    return found.but(problems=found.problems + faults)


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_REPORT + 1)
        if len(data) > LARGEST_REPORT:
            raise BadInput(f"{path} is over the limit of {LARGEST_REPORT >> 20} MB; verify it in parts.")
        text = data.decode(json.detect_encoding(data))  # UTF-8, -16 or -32, with a BOM or without
    except OSError as error:
        raise BadInput(f"{path} cannot be read ({error.strerror}); name a Markdown or JSON report.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text; save the report as Markdown or JSON in UTF-8.") from None
    if not text.strip():
        raise BadInput(f"{path} is empty; name a Markdown or JSON report.")
    if "\0" in text or text.lstrip()[:14].lower().startswith(("%pdf-", "<!doctype html", "<html")):
        raise BadInput(f"{path} is neither Markdown nor JSON; save or export the report as one of them.")
    return text


def _run_in(text: str, path: Path) -> Run:
    try:
        run = Run.model_validate_json(text)
    except ValidationError as error:
        raise BadInput(f"{path} is not a run as `research-fn export` writes it. {explain(error)}") from None
    if not run.summary and not run.claims:
        raise BadInput(f"{path} holds a run with no report ({run.status}); export it when it has ended.")
    return run


async def _audit_markdown(text: str, services: Services, options: Options) -> Audit:
    statements, sources = await asyncio.to_thread(read_manuscript, text)
    ids = list(dict.fromkeys(source.arxiv_id for source in sources if source.arxiv_id))
    if len(ids) > MOST_PAPERS:
        raise BadInput(f"The report cites {len(ids):,} papers; verify it in parts of {MOST_PAPERS} at most.")
    brief = await draw_up(services, "research", options, time.time() + LONGEST_AUDIT)
    # Only arXiv can say that a paper is not on arXiv.
    scope = brief.scope.but(sources=["arxiv"]) if "arxiv" in brief.scope.sources else brief.scope
    found = await services.sources.lookup(ids, scope)
    papers = {paper.arxiv_id or paper.id: paper for paper in found.papers}
    certain = "arxiv" in scope.sources and not found.coverage.problems
    faults = {source: _fault(source, papers, certain) for source in sources}

    cited = {s.arxiv_id for statement in statements for s in statement.sources if not faults[s]}
    wanted = [id_ for id_ in papers if id_ in cited]
    read = await asyncio.gather(*(_full_text(papers[id_], scope, services) for id_ in wanted))
    texts = dict(zip(wanted, read, strict=True))
    claims = await asyncio.to_thread(lambda: [_claim(statement, faults, texts) for statement in statements])

    problems = [*found.coverage.problems, *filter(None, faults.values())]
    problems += [
        f"{id_} (“{paper.title}”) has been withdrawn." for id_, paper in papers.items() if paper.withdrawn
    ]
    if not ids:
        problems.append("The report cites no arXiv id or link, so nothing could be checked.")
    elif not found.coverage.problems and not certain:
        problems += [f"{id_} could not be checked without asking arXiv." for id_ in ids if id_ not in papers]
    notes = brief.coverage.notes + [problem for text in read for problem in text.problems]
    if ids and not statements:
        notes.append(
            "Only the papers were checked: no sentence cites one by a link, an id or a mark like [1]."
        )
    if others := {source.written for source in sources if not source.arxiv_id and not source.fault}:
        notes.append(f"Sources that are not on arXiv were not checked: {len(others)}.")
    result = Audit(claims=claims, problems=list(dict.fromkeys(problems)), notes=notes)
    result = await _judged(result, {paper.id: paper for paper in found.papers}, brief, services)
    withdrawn = {paper.id for paper in found.papers if paper.withdrawn}
    return result.but(claims=[_flagged(claim, withdrawn) for claim in result.claims])


def _flagged(claim: Claim, withdrawn: set[str]) -> Claim:
    ids = sorted(withdrawn & {item.paper_id for item in claim.evidence})
    return claim.but(reason=" ".join([claim.reason, *(f"{id_} has been withdrawn." for id_ in ids)]).strip())


def _fault(source: Source, papers: dict[str, Paper], certain: bool) -> str:
    if not source.arxiv_id:
        return source.fault
    if not (paper := papers.get(source.arxiv_id)):
        return f"{source.arxiv_id} does not exist on arXiv." if certain else ""
    if not title_matches(source.described, paper):
        cited_as = source.described[:300]
        return (
            f"The title does not match: {source.arxiv_id} is “{paper.title}”, but is cited as “{cited_as}”."
        )
    return ""


async def _full_text(paper: Paper, scope: Scope, services: Services) -> FullText:
    try:
        text = await services.sources.read(paper, scope)
    except ResearchError as error:
        text = FullText(paper=paper, read_as="abstract", passages=[], problems=[str(error)])
    # The question is what the paper says, so the owner's notes on it do not count.
    record = record_passages(paper.but(notes=""))
    return text.but(
        passages=record if text.read_as == "abstract" else list(dict.fromkeys(record + text.passages))
    )


def _claim(statement: Statement, faults: dict[Source, str], texts: dict[str, FullText]) -> Claim:
    text = statement.text
    read = [texts[id_] for id_ in dict.fromkeys(s.arxiv_id for s in statement.sources) if id_ in texts]
    passages = [passage for paper in read for passage in passages_for(text, paper.passages)]
    claim = Claim(text=text, verdict="unchecked", evidence=[evidence(text, passage) for passage in passages])
    if fault := next(filter(None, (faults[source] for source in statement.sources)), ""):
        return claim.but(verdict="unsupported", reason=fault)
    verdict, reason = check(text, passages, [paper.paper for paper in read])
    if verdict == "quoted":
        return claim.but(verdict=verdict)
    # What the papers that were read do not say, one that was not read may.
    if unread := [source.written for source in statement.sources if source.arxiv_id not in texts]:
        return claim.but(reason=f"{unread[0]} was not read.")
    if any(all(passage.section == TITLE for passage in paper.passages) for paper in read):
        return claim.but(reason="Only the title of a cited paper was at hand.")
    abstracts = verdict == "unsupported" and any(paper.read_as == "abstract" for paper in read)
    return claim.but(verdict=verdict, reason=f"{reason} Only the abstract was read." if abstracts else reason)


async def _judged(found: Audit, papers: dict[str, Paper], brief: Brief, services: Services) -> Audit:
    claims = list(found.claims)
    open_ = [index for index, claim in enumerate(claims) if claim.verdict == "unchecked" and not claim.reason]
    if not brief.team or not brief.verify:
        for index in open_:
            claims[index] = claims[index].but(reason="No model judged it.")
        note = "No model judged the claims: only papers, titles, quotations and numbers were checked."
        return found.but(claims=claims, notes=found.notes + [note] * bool(open_))
    cases = [
        Case(claim.text, [Passage.of(e.paper_id, e.passage, e.section) for e in claim.evidence], papers)
        for claim in (claims[index] for index in open_)
    ]
    panel = Panel(brief.budget, brief.finish_by)
    judgements = await ask_directly(panel.judge(brief.team.explorer, cases), services.models)
    for index, (verdict, reason) in zip(open_, judgements, strict=True):
        claims[index] = claims[index].but(verdict=verdict, reason=reason)
    return found.but(claims=claims, problems=found.problems + unjudged(judgements), usage=panel.usage)
