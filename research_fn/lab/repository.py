"""A paper's code: find its address, clone it without trusting it, and pick the files that matter."""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urljoin

import httpx

from research_fn.errors import BadInput, ResearchError
from research_fn.evidence.words import words
from research_fn.lab.process import environment, execute
from research_fn.lab.shelf import Shelf, make_readable, within_size
from research_fn.records.reproduction import Excerpt, Repository
from research_fn.settings import Settings

CLONE_SECONDS = 300
MOST_FILES = 50_000
LISTED_FILES, EXCERPTS, EXCERPT_LENGTH = 60, 6, 3000
SOURCE_SUFFIXES = {".py", ".md", ".rst", ".txt", ".toml", ".yaml", ".yml", ".cfg", ".sh"}
TELLING_WORDS = {"main", "run", "train", "eval", "evaluate", "experiment", "model", "requirements"}

_PATH = r"/(\w[\w.-]*/\w[\w.-]*)"
_SAFE_GIT = (
    "core.hooksPath=" + os.devnull,
    "core.symlinks=false",  # a link becomes a text file that holds its target
    "http.followRedirects=false",
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
)


def addresses_in(text: str, hosts: Sequence[str]) -> list[str]:
    """The repositories on allowed hosts that a text mentions, as https addresses."""
    pattern = rf"(?<![\w.@-])(?:www\.)?({'|'.join(map(re.escape, hosts))}){_PATH}"
    # A PDF breaks its lines after a slash.
    found = re.findall(pattern, text.replace("/ ", "/"), re.IGNORECASE | re.ASCII) if hosts else []
    urls = (f"https://{host.lower()}/{path.rstrip('.').removesuffix('.git')}" for host, path in found)
    return list(dict.fromkeys(urls))


@asynccontextmanager
async def cloned(url: str, commit: str | None, settings: Settings) -> AsyncIterator[tuple[Path, str]]:
    """The files of one commit, the latest by default, and its hash. They are deleted afterwards."""
    _require_allowed(url, settings)
    if commit and not re.fullmatch(r"[0-9a-f]{40,64}", commit):
        raise BadInput(f"`{commit}` is not a commit hash.")
    limit = settings.clone_megabytes
    too_large = f"{url} is larger than {limit} MB; raise RESEARCH_CLONE_MEGABYTES to clone it."
    async with Shelf(settings.home).scratch() as folder:
        await _git(folder, url, "init", "--quiet", "--template=")
        await within_size(_fetch(folder, url, commit or "HEAD", settings), folder, limit, too_large)
        # A small download can unpack to a huge tree, so it is measured before it is written.
        entries = (await _git(folder, url, "ls-tree", "-r", "-l", "FETCH_HEAD")).splitlines()
        if len(entries) > MOST_FILES:
            raise ResearchError(f"{url} has more than {MOST_FILES:,} files, too many to clone.")
        if sum(int(size) for entry in entries if (size := entry.split()[3]).isdigit()) > limit * 2**20:
            raise ResearchError(too_large)
        checkout = _git(folder, url, "checkout", "--quiet", "--detach", "FETCH_HEAD")
        await within_size(checkout, folder, 2 * limit, too_large)
        head = (await _git(folder, url, "rev-parse", "HEAD")).strip()
        await asyncio.to_thread(shutil.rmtree, folder / ".git")
        await asyncio.to_thread(make_readable, folder)
        yield folder, head


def _require_allowed(url: str, settings: Settings) -> None:
    if not any(
        re.fullmatch(f"https://{re.escape(host.lower())}{_PATH}", url) for host in settings.clone_hosts
    ):
        hosts = ", ".join(settings.clone_hosts) or "none"
        raise BadInput(
            f"{url} is not an https repository on an allowed host (RESEARCH_CLONE_HOSTS: {hosts})."
        )


async def _fetch(folder: Path, url: str, revision: str, settings: Settings) -> None:
    fetch = ("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--")
    try:
        await _git(folder, url, *fetch, url, revision)
    except ResearchError as error:
        # A renamed repository redirects. Git would follow to any host, so the new address is checked here.
        if not re.search(r"error: 30[1278]", str(error)) or not (
            moved := await asyncio.to_thread(_moved, url)
        ):
            raise
        _require_allowed(moved, settings)
        await _git(folder, moved, *fetch, moved, revision)


def _moved(url: str) -> str | None:
    with suppress(httpx.HTTPError, KeyError):
        location: str = httpx.get(f"{url}/info/refs?service=git-upload-pack").headers["location"]
        return urljoin(url, location).partition("/info/refs")[0]
    return None


async def _git(folder: Path, url: str, *arguments: str) -> str:
    # The user's own configuration could bring in credentials, filters and rewritten addresses.
    env = environment("GIT_SSL_CA") | {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ALLOW_PROTOCOL": "https",
        "GIT_TERMINAL_PROMPT": "0",
    }
    options = [part for option in _SAFE_GIT for part in ("-c", option)]
    ended = await execute(["git", *options, *arguments], seconds=CLONE_SECONDS, env=env, cwd=folder)
    if ended.code:
        private = "could not read Username" in ended.complaint
        raise ResearchError(
            f"{url} could not be cloned: {'it is private or gone.' if private else ended.complaint}"
        )
    return ended.out.decode(errors="replace")


def describe(folder: Path, url: str, commit: str, subject: str) -> Repository:
    """List a clone's files, and quote the start of those that bear most on the subject."""
    wanted = set(words(subject))
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    paths = [path for path in found if str(path).isprintable() and len(str(path)) < 200]

    def by_name(path: Path) -> float:
        readme = len(path.parts) == 1 and path.stem.lower() == "readme"
        named = len(set(words(str(path))) & (wanted | TELLING_WORDS))
        aside = any(part.startswith((".", "test", "LICEN")) for part in path.parts)
        return 100 * readme + 2 * named + 2 * (path.suffix == ".py") - len(path.parts) - 10 * aside

    paths.sort(key=lambda path: (-by_name(path), path))
    texts = {}
    for path in [path for path in paths if path.suffix in SOURCE_SUFFIXES][:200]:
        with (folder / path).open(encoding="utf-8", errors="replace") as file:
            if (text := file.read(EXCERPT_LENGTH)).strip() and "\0" not in text:
                texts[path] = text
    best = sorted(texts, key=lambda path: -by_name(path) - len(wanted & set(words(texts[path]))) / 2)
    return Repository(
        url=url,
        commit=commit,
        file_count=len(paths),
        files=[path.as_posix() for path in paths[:LISTED_FILES]],
        excerpts=[Excerpt(path=path.as_posix(), text=texts[path]) for path in best[:EXCERPTS]],
    )
