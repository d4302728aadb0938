"""A synthetic judge and rewriter for `FakeModel`: word overlap stands in for understanding."""

import re

from research_fn.evidence.sentences import sentences
from research_fn.evidence.words import words

ENOUGH = 0.7  # the share of a claim's words that its passages must have


def install_judge(model):
    model.structured |= {"verdicts": judge, "rewrites": rewrite}
    return model


def items_in(body):
    """(number, claim, passages) for each item of a request."""
    text = next(message["content"] for message in body["messages"] if message["role"] == "user")
    return [
        (int(number), re.search(r"(?m)^Claim: ?(.*)", item)[1], re.findall(r"(?m)^Passage: (.*)", item))
        for number, item in re.findall(r"(?m)^Item (\d+)\n((?:.+\n?)+)", text)
    ]


def share(claim, text):
    wanted = set(words(claim))
    return len(wanted & set(words(text))) / max(1, len(wanted))


def judge(body):
    verdicts = []
    for number, claim, passages in items_in(body):
        verdict = "supported" if share(claim, " ".join(passages)) >= ENOUGH else "unsupported"
        verdicts.append({"item": number, "reason": f"By word overlap it is {verdict}.", "verdict": verdict})
    return {"verdicts": verdicts}


def rewrite(body):
    """The closest sentence of the passages, or nothing if none shares a word with the claim."""
    rewrites = []
    for number, claim, passages in items_in(body):
        overlap, best = max((share(claim, s), s) for passage in passages for s in sentences(passage))
        rewrites.append({"item": number, "sentence": best if overlap else ""})
    return {"rewrites": rewrites}
