"""Synthetic stand-ins for Daytona, the `docker` command and a package index.

The first two hand what they are sent to bubblewrap, so the supervisor and the script really run.
They show that the requests fit together, not that Daytona or Docker confine anything.
"""

import email
import functools
import io
import json
import shlex
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from research_fn.lab.bubblewrap import confined
from tests.fakes.http import Response, StandIn


@functools.cache
def _bubblewrap_trouble():
    # Asked of bwrap itself, so that a fault in the product fails the tests and does not skip them.
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    command = "bwrap --unshare-all --unshare-user --disable-userns --ro-bind / / --proc /proc true"
    probe = subprocess.run(command.split(), capture_output=True, text=True)
    return f"bubblewrap does not work here: {probe.stderr.strip()}" if probe.returncode else None


def require_bubblewrap():
    if trouble := _bubblewrap_trouble():
        pytest.skip(trouble)


def processes_with(text):
    """The ids of this machine's processes whose command line holds the text."""
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file.parent.name] if text.encode() in file.read_bytes() else []
        except OSError:
            continue
    return found


class Daytona(StandIn):
    """Paths and fields follow daytona-api-client and daytona-toolbox-api-client 0.242."""

    KEY = "dtn_synthetic_key"

    def __init__(self, folder):
        super().__init__()
        self.folder, self.sandboxes, self.created = folder, {}, []
        self.once_built = {"state": "started"}

    def respond(self, request):
        if request.headers.get("authorization") != f"Bearer {self.KEY}":
            return Response({"statusCode": 401, "message": "Invalid credentials"}, 401)
        match request.method, *request.path.strip("/").split("/"):
            case "GET", "sandbox":
                return Response({"items": list(self.sandboxes.values())})
            case "POST", "sandbox":
                self.created.append(asked := request.json)
                self.sandboxes[asked["name"]] = {
                    "id": "id-1",
                    "state": "pending_build",
                    "networkBlockAll": asked.get("networkBlockAll", False),
                    "toolboxProxyUrl": f"{self.url}/toolbox",
                }
                return Response(self.sandboxes[asked["name"]])
            case "GET", "sandbox", name:
                return Response(self.sandboxes[name] | self.once_built)
            case "DELETE", "sandbox", name if name in self.sandboxes:
                return Response(self.sandboxes.pop(name))
            case "POST", "toolbox", "id-1", "files", "upload-v2":
                head = f"content-type: {request.headers['content-type']}\r\n\r\n".encode()
                (part,) = email.message_from_bytes(head + request.body).get_payload()
                self.files = {request.query["path"]: part.get_payload(decode=True)}
                return Response({})
            case "POST", "toolbox", "id-1", "process", "execute":
                return self.execute(request.json["command"])
        return Response({"statusCode": 404, "message": "Not found"}, 404)

    def execute(self, command):
        unpack, start = (part.split() for part in shlex.split(command)[2].split("&&"))
        with tarfile.open(fileobj=io.BytesIO(self.files[unpack[2]])) as archive:
            archive.extractall(self.folder, filter="data")
        inputs = {f"/{path.name}": path for path in self.folder.iterdir()}
        orders = (self.folder / start[-1].lstrip("/")).read_bytes()
        run = subprocess.run(confined(start[1:-2], inputs, 2**24), input=orders, capture_output=True)
        return Response({"exitCode": run.returncode, "result": (run.stdout + run.stderr).decode()})


class DockerCommand:
    """An executable named `docker` in a folder to put on PATH. `answers` overrides a subcommand."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        command = confined(["ARGUMENTS"], {}, 2**24)
        (folder / "docker").write_text(_DOCKER.format(python=sys.executable, command=command))
        (folder / "docker").chmod(0o755)
        self.answer()

    def answer(self, **answers):
        """Each is (exit code, output)."""
        (self.folder / "answers.json").write_text(json.dumps({"info": (0, "true true")} | answers))

    @property
    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls.jsonl").read_text().splitlines()]


_DOCKER = """#!{python} -IS
import json, os, sys
here, arguments = os.path.dirname(__file__), sys.argv[1:]
with open(here + "/calls.jsonl", "a") as calls:
    print(json.dumps(arguments), file=calls)
if answer := json.load(open(here + "/answers.json")).get(arguments[0]):
    print(answer[1], file=sys.stderr if answer[0] else sys.stdout)
    sys.exit(answer[0])
if arguments[0] == "run" and "pip" not in arguments:
    command = {command!r}
    os.execv(command[0], command[:-1] + arguments[-3:])
"""


class PackageIndex(StandIn):
    """Offers `tiny-wheel` as a wheel, and `only-source` as a source archive."""

    METADATA = "Metadata-Version: 2.1\nName: tiny-wheel\nVersion: 1.0\n"

    def respond(self, request):
        files = {"tiny-wheel": "tiny_wheel-1.0-py3-none-any.whl", "only-source": "only_source-1.0.tar.gz"}
        if file := files.get(request.path.strip("/")):
            metadata = 'data-core-metadata="true"' if file.endswith(".whl") else ""
            link = f'<a href="/files/{file}" {metadata}>{file}</a>'
            return Response(link, headers={"content-type": "text/html"})
        if request.path.endswith(".whl.metadata"):
            return Response(self.METADATA)
        if not request.path.endswith(".whl"):
            return Response(status=404)
        with zipfile.ZipFile(data := io.BytesIO(), "w") as wheel:
            wheel.writestr("tiny_wheel.py", "ANSWER = 7\n")
            about = "tiny_wheel-1.0.dist-info"
            wheel.writestr(f"{about}/METADATA", self.METADATA)
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(
                f"{about}/RECORD", "".join(f"{n},,\n" for n in [*wheel.namelist(), f"{about}/RECORD"])
            )
        return Response(data.getvalue())
