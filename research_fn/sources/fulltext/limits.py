"""What is refused."""

from research_fn.errors import BadInput

MEGABYTE = 1024 * 1024
LARGEST_FILE = 50 * MEGABYTE
MOST_PAGES = 500


class Unreadable(BadInput):
    """A document yields no text that can be trusted."""


def check_size(size: int) -> None:
    if size == 0:
        raise Unreadable("The file is empty. Download or save it again.")
    if size > LARGEST_FILE:
        raise Unreadable(f"The file is over the limit of {LARGEST_FILE // MEGABYTE} MB. Use a smaller copy.")
