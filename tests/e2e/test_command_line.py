"""The real command, embedded."""

import json
import os
import pty
import signal
import subprocess
import threading
from collections import Counter
from contextlib import suppress

import pytest

from tests.fakes.model import refusal, tools_of, topic_of
from tests.fakes.processes import CHECKOUT, COMMAND, until

TOPIC = "graph neural networks"


def hold_second_turns(model):
    """Keeps each child's second call in flight until the event is set."""
    go_on = threading.Event()

    def script(body):
        if topic_of(body) != TOPIC and tools_of(body) and len(body["messages"]) > 2:
            go_on.wait(60)

    model.script = script
    return go_on


def test_the_readmes_first_run_needs_no_key_and_no_network(cli):
    done = cli("run", "retrieval-augmented generation", "--library", CHECKOUT / "examples/reading-list.bib")
    assert done.code == 0
    assert done.out.startswith("# ") and "arxiv.org/abs/2005.11401" in done.out
    assert "library notes" in done.out and "arXiv could not be reached" in done.out
    assert "searched" in done.err and "\x1b" not in done.err


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_only_the_calls_in_flight_are_repeated(cli, model, arxiv, monkeypatch, tmp_path, how):
    go_on = hold_second_turns(model)
    first = cli.start("run", TOPIC, "--id", "a")
    until(lambda: len(model.calls) == 5)
    killed = first.kill(how)
    assert "Traceback" not in killed.err
    go_on.set()
    for cache in (tmp_path / "home").iterdir():  # the searches must come from the run itself
        if cache.name != "runs":
            cache.rename(tmp_path / cache.name)
    again = ("resume", "a") if how == signal.SIGKILL else ("run", TOPIC, "--id", "a")
    run = cli(*again, "--json").json
    assert run["status"] == "complete" and run["usage"]["model_calls"] == 7
    assert sorted(Counter(map(json.dumps, model.calls)).values()) == [1] * 5 + [2] * 2
    assert len(arxiv.queries) == 2


def test_other_terminals_list_show_and_cancel_a_run_while_they_run_their_own(cli, model, arxiv):
    go_on = hold_second_turns(model)
    running = cli.start("run", TOPIC, "--id", "a")
    until(lambda: len(model.calls) == 5)
    others = [cli.start("show", "a", "--json"), cli.start("run", TOPIC, "--depth", "0", "--id", "b")]
    shown, other = (process.wait() for process in others)
    assert (shown.json["status"], shown.json["usage"]["model_calls"], other.code) == ("running", 3, 0)
    assert {r["id"]: r["status"] for r in cli("list", "--json").json["runs"]} == {
        "a": "running",
        "b": "complete",
    }
    assert "cancelled" in cli("cancel", "a").out
    calls = len(model.calls)
    go_on.set()
    assert running.wait().code == 1
    assert len(model.calls) == calls


def test_a_bad_key_pauses_with_exit_1_and_is_never_printed(cli, model, arxiv):
    model.script = lambda body: refusal(401, "Incorrect API key provided: sk-made-up-for-the-tests.")
    paused = cli("run", TOPIC, "--id", "a", "--verbose")
    assert paused.code == 1 and "OPENAI_API_KEY" in paused.err and "research-fn resume a" in paused.err
    assert "sk-made-up" not in paused.out + paused.err


def test_strict_gives_exit_3_for_a_partial_report_and_still_writes_it(cli, tmp_path):
    assert cli("run", TOPIC, "--strict", "-o", "report.md").code == 3
    assert "No source could be searched" in (tmp_path / "report.md").read_text()


def test_a_detached_run_goes_on_by_itself(cli, model, arxiv):
    assert cli("run", TOPIC, "--id", "a", "--detach").out == "a\n"
    until(lambda: len(model.calls) == 7)
    assert cli("resume", "a", "--json").json["status"] == "complete"


@pytest.mark.parametrize("words", [["run", ""], ["run", TOPIC, "--depth", "two"], ["show", "nothing"]])
def test_bad_input_gets_one_sentence_and_exit_2(cli, words):
    refused = cli(*words)
    assert (refused.code, refused.out, refused.err.count("\n")) == (2, "", 1)


def test_a_terminal_shows_a_tree_with_papers_and_cost(model, arxiv):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "140"}
    with subprocess.Popen([*COMMAND, "run", TOPIC], stdout=subprocess.DEVNULL, stderr=theirs, env=env):
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # how Linux reports that the other end has closed
            while chunk := os.read(ours, 65536):
                screen += chunk
    os.close(ours)
    branch = next(line for line in reversed(screen.decode().splitlines()) if "└──" in line)
    assert f"{TOPIC} evaluation" in branch and "8 papers" in branch and "$0.00" in branch
