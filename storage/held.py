"""What can stand where a file's path is expected: an object in memory, or a list of files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast


@dataclass(frozen=True, eq=False)
class Held:
    """It answers what readers ask of any path. Paths within it start from the working folder."""

    value: Any
    role: str
    suffix = ""

    def __str__(self) -> str:
        return f"the {self.role} ({type(self.value).__name__})"

    @property
    def name(self) -> str:
        return str(self)

    @property
    def parent(self) -> Path:
        return Path.cwd()

    def is_dir(self) -> bool:
        return False


class FileList(tuple[Path, ...]):
    def __str__(self) -> str:
        return f"{self[0]} and {len(self) - 1:,} more"

    @property
    def name(self) -> str:
        return f"{self[0].name} and {len(self) - 1:,} more"


def hold(value: Any, role: str) -> Path:
    if role != "matrix" and not hasattr(value, "iloc"):
        raise ValueError("give a path or a DataFrame")
    return cast(Path, Held(value, role))
