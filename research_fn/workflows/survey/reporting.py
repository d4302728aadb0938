"""The report of a survey, as far as it has come."""

from collections import Counter

from research_fn.evidence.comparison import comparison, how_read
from research_fn.evidence.draft import Draft, Sentence
from research_fn.evidence.markdown import escape
from research_fn.evidence.parts import without_parts
from research_fn.evidence.report import compose
from research_fn.evidence.support import check
from research_fn.records.run import Run, Status
from research_fn.records.survey import Analysis, Finding, Screening, Section, Survey
from research_fn.workflows.conclusion import NO_PAPERS, NO_SOURCE
from research_fn.workflows.survey.dossier import Dossier
from research_fn.workflows.survey.section import Part


def report(work: Dossier) -> Run:
    """In the form that is stored: status.py puts the large parts back."""
    coverage = sum((part.coverage for part in work.parts), work.coverage)
    screening = work.pool.screening
    sections = [
        Section(number=part.number, title=part.assignment.title, papers=part.papers, revisions=part.revisions)
        for part in work.parts
    ]
    survey = Survey(
        understood=work.understood, angles=work.angles, steering=work.steering, screening=screening,
        analyses=work.stand_ins, brief=work.guidance, sections=sections,
    )  # fmt: skip
    status: Status = "partial" if coverage.problems else "complete"
    run = Run(id=work.run_id, kind="survey", topic=work.topic, status=status, survey=survey)
    run = run.but(coverage=coverage, usage=work.purse.usage)
    order = [id_ for part in work.parts for id_ in part.papers] or screening.included
    analyses = sorted(work.analyses, key=lambda analysis: order.index(analysis.paper.id))
    passages = [passage for analysis in analyses for passage in analysis.passages]
    preface, draft = _written(work.parts, analyses) if work.parts else _unwritten(work, analyses)
    appendix = _screening(screening) if screening.found else ""
    # Numbered theme by theme and not by first citation, so that no revision changes another section.
    papers = [work.pool.papers[id_] for id_ in order]
    composed = compose(run, draft, passages, papers, preface=preface, appendix=appendix, also=papers)
    return without_parts(composed, analyses)


def _written(parts: list[Part], analyses: list[Analysis]) -> tuple[str, Draft]:
    *body, conclusion = map(_section, parts)
    return f"A survey of {_scope(analyses)}.", sum([*body, _verbatim(_table(analyses)), conclusion], Draft())


def _unwritten(work: Dossier, analyses: list[Analysis]) -> tuple[str, Draft]:
    if analyses:
        findings = sum(map(_findings, analyses), _verbatim("## Analyses"))
        return f"Analyses of {_scope(analyses)}, with no written survey.\n\n{_table(analyses)}", findings
    if shortlist := work.pool.shortlist:
        lines = [f"- **{escape(row.title)}**: {escape(row.reason)}" for row in shortlist]
        return "These papers were not analysed.\n\n## Shortlist\n\n" + "\n".join(lines), Draft()
    if work.pool.found:
        return "**No paper was approved**, so nothing was analysed or written.", Draft()
    if work.pool.rankings:
        return NO_PAPERS if work.coverage.searches else NO_SOURCE, Draft()
    angles = "\n".join(f"- {escape(angle.title)}: “{escape(angle.query)}”" for angle in work.angles)
    understood = f"Nothing was searched. The topic was understood as “{escape(work.understood)}”"
    return f"{understood}\n\n## Search angles\n\n{angles}", Draft()


def _scope(analyses: list[Analysis]) -> str:
    years = sorted({analysis.paper.year for analysis in analyses if analysis.paper.year})
    period = f" from {' to '.join(dict.fromkeys(map(str, (years[0], years[-1]))))}" if years else ""
    read = ", ".join(f"{how}: {count}" for how, count in Counter(map(how_read, analyses)).items())
    return f"{len(analyses)} paper{'s' * (len(analyses) != 1)}{period} ({read})"


def _section(part: Part) -> Draft:
    return _verbatim(f"## {part.number}. {escape(part.assignment.title)}") + part.draft


def _table(analyses: list[Analysis]) -> str:
    table = comparison(analyses)
    rows = [["Ref.", *table.columns], ["---"] * (len(table.columns) + 1)]
    rows += [[str(number), *map(escape, row.cells)] for number, row in enumerate(table.rows, 1)]
    lines = "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
    unless = ", unless the paper was not analysed" * any(analysis.by_code for analysis in analyses)
    return f"## Comparison\n\n{lines}\n\nAn empty cell means that nothing was found in what was read{unless}."


def _findings(analysis: Analysis) -> Draft:
    def claim(label: str, finding: Finding) -> Sentence:
        cited = [passage for passage in analysis.passages if passage.key in finding.keys]
        verdict, reason = check(finding.text, cited, [analysis.paper])
        text = f"{escape(finding.text)} {''.join(f'[@{key}]' for key in finding.keys)}"
        return Sentence(
            text=text, lead=f"\n- **{label}:** ", keys=finding.keys, verdict=verdict, reason=reason
        )

    core = "Core claim, quoted by code" if analysis.by_code else "Core claim"
    labelled = [(core, analysis.core_claim), *(("Limitation", finding) for finding in analysis.limitations)]
    claims = Draft(sentences=[claim(label, finding) for label, finding in labelled if finding])
    return _verbatim(f"### {escape(analysis.paper.title)}") + claims if claims.sentences else Draft()


def _screening(screening: Screening) -> str:
    added = f", of which you added {screening.added} by id" if screening.added else ""
    reasons = Counter(paper.reason for paper in screening.excluded)
    lines = [
        f"- Found: {screening.found}{added}",
        f"- Duplicates: {screening.duplicates}",
        f"- Excluded: {len(screening.excluded)}",
        *(f"  - {reason}: {count}" for reason, count in reasons.most_common()),
        f"- Included: {len(screening.included)}",
    ]
    return (
        "## Screening\n\n"
        + "\n".join(lines)
        + "\n\nThe JSON export names each excluded paper." * bool(reasons)
    )


def _verbatim(markdown: str) -> Draft:
    """Markdown that code wrote, which makes no claim."""
    return Draft(sentences=[Sentence(text=markdown, lead="\n\n")])
