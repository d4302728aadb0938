"""Who may use a server that has a token: its bearer, and a browser that has signed in with it."""

import hmac
import time

from pydantic import SecretStr
from starlette.requests import Request
from starlette.responses import Response

SESSION_SECONDS = 30 * 24 * 3600


class Lock:
    """A session is its expiry, signed with the token. So it outlives a restart, and a new token ends it."""

    def __init__(self, token: SecretStr | None) -> None:
        self._token = token.get_secret_value().strip().encode(errors="replace") if token else b""
        self.is_set = token is not None

    def admits(self, request: Request) -> bool:
        if not self.is_set:
            return True
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.fits(token.encode("latin-1"))
        session = request.cookies.get(_cookie(request), "")
        expiry = session.partition(".")[0]
        genuine = hmac.compare_digest(session.encode(), self._session(expiry).encode())
        return genuine and bool(self._token) and int(expiry) > time.time()

    def fits(self, token: bytes) -> bool:
        return bool(self._token) and hmac.compare_digest(token.strip(), self._token)

    def sign_in(self, request: Request, response: Response) -> None:
        session = self._session(str(int(time.time()) + SESSION_SECONDS))
        secure = request.headers.get("origin", str(request.url)).startswith("https:")
        response.set_cookie(_cookie(request), session, SESSION_SECONDS, httponly=True, secure=secure)

    def sign_out(self, request: Request, response: Response) -> None:
        response.delete_cookie(_cookie(request))

    def _session(self, expiry: str) -> str:
        return f"{expiry}.{hmac.digest(self._token, f'session {expiry}'.encode(), 'sha256').hex()}"


def _cookie(request: Request) -> str:
    """A host's ports share their cookies, and two servers must not sign each other's users out."""
    return f"research-fn-{(request.scope.get('server') or ('', 0))[1]}"
