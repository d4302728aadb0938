"""A script's dependencies. Only wheels are taken, since installing one runs none of its code."""

import importlib.util
import re
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from research_fn.errors import ResearchError
from research_fn.lab.process import environment, execute
from research_fn.lab.sandbox import BadPackages, NoSandbox
from research_fn.lab.shelf import Shelf, within_size
from research_fn.settings import Settings

MOST_PACKAGES = 12
INSTALL_SECONDS = 900

# No dots: an installer takes `name.whl` for a file, and an index reads `a.b` and `a-b` alike.
_PLAIN_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_-]{0,78}[A-Za-z0-9])?")


def plain_names(packages: list[str]) -> list[str]:
    """The names to install. A version, URL, path or option is refused."""
    for name in packages:
        if not _PLAIN_NAME.fullmatch(name):
            raise BadPackages(f"{name[:80]!r} is not a plain package name, such as numpy or scikit-learn.")
    names = sorted(
        {name.lower().replace("_", "-") for name in packages if name not in sys.stdlib_module_names}
    )
    if len(names) > MOST_PACKAGES:
        raise BadPackages(f"The script asks for {len(names)} packages; the limit is {MOST_PACKAGES}.")
    return names


def install_arguments(names: list[str], target: str | Path, settings: Settings) -> list[str]:
    index = ["--index-url", settings.packages_url] if settings.packages_url else []
    return ["install", "--quiet", "--only-binary", ":all:", "--target", str(target), *index, *names]


async def installed(
    names: list[str],
    platform: str,
    command: Callable[[Path], list[str]],
    env: Mapping[str, str],
    settings: Settings,
) -> Path:
    """A cached folder that holds the packages. `command` installs them into the folder it is given."""

    async def install(folder: Path) -> None:
        limit = settings.packages_megabytes
        too_large = f"they take more than {limit} MB (RESEARCH_PACKAGES_MEGABYTES)."
        failed = f"{', '.join(names)} could not be installed from wheels"
        work = execute(command(folder), seconds=INSTALL_SECONDS, env=env, cwd=folder)
        try:
            ended = await within_size(work, folder, limit, too_large)
        except ResearchError as error:
            raise BadPackages(f"{failed}: {error}") from None
        if ended.code:
            # An index's address may carry a password.
            raise BadPackages(f"{failed}: {re.sub(r'://[^/ ]*@', '://', ended.complaint)}")

    return await Shelf(settings.home).cached(f"packages {platform} {settings.packages_url} {names}", install)


async def installed_for_this_python(names: list[str], settings: Settings) -> Path:
    def command(folder: Path) -> list[str]:
        arguments = install_arguments(names, folder, settings)
        if importlib.util.find_spec("pip"):
            return [sys.executable, "-P", "-m", "pip", *arguments, "--no-compile", "--no-input"]
        if uv := shutil.which("uv"):
            # Copies, because files linked to uv's cache would share their permissions with it.
            return [uv, "pip", *arguments, "--python", sys.executable, "--link-mode", "copy"]
        raise NoSandbox("Installing a script's packages needs pip or uv; run `python -m ensurepip`.")

    env = environment("PIP_", "UV_", "XDG_", "HOME")
    return await installed(names, sys.version, command, env, settings)
