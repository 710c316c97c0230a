"""The play page's server. Any web page could send it requests, so it checks who is asking."""

import contextlib
import errno
import secrets
import socket
import threading
from collections.abc import Callable, Iterator

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from turkeypigs_env.display.by_game import TEACHING
from turkeypigs_env.display.pages import template
from turkeypigs_env.reviews.page import replay_page
from turkeypigs_env.support import checks, writing
from turkeypigs_env.web.session import NotNowError, Session

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 32_768  # For the body, and again for the address with the headers.
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def listen(port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        listener = socket.create_server((HOST, checks.integer(port, "--port", 0, 65_535)))
    except OSError as error:
        reason = (
            "is in use" if error.errno == errno.EADDRINUSE else f"is refused ({error.strerror})"
        )
        raise OSError(
            f"port {port} {reason}; give another --port, or none for a free one"
        ) from None
    # Nagle's algorithm would hold a response's body back for up to 40 ms after its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _refusal(request: Request, port: int, token: str) -> Response | None:
    # Browsers leave port 80 out of the Host header.
    hosts = [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]
    head = [
        request.scope["raw_path"],
        request.scope["query_string"],
        *map(b"".join, request.headers.raw),
    ]
    if sum(map(len, head)) > MAX_REQUEST_BYTES:
        return PlainTextResponse(f"A request has at most {MAX_REQUEST_BYTES:,} bytes.", 431)
    if (host := request.headers.get("host")) not in hosts:
        return PlainTextResponse(f"This server answers only as {hosts[0]}.", 403)
    if request.headers.get("origin") not in (None, f"http://{host}"):
        return PlainTextResponse("This server answers only its own page.", 403)
    if not secrets.compare_digest(request.query_params.get("token", "").encode(), token.encode()):
        return PlainTextResponse(
            "Open the whole address that the terminal shows, with its token.", 403
        )
    return None


def _app(session: Session, port: int, token: str) -> Starlette:
    setup = session.game.replay.setup

    async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
        if (response := _refusal(request, port, token)) is None:
            # Reading the body checks its size. Otherwise Starlette would send its 413 only after
            # the request had been carried out.
            await request.body()
            response = await call_next(request)
        response.headers.update(_HEADERS)
        return response

    def page(_request: Request) -> Response:
        markup = template("web/play.html").render(
            setup=setup,
            macros=session.macros,
            rules=TEACHING[setup.game].rules_in_brief(session.game.g),
            seat=session.game.seat,
            choices=session.choices,
            nonce=secrets.token_urlsafe(),
        )
        return HTMLResponse(markup)

    def view(request: Request) -> Response:
        now = session.view
        is_known = request.query_params.get("known") == str(now["revision"])
        return Response(status_code=204) if is_known else JSONResponse(now)

    def command(path: str, run: Callable[..., None]) -> Route:
        def endpoint(request: Request) -> Response:
            run(**request.path_params)
            return view(request)

        return Route(path, endpoint, methods=["POST"])

    def new_game(request: Request) -> Response:
        session.new_game(request.path_params["turn"], request.query_params.getlist("against"))
        return view(request)

    def replay(_request: Request) -> Response:
        download = {"Content-Disposition": f'attachment; filename="{setup.game.name}.json"'}
        data = writing.json_bytes(session.finished_replay().to_data())
        return Response(data, headers=download, media_type="application/json")

    def review(_request: Request) -> Response:
        # Its tab may be reloaded when the next game has begun.
        return HTMLResponse(replay_page(session.last_finished or session.finished_replay()))

    def refuse(_request: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), 409 if isinstance(error, NotNowError) else 400)

    return Starlette(
        routes=[
            Route("/", page),
            Route("/view", view),
            Route("/replay", replay),
            Route("/review", review),
            command("/{turn:int}/move/{action:int}", session.move),
            command("/{turn:int}/hint", session.hint),
            command("/{turn:int}/retry/{number:int}", session.retry),
            command("/{turn:int}/back", session.back),
            command("/{turn:int}/reopen", session.reopen),
            Route("/{turn:int}/new", new_game, methods=["POST"]),
        ],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)],
        exception_handlers={NotNowError: refuse, ValueError: refuse},
        max_body_size=MAX_REQUEST_BYTES,
    )


@contextlib.contextmanager
def serving(session: Session, listener: socket.socket) -> Iterator[str]:
    """Serve the page from another thread, and yield its address."""
    port, token = listener.getsockname()[1], secrets.token_urlsafe(16)
    config = uvicorn.Config(
        _app(session, port, token),
        http="h11",  # Unlike httptools, it limits the size of a request's head.
        h11_max_incomplete_event_size=2 * MAX_REQUEST_BYTES,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # It would hold the token.
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield f"http://{HOST}:{port}/?token={token}"
    finally:
        server.should_exit = True
        thread.join()
