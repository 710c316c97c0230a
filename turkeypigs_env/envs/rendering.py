"""The three render modes. Graphics libraries are imported only when a picture is drawn."""

import os
import sys
import warnings
from typing import Any

import numpy as np

from turkeypigs_env.display.by_game import get_text
from turkeypigs_env.games.game import Game
from turkeypigs_env.jit import Array, Record
from turkeypigs_env.support import checks

RENDER_MODES = ["human", "ansi", "rgb_array"]
RENDER_FPS = 2
METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}
_UNSEEN = ("offscreen", "dummy", "evdev")


def check_render_mode(mode: Any) -> str | None:
    checked: str | None = checks.one_of(mode, "render_mode", [None, *RENDER_MODES])
    return checked


def draw(game: Game, g: Record) -> Array:
    checks.require_extra("render", "drawing a picture", "PIL")
    from turkeypigs_env.display.pixels import draw_picture

    return np.array(draw_picture(game, g))


def _has_display() -> bool:
    wanted = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in wanted)


class Renderer:
    def __init__(self, game: Game, mode: str | None) -> None:
        self._game, self.mode = game, check_render_mode(mode)
        self._can_show = True
        self._clock: Any = None  # Set while the window is open.

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self._game, self.mode)

    def render(self, g: Record) -> Any:
        if self.mode == "rgb_array":
            return draw(self._game, g)
        if self.mode == "ansi":
            return get_text(self._game).table(g)
        if self.mode is None:
            modes = ", ".join(map(repr, RENDER_MODES))
            warnings.warn(f"render() shows nothing without a render_mode: {modes}", stacklevel=4)
            return None
        self._can_show = self._can_show and _has_display() and self._show(draw(self._game, g))
        if not self._can_show:
            print(get_text(self._game).table(g), end="\n\n")
        return None

    def _show(self, picture: Array) -> bool:
        """Show the picture, or return False if no window opens. Works with pygame and pygame-ce."""
        checks.require_extra("render", "a window", "pygame")
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import pygame

        try:
            pygame.display.init()
            # If SDL cannot open the display, it silently falls back to an invisible driver.
            if pygame.display.get_driver() in _UNSEEN and not os.environ.get("SDL_VIDEODRIVER"):
                return False
            window = pygame.display.get_surface() or pygame.display.set_mode(picture.shape[1::-1])
            pygame.display.set_caption(self._game.title)
            pygame.event.pump()
            window.blit(pygame.surfarray.make_surface(picture.swapaxes(0, 1)), (0, 0))
            pygame.display.flip()
        except pygame.error:
            return False
        self._clock = self._clock or pygame.time.Clock()
        self._clock.tick(RENDER_FPS)
        return True

    def close(self) -> None:
        if self._clock is not None:
            sys.modules["pygame"].display.quit()
            self._clock = None
