"""A survey through all four checkpoints, with no process alive at any of them."""

from research_fn.runs import Runs
from tests.fakes.model import schema_of
from tests.fakes.surveyor import install_surveyor

# The topic, the shortlist, three analyses, the themes, and a draft and a review for each of three sections.
CALLS = 12


def test_each_command_stops_at_the_next_checkpoint(cli, model, arxiv, tmp_path):
    install_surveyor(model, picks=3)
    stop = cli("survey", "graph neural networks", "--id", "s")
    assert (stop.code, "waits at `topic`" in stop.out) == (0, True)
    assert "research-fn answer s edit --text TEXT" in stop.out
    papers = cli("answer", "s", "approve", "--json").json["checkpoint"]["papers"]
    stop = cli("answer", "s", "approve", "-o", "graph.svg")
    assert (stop.code, "waits at `brief`" in stop.out) == (0, True)
    assert papers[0]["title"] in (tmp_path / "graph.svg").read_text()
    assert "answer s finish --checkpoint brief" in stop.out
    written = cli("answer", "s", "edit", "--text", "For chemists.", "--json")
    assert "framed the topic" not in written.err and " 0 papers" not in written.err
    review = written.json
    assert (review["status"], review["checkpoint"]["name"]) == ("waiting", "review")
    end = cli("answer", "s", "approve", "--strict")
    assert (end.code, end.out) == (0, review["summary"])
    assert len(model.calls) == CALLS


async def test_a_new_function_instance_takes_each_answer(function, model):
    install_surveyor(model, picks=3)
    async with Runs() as runs:
        await runs.start("graph neural networks", kind="survey", id="s")
        for name in ("topic", "shortlist", "brief", "review"):
            assert (await runs.wait("s")).checkpoint.name == name
            function.kill()
            function.start()
            await runs.answer("s", "approve", checkpoint=name)
        run = await runs.wait("s")
    assert (run.status, len(run.survey.analyses), len(run.survey.graph.nodes)) == ("complete", 3, 3)
    assert all(item.quote in item.passage for claim in run.claims for item in claim.evidence)
    assert len(model.calls) == run.usage.model_calls == CALLS
    assert [schema_of(body) for body in model.calls].count("survey_analysis") == 3
