import gzip
import json

from tests.fakes.judge import install_judge
from tests.fakes.model import FakeModel
from tools.evaluate_claims import SETS, main

SYNTHETIC = [
    ("Widgets score 97.3% [<|cit|>].", "contradicted"),
    ("The score of widgets is 79.1%.", "supported"),
    ("Gadgets cure insomnia.", "not_enough_info"),
]


def test_the_evaluation_counts_both_stages_and_resumes(tmp_path, monkeypatch, capsys):
    rows = [
        json.dumps({"claim": c, "source": ["Widgets score 79.1%."], "label": label}) for c, label in SYNTHETIC
    ]
    for name in SETS:
        (tmp_path / f"{name}.jsonl.gz").write_bytes(gzip.compress("\n".join(rows).encode()))
    arguments = [str(tmp_path), "--judge", "--model", "small", "--progress", str(tmp_path / "progress")]
    with install_judge(FakeModel()) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.base_url)
        for _ in range(2):
            assert main(arguments) == 0
            alone, with_model = capsys.readouterr().out.split("code, then the model", 1)
            assert "Faulty claims marked: 1 of 2" in alone
            assert "Faulty claims marked: 2 of 2" in with_model
            assert len(model.calls) == 1


def test_a_missing_set_is_named(tmp_path, capsys):
    assert main([str(tmp_path)]) == 2
    assert SETS[0] in capsys.readouterr().err
