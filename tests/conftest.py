import os
import shutil

import pytest
from hypothesis import settings
from testkit import GAMES

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=12)
settings.load_profile("seeded")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # The test workers already fill the cores.


@pytest.fixture(params=GAMES)
def game(request):
    return request.param


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if chromium is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
