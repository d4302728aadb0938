"""Synthetic replies to a survey's requests, for `FakeModel`. Rules on the request's text make them."""

import re

from research_fn.evidence.sentences import sentences
from tests.fakes.judge import install_judge
from tests.fakes.model import PASSAGE, schema_of, topic_of

ASPECTS = ("methods", "evaluation", "applications")
NAMES = {
    "datasets": r"\b([A-Z]\w+) data set",
    "metrics": r"\b(accuracy|recall)\b",
    "benchmarks": r"\b(\w+Bench)\b",
}


def install_surveyor(model, picks=6):
    """The shortlist has `picks` candidates: two that have the words of each steering, then the first."""
    model.structured |= {
        "survey_topic": frame,
        "survey_queries": queries,
        "survey_shortlist": lambda body: curate(body, picks),
        "survey_analysis": analyse,
        "survey_themes": cluster,
        "survey_review": lambda body: {"request": "", "verdict": "accept"},
    }
    usual = model.default
    model.default = lambda body: write(body) if section_of(body) and not schema_of(body) else usual(body)
    return install_judge(model)


def section_of(body):
    """The title of the section that a request drafts or reviews, if it does."""
    found = re.search(r"(?m)^Section: (.+)", topic_of(body))
    return found and found[1]


def lines_of(body, label):
    return re.findall(rf"(?m)^{label}: (.+)", topic_of(body))


def papers_in(body):
    """(id, text) for each paper that a request lists."""
    return re.findall(r"(?m)^(?:\[@\w+\] )?id: (\S+) \| (.+)", topic_of(body))


def frame(body):
    topic = " ".join([topic_of(body).splitlines()[0], *lines_of(body, "Correction")])
    angles = [{"title": aspect.title(), "query": f"{topic} {aspect}"} for aspect in ASPECTS]
    return {"topic": f"Research on {topic}", "angles": angles}


def queries(body):
    return {"queries": lines_of(body, "Latest steering")}


def curate(body, picks):
    steering = [text.lower() for text in lines_of(body, "Steering")]
    per_steer = [[p for p in papers_in(body) if text in p[1].lower()][:2] for text in steering]
    chosen = dict([paper for papers in per_steer for paper in papers] + papers_in(body))
    return {
        "papers": [
            {"id": id_, "reason": f"It studies {_aspect(text)}.", "model_type": _aspect(text)}
            | {field: re.findall(pattern, text) for field, pattern in NAMES.items()}
            for id_, text in list(chosen.items())[:picks]
        ]
    }


def _aspect(text):
    return " ".join(text.partition(": ")[2].split()[:2]) or "the topic"


def analyse(body):
    said = [(s, key) for key, text in PASSAGE.findall(topic_of(body)) for s in sentences(text)]

    def where(pattern):
        found = ((re.search(pattern, sentence), key) for sentence, key in said)
        return [{"text": match[1], "keys": [key]} for match, key in found if match]

    nothing = {"text": "", "keys": []}
    return {
        "core_claim": next(iter(where(r"(.*\b(?:raises|show)\b.*)") + where("(.+)")), nothing),
        "method": next(iter(where(r"We (?:introduce|propose) (.+)\.")), nothing),
        **{field: where(pattern) for field, pattern in NAMES.items()},
        "limitations": where(r"(.*\b(?:remains open|limitation)\b.*)"),
    }


def cluster(body):
    ids = [id_ for id_, _ in papers_in(body)]
    count = int(re.search(r"about (\d+) theme", body["messages"][0]["content"])[1])
    return {"themes": [{"title": f"Theme {'ABCDEFGH'[n]}", "papers": ids[n::count]} for n in range(count)]}


def write(body):
    """A sentence of every passage. Each request moves on to the next sentence, and reverses their order."""
    turn = len(lines_of(body, "Requested change"))
    passages = [found.groups() for found in map(PASSAGE.fullmatch, topic_of(body).splitlines()) if found]
    cited = []
    for key, text in passages:
        said = sentences(text)
        cited.append(f"{said[(turn + 1) % len(said)].rstrip('.')} [@{key}].")
    return " ".join(reversed(cited) if turn % 2 else cited)
