"""The output folder: one writer at a time, and no harm to files that are not ours."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from oncosift.storage.errors import InputError, refuse_if_any

PRIVATE = ".oncosift"


def replace_folder(draft: Path, target: Path) -> None:
    """Put a finished folder in place. A kill leaves the old one, the new one or neither, never a mix."""
    retired = draft.with_name(f"{draft.name}-retired")
    if target.exists():
        target.rename(retired)
    draft.rename(target)
    shutil.rmtree(retired, ignore_errors=True)


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.private = self.path / PRIVATE
        self._drafts = self.private / "drafts"

    @contextmanager
    def locked(self) -> Iterator["OutputFolder"]:
        """The operating system drops the lock of a process that dies."""
        lock = FileLock(self.private / "lock", timeout=0)
        try:
            self.private.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(f"another run is writing to {self.path}; wait for it or use another --out") from None
        except OSError as error:
            raise InputError(f"cannot write to {self.path}: {error.strerror}") from None
        try:
            shutil.rmtree(self._drafts, ignore_errors=True)
            self._drafts.mkdir(exist_ok=True)
            yield self
        finally:
            shutil.rmtree(self._drafts, ignore_errors=True)
            lock.release()

    def claim(self, names: Iterable[str]) -> None:
        """Record that these paths are ours to replace. One that exists and is not ours stops the run."""
        owned = set(self.recall("owned") or [])
        wanted = set(names)
        taken = [name for name in sorted(wanted - owned) if (self.path / name).exists()]
        refuse_if_any(
            self.path, (f"{name} was not written by oncosift; move it or use another --out" for name in taken)
        )
        self.remember("owned", sorted(owned | wanted))

    def draft(self) -> Path:
        """An unused path on the same disk, for something that is not finished yet."""
        return self._drafts / uuid4().hex

    def write_text(self, name: str, text: str) -> None:
        draft, target = self.draft(), self.path / name
        draft.write_text(text, encoding="utf-8", newline="")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(target)

    def remember(self, name: str, value: Any) -> None:
        self.write_text(f"{PRIVATE}/{name}.json", json.dumps(value))

    def recall(self, name: str) -> Any:
        path = self.private / f"{name}.json"
        return json.loads(path.read_bytes()) if path.exists() else None

    def free_bytes(self) -> int:
        return shutil.disk_usage(next(path for path in (self.path, *self.path.parents) if path.exists())).free
