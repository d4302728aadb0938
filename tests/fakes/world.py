"""Settings under which the product can reach nothing but stand-ins."""

import os
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from research_fn.settings import Settings
from tests.fakes.arxiv import FakeArxiv
from tests.fakes.judge import install_judge
from tests.fakes.model import FakeModel

OURS = ("RESEARCH_", "RESONATE_", "OPENAI_", "AZURE_", "ANTHROPIC_", "SEMANTIC_", "FIRECRAWL_", "NOTION_")
OTHERS = ("DAYTONA_", "OTEL_", "GCE_", "HF_TOKEN")
NOWHERE = "http://127.0.0.1:9"


def isolate(environ, home):
    """Drop the developer's keys, and put every service address on loopback."""
    for name in list(environ):
        # Without cached bytecode, every process takes three times as long to start.
        if name.startswith(OURS + OTHERS) or name == "PYTHONDONTWRITEBYTECODE":
            del environ[name]
    for name, field in Settings.model_fields.items():
        if name.endswith("_url") and isinstance(field.default, str):
            environ[f"RESEARCH_{name.upper()}"] = NOWHERE
    environ.update(
        RESEARCH_HOME=str(home), RESEARCH_SOURCES="arxiv", RESEARCH_ARXIV_INTERVAL="0",
        RESEARCH_S2_INTERVAL="0", RESEARCH_RETRY_SECONDS="0.01", RESEARCH_RERANKER="none",
        RESEARCH_SANDBOX="bubblewrap", HF_ENDPOINT=NOWHERE,
    )  # fmt: skip


@contextmanager
def stand_ins():
    """For programs in tools/: a temporary folder to work in, with a model and an arXiv of its own."""
    with (
        TemporaryDirectory() as folder, chdir(folder), patch.dict(os.environ),
        FakeModel() as model, FakeArxiv(papers=[], invent=True) as arxiv,
    ):  # fmt: skip
        isolate(os.environ, Path(folder, "home"))
        os.environ.update(OPENAI_BASE_URL=model.base_url, RESEARCH_ARXIV_URL=arxiv.url)
        yield Path(folder), install_judge(model), arxiv
