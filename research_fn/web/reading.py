"""The parts of a run's page that export/ writes. It escapes all text, so these are the only raw markup."""

import re
from collections import Counter
from dataclasses import dataclass, field
from html import unescape
from typing import Self

from markupsafe import Markup

from research_fn.export.graph import svg
from research_fn.export.html import article
from research_fn.records.run import Run


@dataclass
class Reading:
    report: Markup = field(default_factory=Markup)
    contents: dict[str, str] = field(default_factory=dict)  # the title of each section, by its anchor
    verdicts: Counter[str] = field(default_factory=Counter)
    graph: Markup = field(default_factory=Markup)

    @classmethod
    def of(cls, run: Run) -> Self:
        reading = cls(verdicts=Counter(claim.verdict for claim in run.claims))
        if run.summary:
            untitled = re.sub(r"(?s)<h1 .*?</h1>", "", article(run), count=1)  # the page has the title
            reading.report = Markup(re.sub(r"(?s)<h2 (.*?)</h2>", reading._anchored, untitled))
        if run.survey and run.survey.graph.nodes:
            reading.graph = Markup(svg(run).partition("?>")[2])
        return reading

    def _anchored(self, heading: re.Match[str]) -> str:
        anchor = f"section-{len(self.contents) + 1}"
        self.contents[anchor] = unescape(re.sub(r"<[^>]*>", "", heading[0]))
        return f'<h2 id="{anchor}" {heading[1]}</h2>'
