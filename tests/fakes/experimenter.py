"""An invented paper with its repository and data set, and a synthetic experimenter for `FakeModel`.

The paper's accuracy is true, and its baseline is false. The experimenter's first script crashes.
"""

import os
import re
from contextlib import contextmanager
from dataclasses import dataclass
from unittest.mock import patch

from research_fn.records.paper import Paper
from tests.fakes.documents import html_paper
from tests.fakes.git import GitHost
from tests.fakes.hub import Hub
from tests.fakes.model import PASSAGE, schema_of

PAPER = Paper(
    id="2501.04242",
    title="Sorting Pebbles by the Nearest Mean",
    authors=["Author A", "Author B"],
    year=2025,
    abstract="We sort pebbles into two kinds by their weight alone. The rule is right 92.5% of the time.",
)
TRUE, FALSE = "92.5", "71.4"  # the baseline really scores 50%

# The last three test pebbles are labelled against their weight, which leaves 37 of 40 right.
PEBBLES = {
    "train": [{"weight": 10 + 20 * (n % 2) + n % 5, "kind": n % 2} for n in range(60)],
    "test": [{"weight": 10 + 20 * (n % 2 if n < 37 else 1 - n % 2), "kind": n % 2} for n in range(40)],
}
REPOSITORY = {
    "README.md": f"# Pebbles\n\nExpect an accuracy of 0.925 (baseline {FALSE}%).\n",
    "nearest_mean.py": """\
from statistics import mean


def fit(rows):
    kinds = {row["kind"] for row in rows}
    means = {kind: mean(row["weight"] for row in rows if row["kind"] == kind) for kind in kinds}
    return lambda weight: min(means, key=lambda kind: abs(means[kind] - weight))
""",
}
SCRIPT = """\
import json
from statistics import mode

from nearest_mean import fit

train = [json.loads(line) for line in open("/data/toy--pebbles/train.jsonl")]
test = [json.loads(line) for line in open("/data/toy--pebbles/test.jsonl")]


def accuracy(classify):
    return 100 * sum(classify(row["weight"]) == row["kind"] for row in test) / len(test)


commonest = mode(row["kind"] for row in train)
results = {"claim_1": accuracy(fit(train)), "claim_2": accuracy(lambda weight: commonest)}
print(results)
json.dump(results, open("results.json", "w"))
"""
CRASHING_SCRIPT = SCRIPT.replace('== row["kind"]', '== row["label"]')
SCALED_DOWN = "It uses the sampled rows and one run."


def sections(repository_url):
    return {
        "Abstract": PAPER.abstract,
        "Method": "The rule stores the mean weight of each kind in the training split of Pebbles."
        " It gives a new pebble the kind whose mean is nearest to its weight. The baseline answers with"
        " the commonest kind of the training split, and so ignores the weight altogether."
        f" Our code is at {repository_url}.",
        "Results": f"On the test split of Pebbles, the nearest mean reaches an accuracy of {TRUE}%."
        f" The majority baseline reaches an accuracy of {FALSE}% on the same split. Both figures come from a"
        " single run, since neither method draws a random number, and both methods train in an instant.",
        "Discussion": " ".join(
            f"Pebbles from a {place} may differ in ways that weight does not show, and we leave the study of"
            " their colour, their shape and the grain of their surface to later work with larger collections."
            for place in ("beach", "river", "quarry", "garden", "glacier", "desert", "cave", "road")
        ),
    }


@dataclass
class Pebbles:
    git: GitHost
    hub: Hub
    url: str  # of the repository
    commit: str


@contextmanager
def pebbles(arxiv, folder):
    """Serve the paper, its repository and its data, and point the product at them and at bubblewrap."""
    with GitHost(folder) as git, Hub({"toy/pebbles": PEBBLES}) as hub:
        url, commit = f"{git.url}/authors/pebbles", git.commit("authors/pebbles", REPOSITORY)
        arxiv.papers.append(PAPER)
        arxiv.html[PAPER.id] = html_paper(PAPER.title, sections(url))
        env = git.env | {"RESEARCH_DATASETS_URL": hub.url, "RESEARCH_SANDBOX": "bubblewrap"}
        with patch.dict(os.environ, env):
            yield Pebbles(git, hub, url, commit)


def install_experimenter(model, first=CRASHING_SCRIPT, repaired=SCRIPT):
    def script(body):
        repairing = any(message["role"] == "assistant" for message in body["messages"])
        return written(repaired if repairing else first)

    notes = {"notes": "fit in nearest_mean.py trains the rule. The baseline is not implemented."}
    model.structured |= {"claims": claims, "code_notes": lambda body: notes, "script": script}
    return model


def written(code, scaled_down=SCALED_DOWN):
    return {"code": code, "packages": [], "scaled_down": scaled_down}


def claims(body):
    """Every "the X reaches an accuracy of N%" in the passages."""
    request = body["messages"][1]["content"]
    found = [
        {
            "key": key,
            "value": value,
            "unit": "%",
            "metric": f"Accuracy of the {method} on the Pebbles test split",
        }
        for key, text in PASSAGE.findall(request)
        for method, value in re.findall(r"[Tt]he ([\w ]+?) reaches an accuracy of ([\d.]+)%", text)
    ]
    address = re.search(r"https://\S+", request.splitlines()[0])
    return {"claims": found, "datasets": ["Pebbles"], "repository": address[0] if address else "none"}


def asked(model):
    """What each request so far was for: claims, code_notes or script."""
    return [schema_of(body) for body in model.calls]
