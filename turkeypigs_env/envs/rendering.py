"""The three render modes. Graphics libraries are imported only on drawing."""

import os
import sys
from typing import Any

import numpy as np

from turkeypigs_env.display.texts import get_text
from turkeypigs_env.games.game import Game
from turkeypigs_env.support import checks, extras
from turkeypigs_env.support.compiled import Array, Record

RENDER_MODES = ["human", "ansi", "rgb_array"]
RENDER_FPS = 2


def check_render_mode(mode: Any) -> str | None:
    checked: str | None = checks.one_of(mode, "render_mode", [None, *RENDER_MODES])
    return checked


def draw(game: Game, g: Record) -> Array:
    extras.require("render", "drawing a picture", "PIL")
    from turkeypigs_env.display.pictures import draw_picture

    return np.array(draw_picture(game, g))


def _has_display() -> bool:
    wanted = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in wanted)


class Renderer:
    def __init__(self, game: Game, mode: str | None) -> None:
        self._game, self.mode = game, check_render_mode(mode)
        self._window: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self._game, self.mode)

    def render(self, g: Record) -> Any:
        if self.mode == "rgb_array":
            return draw(self._game, g)
        if self.mode == "ansi":
            return get_text(self._game).table(g)
        if self.mode == "human" and not (_has_display() and self._show(draw(self._game, g))):
            print(get_text(self._game).table(g), end="\n\n")
        return None

    def _show(self, picture: Array) -> bool:
        """Return False if no window can be had."""
        extras.require("render", "a window", "pygame")
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import pygame

        try:
            if self._window is None:
                self._window = pygame.Window(self._game.title, picture.shape[1::-1])
                self._clock = pygame.time.Clock()
            pygame.event.pump()
            surface = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
            self._window.get_surface().blit(surface, (0, 0))
        except pygame.error:
            return False
        self._window.flip()
        self._clock.tick(RENDER_FPS)
        return True

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None
