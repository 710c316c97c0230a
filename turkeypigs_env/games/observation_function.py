"""A user's function of flat observations: calling it, checking its output, and saving it."""

import contextlib
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from turkeypigs_env.jit import Array
from turkeypigs_env.support import checks, user_code

ModeOrFunction: TypeAlias = str | Callable[[Array], ArrayLike]  # What `observation=` takes.
FUNCTION_FORMAT = 0
_TOLERANCE = 1e-4  # Sums of floats differ a little between CPUs, and between batch sizes.


class ObservationFunction:
    """The function, with its outputs for some sample observations, by which it is recognised.

    A pickle holds the function's code, not its name, so that editing or moving its module changes
    no saved model. That code is loaded only when it is first needed.
    """

    def __init__(
        self, function: Callable[[Array], Any], env_name: str, samples: Sequence[Array]
    ) -> None:
        """`samples` has a batch for the environment's player count, then one for each other."""
        self.name, self.env_name = user_code.name_of(function), env_name
        self._function: Callable[[Array], Any] | None = function
        self._packed: bytes | None = None
        self._python = sys.implementation.cache_tag  # Another version cannot run the packed code.
        self._samples = samples[0]
        self.outputs = self._apply(function, self._samples.copy(), None)
        self.shape = self.outputs.shape[1:]
        if not self._is_close(self(self._samples[-1:].copy()), self.outputs[-1:]):
            raise ValueError(
                f"the observation function {self.name} gave two results for one observation. A "
                "result must depend on that observation alone, not on its batch, on earlier calls "
                "or on chance"
            )
        for more in samples[1:]:
            with contextlib.suppress(ValueError):  # The function may be meant for one count only.
                self.outputs = np.concatenate([self.outputs, self(more.copy())])
                self._samples = np.concatenate([self._samples, more])

    def __call__(self, flat: Array) -> Array:
        """Return a new float32 array. The function is free to write into `flat`."""
        if not len(flat):
            return np.empty((0, *self.shape), np.float32)
        return self._apply(self._function or self._unpack(), flat, self.shape)

    def _apply(
        self, function: Callable[[Array], Any], flat: Array, shape: tuple[int, ...] | None
    ) -> Array:
        who = f"the observation function {self.name}, given a batch of shape {flat.shape},"
        try:
            answer = function(flat)
        except user_code.FAILURES as error:
            raise ValueError(f"{who} raised {user_code.describe(error)}") from error
        try:
            rows = np.asarray(answer).astype(np.float32, "C", casting="same_kind")
        except (TypeError, ValueError, RuntimeError):
            raise ValueError(
                f"{who} must return a NumPy array of real numbers, not the type "
                f"{type(answer).__name__}: {checks.shown(answer)}"
            ) from None
        if rows.ndim < 2 or not rows.size or rows.shape != (len(flat), *(shape or rows.shape[1:])):
            raise ValueError(
                f"{who} returned the shape {rows.shape}. It needs the batch's axis and at least "
                f"one more, and those must always have the same shape{f' {shape}' if shape else ''}"
            )
        if not np.isfinite(rows).all():
            place = np.argwhere(~np.isfinite(rows))[0].tolist()
            raise ValueError(f"{who} returned a NaN or an infinity, at the index {place}")
        return rows

    @staticmethod
    def _is_close(first: Array, second: Array) -> bool:
        return first.shape == second.shape and np.allclose(first, second, _TOLERANCE, _TOLERANCE)

    def check_unchanged(self) -> None:
        """Raise unless the function can be loaded, and still gives its recorded outputs."""
        self._check(self._function or self._unpack())

    def _check(self, function: Callable[[Array], Any]) -> None:
        if not self._is_close(self._apply(function, self._samples.copy(), None), self.outputs):
            raise ValueError(
                f"the observation function {self.name} no longer gives what it gave at first. A "
                "variable, a helper or a file that it uses has changed, so undo that change"
            )

    def can_replace(self, other: "ObservationFunction") -> bool:
        """Whether this function can be loaded, and gives the other's recorded outputs."""
        with contextlib.suppress(ValueError):
            self.check_unchanged()
            other._check(self)
            return self.env_name == other.env_name
        return False

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        if self._packed is None:
            self._packed = b""  # Set first, as the function may itself refer to this object.
            try:
                self._packed = user_code.pack(self._function)
            except ValueError as error:  # To raise would lose a model that is being saved.
                warnings.warn(
                    f"The observation function {self.name} is left out of this copy, as it cannot "
                    f"be pickled ({error.__cause__}).",
                    stacklevel=1,
                )
        return vars(self) | {"_function": None, "format": FUNCTION_FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        checks.format_version(state.pop("format"), "the observation function", FUNCTION_FORMAT)
        vars(self).update(state)

    def _unpack(self) -> Callable[[Array], Any]:
        who = f"the observation function {self.name}"
        if not self._packed:
            raise ValueError(f"{who} was not saved, as it cannot be pickled")
        if self._python != sys.implementation.cache_tag:
            raise ValueError(f"{who} was saved by another version of Python, {self._python}")
        try:
            function: Callable[[Array], Any] = user_code.unpack(self._packed, with_modules=False)
        except user_code.FAILURES as error:
            raise ValueError(f"{who} cannot be loaded: {user_code.describe(error)}") from error
        self._check(function)
        self._function = function
        return function
