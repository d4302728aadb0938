import random

import pytest

from research_fn.errors import BadInput, ResearchError
from research_fn.lab import Lab
from research_fn.lab.repository import cloned
from research_fn.settings import Settings
from tests.fakes.http import Response, StandIn


def test_addresses_are_found_in_prose_on_allowed_hosts_only():
    text = """Code: https://github.com/a/b. See (www.GitHub.com/ c/d.git), http://gitlab.com/e/f/tree/main,
        https://notgithub.com/g/h, https://github.com.example.org/i/j and again github.com/a/b"""
    assert Lab(Settings()).repositories_in(text) == [
        "https://github.com/a/b",
        "https://github.com/c/d",
        "https://gitlab.com/e/f",
    ]


async def test_the_files_that_matter_come_first_and_the_clone_is_deleted(git_host, tmp_path):
    filler = {f"tools/aside{number}.py": "pass\n" for number in range(10)}
    files = {"README.md": "Hello", "zoo/centroid.py": "def nearest(): ...", "weights.bin": b"\0\1"}
    commit = git_host.commit("a/code", filler | files)
    repository = await Lab(Settings()).inspect(f"{git_host.url}/a/code", "nearest centroid accuracy")
    assert (repository.commit, repository.file_count) == (commit, 13)
    assert [excerpt.path for excerpt in repository.excerpts][:2] == ["README.md", "zoo/centroid.py"]
    assert list((tmp_path / "home" / "lab" / "scratch").iterdir()) == []


async def test_history_is_not_downloaded(git_host):
    git_host.commit("a/code", {"data": random.Random(0).randbytes(2 * 2**20)})
    commit = git_host.commit("a/code", {"data": "small now"})
    assert (await Lab(Settings(clone_megabytes=1)).inspect(f"{git_host.url}/a/code", "")).commit == commit


@pytest.mark.parametrize(
    "url",
    [
        "http://HOST/a/code",
        "ssh://HOST/a/code",
        "file://FOLDER/a/code",
        "FOLDER/a/code",
        "https://127.0.0.1:9/a/code",
        "https://HOST@127.0.0.1:9/a/code",
        "https://user:password@HOST/a/code",
        "https://HOST/../code",
        "--version",
    ],
)
async def test_only_https_on_an_allowed_host_is_cloned(git_host, url):
    url = url.replace("HOST", git_host.host).replace("FOLDER", str(git_host.folder))
    with pytest.raises(BadInput, match="RESEARCH_CLONE_HOSTS"):
        await Lab(Settings()).inspect(url, "")
    assert git_host.requests == []


async def test_links_submodules_hooks_and_filters_do_nothing(git_host, tmp_path, monkeypatch):
    (secret := tmp_path / "secret.txt").write_text("private")
    (hook := tmp_path / "post-checkout").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    hook.chmod(0o755)
    (tmp_path / ".gitconfig").write_text(f'[core]\nhooksPath = {tmp_path}\n[filter "f"]\nsmudge = {hook}\n')
    monkeypatch.setenv("HOME", str(tmp_path))
    inner = git_host.commit("a/inner", {"inner.py": "pass"})
    git_host.commit("a/code", {"README.md": secret, ".gitattributes": "* filter=f"})
    git_host.git("a/code", "update-index", "--add", "--cacheinfo", f"160000,{inner},sub")
    git_host.commit("a/code", {".gitmodules": f'[submodule "s"]\npath = sub\nurl = {git_host.url}/a/inner\n'})
    async with cloned(f"{git_host.url}/a/code", None, Settings()) as (folder, _):
        assert (folder / "README.md").read_text() == str(secret)
        assert list((folder / "sub").iterdir()) == []
        assert not (folder / ".git").exists()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "content", [random.Random(0).randbytes(2**21), bytes(2**21)], ids=["dense", "packed"]
)
async def test_a_repository_over_the_size_limit_is_refused(git_host, tmp_path, content):
    git_host.commit("a/code", {"data": content})
    with pytest.raises(ResearchError, match="larger than 1 MB"):
        await Lab(Settings(clone_megabytes=1)).inspect(f"{git_host.url}/a/code", "")
    assert list((tmp_path / "home" / "lab" / "scratch").iterdir()) == []


async def test_a_redirect_is_followed_only_to_an_allowed_host(git_host):
    commit = git_host.commit("a/new", {"README.md": "Hello"})
    with StandIn() as elsewhere:
        moves = {"old": f"{git_host.url}/a/new", "away": f"{elsewhere.url}/a/new"}

        def redirect(request):
            if target := moves.get(request.path.split("/")[2]):
                return Response(
                    status=301, headers={"location": f"{target}/info/refs?service=git-upload-pack"}
                )
            return None

        git_host.intercept = redirect
        assert (await Lab(Settings()).inspect(f"{git_host.url}/a/old", "")).commit == commit
        with pytest.raises(BadInput, match="allowed host"):
            await Lab(Settings()).inspect(f"{git_host.url}/a/away", "")
    assert elsewhere.requests == []


async def test_a_private_repository_is_named_and_no_password_is_asked_for(git_host):
    git_host.intercept = lambda request: Response(status=401, headers={"www-authenticate": "Basic"})
    with pytest.raises(ResearchError, match="private or gone"):
        await Lab(Settings()).inspect(f"{git_host.url}/a/code", "")
