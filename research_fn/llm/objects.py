"""The JSON object in what a model wrote."""

import json
import re
from contextlib import suppress
from typing import Any

_FENCED = re.compile(r"```(?:json)?\s*(\{.*?)```", re.DOTALL)
_OPENING = re.compile(r"""\{\s*(?:["'}]|\w+\s*:)""")
LONGEST_REPAIR = 50_000  # characters; repair is slow, and runs on the event loop


def object_in(text: str, repair: bool = True) -> dict[str, Any] | None:
    """Look past prose and code fences, and mend quotes, commas and brackets."""
    with suppress(ValueError, RecursionError):
        if isinstance(whole := json.loads(text), dict):
            return whole
    if fenced := _FENCED.search(text):
        text = fenced[1]
    if not (opening := _OPENING.search(text)):
        return None
    text = text[opening.start() :]
    with suppress(ValueError, RecursionError):
        return dict(json.JSONDecoder(strict=False).raw_decode(text)[0])
    if not repair or len(text) > LONGEST_REPAIR:
        return None
    import json_repair

    with suppress(ValueError, RecursionError):
        mended = json_repair.loads(text)
        mended = mended[0] if isinstance(mended, list) and mended else mended
        if isinstance(mended, dict) and mended:
            return mended
    return None
