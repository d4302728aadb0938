"""Finds the candidates, has a model curate them, and applies the person's changes."""

from typing import Any

from research_fn.durable.flow import Context, Flow, each
from research_fn.evidence.extraction import LEAST_OVERLAP, has_name
from research_fn.evidence.support import terms
from research_fn.records.answer import Answer
from research_fn.records.coverage import Found
from research_fn.records.paper import Paper
from research_fn.records.survey import MOST_PAPERS, Candidate
from research_fn.workflows.prompts import survey as prompts
from research_fn.workflows.survey import fetching
from research_fn.workflows.survey.dossier import Dossier, asked_for
from research_fn.workflows.survey.framing import LONGEST_QUERY
from research_fn.workflows.survey.ledger import entry, items, line
from research_fn.workflows.survey.pool import candidate, named

MOST_SHOWN = 60
BY_RANK = 10  # papers on a shortlist that code has to make


def gather(ctx: Context, work: Dossier) -> Flow[None]:
    """The person's own words are searched too, whatever the model made of them."""
    yield from _search(ctx, work, [work.own_words, *(angle.query for angle in work.angles)])
    yield from _curate(ctx, work)


def amend(ctx: Context, work: Dossier, answer: Answer) -> Flow[None]:
    for name in answer.drop:
        if not named(name, work.pool.papers.values()):
            work.note(f"No candidate is known as {name}; it will stay out if a later search finds it.")
        work.pool.drop(name)
    yield from _keep(ctx, work, answer.keep)
    if answer.text:
        yield from _steer(ctx, work, answer.text)


def _keep(ctx: Context, work: Dossier, names: list[str]) -> Flow[None]:
    pool = work.pool
    found = Found()
    if new := [name for name in names if not named(name, pool.papers.values())]:
        handle = yield from ctx.begin_run(fetching.look_up, new, work.brief)
        found = fetching.or_problem((yield from handle.outcome()), "Looking up papers by id")
        work.take(found.coverage)
    pool.added += len(found.papers)
    ids = {paper.id: pool.add(paper) for paper in found.papers}
    for name in names:
        if paper := named(name, [*found.papers, *pool.papers.values()]):
            pool.keep(pool.papers[ids.get(paper.id, paper.id)])
        else:
            work.note(f"{name} was not added: no paper was found with that arXiv id, DOI or library key.")
    if len(pool.kept) > MOST_PAPERS:
        work.note(f"A survey takes at most {MOST_PAPERS} papers, so the last that you kept were left out.")


def _steer(ctx: Context, work: Dossier, text: str) -> Flow[None]:
    prompt = prompts.steer(f"{work.subject}\nLatest steering: {text}")
    work.steering.append(text)
    data = (yield from work.ask(ctx, prompt, "planned new searches", 0.1)).data or {}
    queries = [line(query, LONGEST_QUERY) for query in items(data.get("queries"))[:3]]
    if (wanted := terms(asked_for(text))) and not wanted & terms(" ".join(queries)):
        queries.append(f"{asked_for(text)} {work.topic}")
    yield from _search(ctx, work, queries)
    yield from _curate(ctx, work)


def _search(ctx: Context, work: Dossier, queries: list[str]) -> Flow[None]:
    queries = list(dict.fromkeys(line(query, LONGEST_QUERY) for query in queries if query))
    handles = yield from each(ctx.begin_run(fetching.search, query, work.brief) for query in queries)
    for query, handle in zip(queries, handles, strict=True):
        found = fetching.or_problem((yield from handle.outcome()), f"The search for “{query}”")
        work.take(found.coverage)
        work.pool.rankings.append([work.pool.add(paper) for paper in found.papers])


def _curate(ctx: Context, work: Dossier) -> Flow[None]:
    pool = work.pool
    if not (ranked := pool.ranked(work.own_words)):
        return
    shown = sorted((paper for paper, _ in ranked), key=lambda paper: paper.id not in pool.picks)[:MOST_SHOWN]
    prompt = prompts.curate(work.subject, [angle.title for angle in work.angles], shown, MOST_PAPERS)
    reply = yield from work.ask(ctx, prompt, "curated the candidates", 0.25)
    picks = [entry(item, "id") for item in items((reply.data or {}).get("papers"))]
    known = [(paper, pick) for pick in picks if (paper := meant(pick.get("id"), shown))]
    rows = [_row(paper, pick) for paper, pick in known]
    if not rows and pool.passed_over and reply.data is None:
        work.note("The model gave no answer to the steering, so the shortlist is as it was.")
        return
    pool.passed_over = [paper.id for paper in shown] if rows else []
    if not rows:
        why = "The model's picks were not among the candidates" if picks else "The model picked no papers"
        work.note(f"{why}, so the shortlist falls back on search rank.")
        if any(asked_for(text) != text.strip(" ,;.") for text in work.steering):
            work.note("Search rank cannot rule papers out as your steering asks; drop them by id.")
        best = [paper for paper, relevant in ranked if relevant] or [paper for paper, _ in ranked]
        rows = [candidate(p, f"Ranked {n} by the search.") for n, p in enumerate(best[:BY_RANK], 1)]
    elif ignored := len(picks) - len(known):
        work.note(f"Of the model's picks, {ignored} were not among the candidates and were ignored.")
    pool.picks = list(dict.fromkeys(row.id for row in rows))
    pool.rows |= {row.id: row for row in reversed(rows)}


def meant(value: object, papers: list[Paper]) -> Paper | None:
    """The paper that a model names by its id, by its title, or by the key of its line."""
    name = line(value, 400).removeprefix("id:").strip(" []@")
    return named(name, papers) or next(
        (p for p in papers if name.casefold() in (p.title.casefold(), prompts.line_key(p))), None
    )


def _row(paper: Paper, pick: dict[str, Any]) -> Candidate:
    """Only what the paper's record bears out goes into the method table."""
    record = f"{paper.title}. {paper.abstract}"

    def names(field: str) -> list[str]:
        given = dict.fromkeys(line(item, 80) for item in items(pick.get(field)))
        return [name for name in given if has_name(record, name)][: prompts.MOST_NAMES]

    kind = line(pick.get("model_type"), 80)
    fits = len(terms(kind) & terms(record)) >= max(1, LEAST_OVERLAP * len(terms(kind)))
    is_sentence = kind.endswith("…")  # it was cut, so it is more than a kind's few words
    return candidate(paper, line(pick.get("reason"), 300) or "The model gave no reason.").but(
        model_type=kind if fits and not is_sentence else "",
        **{field: names(field) for field in ("datasets", "metrics", "benchmarks")},
    )
