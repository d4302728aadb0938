from research_fn.records.base import Record


class Survey(Record):
    """What a survey found, besides its text."""
