"""The cookie that holds a session's token. Scripts cannot read it.

A browser sends a cookie to every port of its host, so the cookie must not be the key.
"""

from fastapi import Request, Response

from longarm.keys.model import Session

_COOKIE = "longarm_session"
_PATH = "/dashboard"


def current(request: Request) -> Session | None:
    token = request.cookies.get(_COOKIE)
    return Session(token) if token else None


def remember(request: Request, response: Response, session: Session) -> None:
    # Behind a proxy that ends TLS, only the `Origin` header shows that TLS is in use.
    secure = request.headers.get("origin", request.url.scheme).startswith("https")
    response.set_cookie(
        _COOKIE, session.token, path=_PATH, secure=secure, httponly=True, samesite="lax"
    )


def forget(response: Response) -> None:
    response.delete_cookie(_COOKIE, path=_PATH)
