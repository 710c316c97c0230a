"""Pickles that say their format, so that those of earlier releases can be migrated."""

from typing import Any

from turkeypigs_env.support import checks

PICKLE_FORMAT = 1
_KEY = "_pickle_format"


class Versioned:
    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), _KEY: PICKLE_FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if checks.format_version(state.pop(_KEY, 0), "the pickle", PICKLE_FORMAT) == 0:
            self._migrate_format_0(state)
        vars(self).update(state)

    @staticmethod
    def _migrate_format_0(state: dict[str, Any]) -> None:
        raise NotImplementedError
