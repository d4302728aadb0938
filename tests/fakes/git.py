"""Real git repositories, served over https on loopback by `git http-backend`."""

import os
import ssl
import subprocess
from pathlib import Path

import trustme

from tests.fakes.http import Response, StandIn

GIT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Author A" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "a@example.org" for role in ("AUTHOR", "COMMITTER")},
}


class GitHost(StandIn):
    """`env` holds the variables that make the product trust this host and clone from it."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        super().__enter__()
        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        authority.cert_pem.write_to_path(certificate := str(self.folder / "authority.pem"))

        def accept():
            connection, address = self._server.socket.accept()
            return context.wrap_socket(connection, server_side=True), address

        self._server.get_request = accept
        self.host = self.url.removeprefix("http://")
        self.url = f"https://{self.host}"
        self.env = {
            "RESEARCH_CLONE_HOSTS": self.host,
            "GIT_SSL_CAINFO": certificate,
            "SSL_CERT_FILE": certificate,
        }
        return self

    def git(self, name, *arguments):
        run = subprocess.run(
            ["git", *arguments], cwd=self.folder / name, env=GIT, capture_output=True, check=True
        )
        return run.stdout.decode().strip()

    def commit(self, name, files):
        """Commit files to `owner/name` and return the hash. A Path as content makes a link."""
        for path, content in files.items():
            file = self.folder / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                file.symlink_to(content)
            else:
                file.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git(name, "init", "--quiet")
        self.git(name, "add", "--", *files)
        self.git(name, "commit", "--quiet", "--message", "Add files")
        return self.git(name, "rev-parse", "HEAD")

    def respond(self, request):
        env = GIT | {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": "&".join(f"{name}={value}" for name, value in request.query.items()),
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        }
        output = subprocess.run(
            ["git", "http-backend"], input=request.body, env=env, capture_output=True
        ).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(body, int(headers.pop("Status", "200").split()[0]), headers)
