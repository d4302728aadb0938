"""tools/deploy against a stand-in for gcloud, which remembers what was created."""

import runpy
import subprocess

import pytest

from tests.fakes.processes import CHECKOUT

KEY = "sk-made-up-for-the-tests"


class FakeGcloud:
    def __init__(self):
        self.commands, self.existing, self.secrets, self.failing = [], set(), {}, None

    def __call__(self, command, input=None, **how):
        self.commands.append(line := " ".join(command[1:]))
        words = [word for word in command[1:] if not word.startswith("--")]
        code, out = (
            (1, "") if self.failing and line.startswith(self.failing) else self.answer(words, line, input)
        )
        return subprocess.CompletedProcess(command, code, out, "NOT_FOUND" * code)

    def answer(self, words, line, given):
        match words:
            case ["projects", "describe", _]:
                return 0, "123\n"
            case ["iam", kind, "list"]:
                return 0, "found" * any(f"={name}@" in line for of, name in self.existing if of == kind)
            case [*_, kind, "describe", name]:
                return int((kind, name) not in self.existing), ""
            case [*_, kind, "create", name]:
                assert (kind, name) not in self.existing
                self.existing.add((kind, name))
            case ["secrets", "versions", "add", name]:
                self.secrets.setdefault(name, []).append(given)
            case ["secrets", "versions", "access", _]:
                versions = self.secrets.get(line.split("--secret=")[1].split()[0])
                return (0, versions[-1]) if versions else (1, "")
        return 0, ""


@pytest.fixture
def gcloud(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(subprocess, "run", fake := FakeGcloud())
    return fake


@pytest.fixture
def deploy(monkeypatch):
    def deploy(*flags):
        monkeypatch.setattr("sys.argv", ["deploy", "--project", "example", *flags])
        runpy.run_path(str(CHECKOUT / "tools/deploy"), run_name="__main__")

    return deploy


def test_a_dry_run_calls_nothing_and_shows_two_closed_services_that_may_call_each_other(
    gcloud, deploy, capsys
):
    deploy("--dry-run")
    lines = capsys.readouterr().out.splitlines()
    assert gcloud.commands == [] and KEY not in str(lines)
    assert ["--no-allow-unauthenticated" in line for line in lines if " run deploy " in line] == [True, True]
    invokers = [line.split()[4:6] for line in lines if "run.invoker" in line]
    assert [(service, member.split(":")[1].split("@")[0]) for service, member in invokers] == [
        ("research-fn", "research-fn-server"),
        ("research-fn-server", "research-fn-function"),
    ]


def test_a_second_run_finishes_a_failed_one_and_a_third_changes_no_secret(gcloud, deploy):
    gcloud.failing = "run deploy"
    with pytest.raises(SystemExit, match="run this again"):
        deploy()
    gcloud.failing = None
    deploy()
    deploy()
    assert gcloud.secrets["research-fn-OPENAI_API_KEY"] == [KEY]
    (url,) = gcloud.secrets["research-fn-database"]
    commands = "\n".join(gcloud.commands)
    assert commands.count("set-password") == 1
    assert KEY not in commands and url.split(":")[2].split("@")[0] not in commands
    assert "RESONATE_URL=https://research-fn-server-123.us-central1.run.app" in commands


def test_a_secret_is_refused_as_a_plain_setting(gcloud, deploy, capsys):
    with pytest.raises(SystemExit):
        deploy("--set", f"OPENAI_API_KEY={KEY}")
    assert "Secret Manager" in capsys.readouterr().err and gcloud.commands == []
