import re
import shutil
from pathlib import Path
from typing import get_args

import pytest
import yaml
from pydantic import SecretStr

from research_fn.errors import BadInput
from research_fn.settings import Settings
from tests.fakes.processes import CHECKOUT

SECRETS = {name for name, field in Settings.model_fields.items() if SecretStr in get_args(field.annotation)}


def test_the_settings_file_explains_every_key_with_its_default():
    text = (CHECKOUT / "resonate.yaml").read_text()
    listed = {
        key: tuple(value) if isinstance(value, list) else value for key, value in yaml.safe_load(text).items()
    }
    defaults = {name: field.default for name, field in Settings.model_fields.items() if name not in SECRETS}
    assert listed == defaults | {"home": None}
    assert set(re.findall(r"(?m)^(\w+):.* # \w", text.replace("`", ""))) == set(listed)


def test_the_example_environment_names_every_secret_and_changes_nothing():
    named = re.findall(r"(?m)^(?:RESEARCH_)?(\w+)=$", (CHECKOUT / ".env.example").read_text())
    assert SECRETS <= {name.lower() for name in named} <= set(Settings.model_fields)
    before = Settings.load()
    shutil.copy(CHECKOUT / ".env.example", ".env")
    shutil.copy(CHECKOUT / "resonate.yaml", ".")
    assert Settings.load().model_dump() == before.model_dump()


def test_the_environment_wins_over_dotenv_and_dotenv_over_the_file(monkeypatch):
    Path("resonate.yaml").write_text("depth: 2\nbreadth: 2\nrounds: 2\nresonate_url: http://127.0.0.1:9")
    Path(".env").write_text("RESEARCH_DEPTH=3\nRESEARCH_BREADTH=3")
    monkeypatch.setenv("RESEARCH_DEPTH", "4")
    settings = Settings.load()
    assert (settings.depth, settings.breadth, settings.rounds) == (4, 3, 2)
    assert settings.resonate_url == "http://127.0.0.1:9"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("dept: 2", "unknown key, `dept`"),
        ("openai_api_key: sk-made-up", "is a secret"),
        ("depth: 9", "depth"),
        ("depth: [", "not valid YAML"),
        ("- depth", "key: value"),
        ("resonate_url: localhost:8001", "must be a URL"),
        ("resonate_url: http://127.0.0.1:99999", "needs a port"),
    ],
)
def test_a_bad_settings_file_is_refused_with_its_cause(text, complaint):
    Path("resonate.yaml").write_text(text)
    with pytest.raises(BadInput, match=complaint):
        Settings.load()
