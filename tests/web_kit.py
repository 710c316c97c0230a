"""Helpers for the tests of the web pages."""

import contextlib
import http.client
import json
import queue
import re
import threading
import time
from typing import NamedTuple
from unittest import mock
from urllib.parse import urlsplit

from turkeypigs_env.cli.main import main
from turkeypigs_env.web.session import Session

_SMALLEST_TEXT = """Math.min(...[...document.body.querySelectorAll("*")]
    .filter((each) => each.checkVisibility() && each.textContent.trim())
    .map((each) => parseFloat(getComputedStyle(each).fontSize)))"""


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.evaluate(_SMALLEST_TEXT) >= 12
    assert page.locator("svg text").count() == 0  # It would shrink with its picture.


class Answer(NamedTuple):
    status: int
    text: str


class Server:
    """A client of the play page's server."""

    def __init__(self, address):
        self.address, self.parts = address, urlsplit(address)

    def request(self, method, target, body=None, **headers):
        with contextlib.closing(http.client.HTTPConnection(self.parts.netloc, timeout=60)) as line:
            line.request(method, target, body, headers)
            response = line.getresponse()
            return Answer(response.status, response.read().decode())

    def get(self, path):
        return self.request("GET", f"/{path}?{self.parts.query}")

    def view(self):
        """The view, once the opponents have moved."""
        while (view := json.loads(self.get("view").text))["busy"]:
            time.sleep(0.01)
        return view

    def post(self, command, query="", turn=None, **keywords):
        turn = self.view()["turn"] if turn is None else turn
        return self.request("POST", f"/{turn}/{command}?{self.parts.query}&{query}", **keywords)

    def legal(self):
        return [*map(int, re.findall(r'data-action="(\d+)"', self.view()["scenes"][-1]["table"]))]

    def play_out(self):
        while legal := self.legal():
            assert self.post(f"move/{legal[-1]}").status == 200


def _press_ctrl_c():
    raise KeyboardInterrupt


@contextlib.contextmanager
def playing(*arguments):
    """Run `play --web` on a thread, which is seconds quicker than in a new process."""
    opened, statuses = queue.Queue(), []
    command = ["play", "--web", *map(str, arguments)]
    thread = threading.Thread(target=lambda: statuses.append(main(command)), daemon=True)
    with (
        mock.patch("webbrowser.open", opened.put),
        mock.patch.object(Session, "run", autospec=True, side_effect=Session.run) as run,
    ):
        thread.start()
        while opened.empty() or not run.called:
            assert thread.is_alive()
            time.sleep(0.01)
    try:
        yield Server(opened.get())
    finally:
        run.call_args.args[0]._jobs.put(_press_ctrl_c)
        thread.join(60)
    assert statuses == [0]
