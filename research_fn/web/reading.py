"""The parts of a run's page that export/ writes. It escapes all text, so these are the only raw markup."""

import re
from collections import Counter
from html import unescape

from markupsafe import Markup

from research_fn.export.graph import svg
from research_fn.export.html import article
from research_fn.records.run import Run

_GRAPH = '<h2 id="graph">Citation graph</h2><div class="drawing" tabindex="0">{}</div>'


class Reading:
    def __init__(self, run: Run) -> None:
        self.verdicts = Counter(claim.verdict for claim in run.claims)
        self.has_graph = bool(run.survey and run.survey.graph.nodes)
        self.contents: dict[str, str] = {}  # the title of each section, by its anchor
        self.report = Markup(self._laid_out(run) if run.summary else "")

    def _laid_out(self, run: Run) -> str:
        untitled = re.sub(r"(?s)<h1 .*?</h1>", "", article(run), count=1)  # the page has the title
        opening, *sections = re.split(r"(?=<h2 )", untitled)
        titles = [unescape(re.sub(r"<[^>]*>", "", section.partition("</h2>")[0])) for section in sections]
        entries = [(f"section-{number}", title) for number, title in enumerate(titles, 1)]
        for index, (anchor, title) in enumerate(entries):
            role = ' class="references"' if title == "References" else ""
            sections[index] = sections[index].replace("<h2", f'<h2 id="{anchor}"{role}', 1)
        if self.has_graph:
            place = titles.index("Comparison") + 1 if "Comparison" in titles else 0
            sections.insert(place, _GRAPH.format(svg(run).partition("?>")[2]))
            entries.insert(place, ("graph", "Citation graph"))
        self.contents = dict(entries)
        return opening + "".join(sections)
