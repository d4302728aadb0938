from tests.fakes.model import refusal


def states(result):
    return {check["name"]: check["state"] for check in result.json["checks"]}


def test_it_checks_every_part_and_passes_without_a_model(cli, arxiv, server):
    result = cli("doctor", "--json")
    assert result.code == 0, result.out
    assert [states(result)[name] for name in ("store", "server")] == ["ok", "ok"]
    assert arxiv.requests


def test_it_names_each_broken_part_and_exits_with_1(cli, model, tmp_path):
    model.script = lambda body: refusal(401, "Bad key.")
    (tmp_path / "home/runs").mkdir(parents=True)
    (tmp_path / "home/runs/torn.db").write_text("not a database")
    result = cli("doctor", env={"RESONATE_URL": "http://127.0.0.1:9"})
    failed = "\n".join(line for line in result.out.splitlines() if line.startswith("failed"))
    assert result.code == 1
    assert all(cause in failed for cause in ("OPENAI_API_KEY", "arXiv", "torn.db", "RESONATE_URL")), (
        result.out
    )
