"""Read one file that the user named."""

from pathlib import Path

from research_fn.errors import BadInput, NotFound
from research_fn.records.paper import FullText
from research_fn.sources.fulltext import LARGEST_FILE, Unreadable, parse_html, parse_pdf
from research_fn.sources.fulltext.html import describe_html
from research_fn.sources.screening import one_line, screened


def read_file(path: Path) -> FullText:
    """A PDF, or a page saved from arXiv's HTML."""
    shown, name = one_line(str(path)), one_line(path.stem)
    try:
        if not (path := path.expanduser()).is_file():
            raise NotFound(f"There is no file {shown}; check the path.")
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)  # one byte more, for the parser to refuse
        if path.suffix.lower() in (".html", ".htm"):
            text = parse_html(data, describe_html(data, name))
        else:
            text = parse_pdf(data, None, name)
    except OSError as error:
        raise BadInput(f"{shown} cannot be read: {error.strerror}.") from None
    except Unreadable as error:
        raise Unreadable(f"{shown}: {error}") from None
    return text.but(paper=screened(text.paper))
