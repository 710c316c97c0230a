"""A run's output folder. It is checked and locked first, and only the run's own files change."""

import contextlib
import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import filelock

from turkeypigs_env.support import checks, files, writing

MANIFEST_FORMAT = 0


def short_hash(path: Path) -> str:
    return files.hash_file(path)[:16]


class OutputFolder:
    """A context manager that checks and locks a folder. A manifest holds each written file's hash.

    Names are relative, with forward slashes. Each kind of run has its own manifest and lock.
    """

    KIND: str
    LISTED: str  # A regular expression for the names that the manifest may list.
    UNLISTED = "(?!)"  # A regular expression for names so distinctive that they need no listing.
    SUBFOLDERS: tuple[str, ...] = ()

    def __init__(self, path: files.PathLike, resume: bool, overwrite: bool) -> None:
        if checks.boolean(resume, "resume") and checks.boolean(overwrite, "overwrite"):
            raise ValueError("give resume or overwrite, not both")
        self.path, self.resume, self.overwrite = Path(path).expanduser(), resume, overwrite
        self.notes: dict[str, Any] = {}  # Saved in the manifest, for resuming the run.
        self._hashes: dict[str, list[str]] = {}
        self._manifest = self.path / f".turkeypigs-{self.KIND}.manifest"
        self._lock_file = self._manifest.with_suffix(".lock")

    def check(self) -> None:
        """Raise unless the run may go ahead. This changes nothing."""
        raise NotImplementedError

    def files_without_manifest(self) -> Iterable[str]:
        """Recognise, by their contents, the files of a run that left no manifest."""
        raise NotImplementedError

    def __enter__(self) -> Self:
        if not self._lock_file.exists():  # Check first, so that a refusal leaves no lock file.
            self.inspect()
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._lock())
            self.inspect()
            self.remove(self._drafts())
            self._unlock = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._unlock.close()

    def _lock(self) -> contextlib.AbstractContextManager[Any]:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            return filelock.FileLock(self._lock_file).acquire(timeout=0)
        except filelock.Timeout:
            raise FileExistsError(f"another process is writing a run to {self.path}") from None
        except OSError as error:
            reason = f"cannot write to the folder {self.path}: {error.strerror}"
            raise OSError(error.errno, reason) from None

    def check_unlocked(self) -> None:
        if self._lock_file.exists():
            with self._lock():
                pass

    def inspect(self) -> None:
        self.read_manifest()
        self.check()

    def read_manifest(self) -> None:
        try:
            manifest = files.parse_json(files.read_text(self._manifest, 20 * files.MAX_TEXT_BYTES))
            listed = checks.typed(checks.typed(manifest, "it", dict).get("files"), "files", dict)
            hashes = {name: checks.typed(each, name, list) for name, each in listed.items()}
            self.notes = checks.typed(manifest.get("notes"), "notes", dict)
        except (ValueError, RecursionError):
            found = (name for name in self.files_without_manifest() if (self.path / name).is_file())
            hashes, self.notes = {name: [short_hash(self.path / name)] for name in found}, {}
        else:
            checks.format_version(manifest.get("format"), str(self._manifest), MANIFEST_FORMAT)
        self._hashes = {name: each for name, each in hashes.items() if self._is_listed(name)}

    def _is_listed(self, name: str) -> bool:
        return bool(re.fullmatch(self.LISTED, name)) and (self.path / name).is_file()

    def find(self, pattern: str) -> list[str]:
        paths = (path for sub in ("", *self.SUBFOLDERS) for path in (self.path / sub).glob("*"))
        names = (path.relative_to(self.path).as_posix() for path in paths)
        return sorted(name for name in names if re.fullmatch(pattern, name))

    def _drafts(self) -> Iterator[str]:
        """Yield the temporary files left by a process that was killed while writing."""
        ours = f"{self.LISTED}|{self.UNLISTED}|{re.escape(self._manifest.name)}"
        for name in self.find(r".*\.part"):
            folder, slash, file = name.rpartition("/")
            draft = writing.DRAFT.fullmatch(file)
            if draft and re.fullmatch(ours, folder + slash + draft["of"]):
                yield name

    def has_written(self, name: str) -> bool:
        return name in self._hashes

    def is_as_written(self, name: str) -> bool:
        path = self.path / name
        return self.has_written(name) and path.is_file() and short_hash(path) in self._hashes[name]

    def check_reuse(self, holds_a_run: bool) -> None:
        if holds_a_run and not (self.resume or self.overwrite):
            raise FileExistsError(
                f"{self.path} already holds a run. Go on with it (--resume, resume=True), replace "
                "it (--overwrite, overwrite=True), or choose another folder (--out, out=)"
            )

    def own_files(self) -> list[Path]:
        """Return the files that are unchanged since a run wrote them, the newest first."""
        return [self.path / name for name in reversed(self._hashes) if self.is_as_written(name)]

    def check_can_write(self, names: Iterable[str]) -> None:
        for name in names:
            path = self.path / name
            if path.parent.exists() and not path.parent.is_dir():
                raise FileExistsError(f"{path.parent} is a file, where a folder is needed")
            if not os.path.lexists(path):
                continue
            if not self.has_written(name):
                raise FileExistsError(
                    f"{path} was not written by a run, so not even overwrite replaces it; "
                    "move it, or choose another folder (--out, out=)"
                )
            if not (self.overwrite or self.is_as_written(name)):
                raise FileExistsError(
                    f"{path} was changed after a run wrote it; move it, or overwrite the run "
                    "(--overwrite, overwrite=True)"
                )

    def write(self, contents: Mapping[str, bytes], outdated: Sequence[Path] = ()) -> None:
        """Write these files and the notes, all or none, and delete the `outdated` files."""
        self.check_can_write(contents)
        new = {name: [hashlib.sha256(data).hexdigest()[:16]] for name, data in contents.items()}
        # The manifest is written first, with old and new hashes, in case the process is killed.
        both = self._hashes | {name: self._hashes.get(name, []) + new[name] for name in new}
        paths = {self.path / name: data for name, data in contents.items()}
        edited = [path for path in paths if outdated and path.exists()]
        going = dict.fromkeys([*outdated, *edited])
        writing.write_together({self._manifest: self._manifest_of(both), **paths}, going)
        self._remove_empty_subfolders()
        self._hashes = {n: each for n, each in (self._hashes | new).items() if self._is_listed(n)}
        if self._hashes != both:
            with contextlib.suppress(OSError):  # The files themselves are already written.
                writing.write_atomically(self._manifest, self._manifest_of(self._hashes))

    def _manifest_of(self, hashes: Mapping[str, Collection[str]]) -> bytes:
        return writing.json_bytes({"format": MANIFEST_FORMAT, "notes": self.notes, "files": hashes})

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)
        self._remove_empty_subfolders()

    def _remove_empty_subfolders(self) -> None:
        for subfolder in self.SUBFOLDERS:
            with contextlib.suppress(OSError):
                (self.path / subfolder).rmdir()
