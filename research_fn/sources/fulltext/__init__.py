"""Turn a paper's HTML, PDF or Markdown into passages. Nothing here fetches, and all of it blocks."""

from research_fn.sources.fulltext.html import parse_html
from research_fn.sources.fulltext.limits import LARGEST_FILE, MOST_PAGES, Unreadable
from research_fn.sources.fulltext.markdown import parse_markdown
from research_fn.sources.fulltext.pdf import parse_pdf

__all__ = ["LARGEST_FILE", "MOST_PAGES", "Unreadable", "parse_html", "parse_markdown", "parse_pdf"]
