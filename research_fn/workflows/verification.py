"""Has a model judge what code could not settle, and rewrite what is unsupported, once."""

from research_fn.durable.flow import Context, Flow
from research_fn.evidence.citations import Shown
from research_fn.evidence.draft import Draft, Sentence
from research_fn.records.base import Record
from research_fn.records.brief import Brief
from research_fn.records.budget import Budget, Usage
from research_fn.records.coverage import Coverage
from research_fn.records.model import Team
from research_fn.records.paper import Paper, Passage
from research_fn.workflows.asking import consult_all
from research_fn.workflows.judging import Asking, Panel, unjudged
from research_fn.workflows.prompts.verification import Case


class Verified(Record):
    draft: Draft
    usage: Usage = Usage()
    coverage: Coverage = Coverage()


def verify(
    ctx: Context, draft: Draft, passages: list[Passage], papers: list[Paper], brief: Brief, allowance: Budget
) -> Flow[Verified]:
    if brief.team is None or not brief.verify:
        return Verified(draft=draft)
    review = _review(draft, Shown(passages, papers), brief.team, Panel(allowance, brief.finish_by))
    replies = None
    while True:
        try:
            questions = next(review) if replies is None else review.send(replies)
        except StopIteration as end:
            verified: Verified = end.value
            return verified
        replies = yield from consult_all(ctx, questions)


def _review(draft: Draft, shown: Shown, team: Team, panel: Panel) -> Asking[Verified]:
    sentences = dict(enumerate(draft.sentences))

    def cases(chosen: dict[int, Sentence]) -> list[Case]:
        return [_case(sentence, draft.sentences[:index], shown) for index, sentence in chosen.items()]

    def judged(chosen: dict[int, Sentence]) -> Asking[dict[int, Sentence]]:
        open_ = {index: sentence for index, sentence in chosen.items() if sentence.verdict == "unchecked"}
        judgements = yield from panel.judge(team.explorer, cases(open_))
        return chosen | {
            index: sentence.but(verdict=verdict, reason=reason)
            for (index, sentence), (verdict, reason) in zip(open_.items(), judgements, strict=True)
        }

    sentences = yield from judged(sentences)
    # Rewording a sentence that cites an invented source would only hide the citation.
    faulty = {i: s for i, s in sentences.items() if s.verdict == "unsupported" and not s.cites_unknown}
    wordings = yield from panel.rewrite(team.writer, cases(faulty))
    attempts = {i: faulty[i].reworded(wording, shown) for i, wording in zip(faulty, wordings, strict=True)}
    rewritten = yield from judged({index: attempt for index, attempt in attempts.items() if attempt})
    mended = {index: s for index, s in rewritten.items() if s.verdict in ("quoted", "supported")}

    final = list((sentences | mended).values())
    were = "sentence was" if len(mended) == 1 else "sentences were"
    coverage = Coverage(
        problems=unjudged([(s.verdict, s.reason) for s in final if s.verdict]),
        notes=[f"{len(mended)} unsupported {were} rewritten to fit the cited text."] if mended else [],
    )
    return Verified(draft=draft.but(sentences=final), usage=panel.usage, coverage=coverage)


def _case(sentence: Sentence, before: list[Sentence], shown: Shown) -> Case:
    headers = [s.statement for s in before if s.kind == "header"] if sentence.kind == "row" else []
    return Case(
        claim=sentence.statement,
        passages=[shown.passages[key] for key in sentence.keys if key in shown.passages],
        papers=shown.papers,
        fault=sentence.reason if sentence.verdict == "unsupported" else "",
        columns=headers[-1] if headers else "",
    )
