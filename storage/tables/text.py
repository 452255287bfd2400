"""The bytes of a user's file, and its text."""

import lzma
import zipfile
import zlib
from itertools import islice
from pathlib import Path
from typing import IO

import fsspec

from oncosift.storage.errors import InputError

MAX_BYTES = 8 << 30
_PIECE = 64 << 20


def read_bytes(path: Path) -> bytes:
    """Decompressed, if the name says that it is compressed."""
    too_large = InputError(f"{path} holds more than {MAX_BYTES >> 30} GiB, the limit for a table")
    try:
        with path.open("rb") as raw:
            codec = fsspec.utils.infer_compression(path.name)
            if codec == "zip" and len(names := _files_in_zip(raw)) > 1:
                raise InputError(f"{path} is an archive of {len(names):,} files; unpack it, and give the folder or one")
            file, size = fsspec.compression.compr[codec](raw, mode="rb"), path.stat().st_size or 0
            if size > MAX_BYTES:
                raise too_large
            pieces = iter(lambda: file.read(max(size, _PIECE)), b"")
            content = b"".join(islice(pieces, MAX_BYTES // max(size, _PIECE) + 1))
    except EOFError:
        raise InputError(f"{path} is truncated: its compressed data end early; download it again") from None
    except (FileNotFoundError, IsADirectoryError) as error:
        raise InputError(f"cannot read {path}: {error.strerror or 'No such file'}") from None
    except (OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if len(content) > MAX_BYTES:
        raise too_large
    return content


def _files_in_zip(file: IO[bytes]) -> list[str]:
    return [name for name in zipfile.ZipFile(file).namelist() if not name.endswith("/") and "__MACOSX" not in name]


def decode(content: bytes) -> str:
    """By the byte-order mark; without one as UTF-8, or else as Windows-1252."""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def plain_lines(content: bytes) -> bytes:
    """UTF-8 in which every line ends in a line feed. A large file nearly always is, and is then not copied."""
    content = (content if content.isascii() else decode(content).encode()).replace(b"\0", b"")
    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content
    return content if content.endswith(b"\n") else content + b"\n"


def read_lines(path: Path) -> list[str]:
    """`str.splitlines` would also split at separators within a cell."""
    return plain_lines(read_bytes(path)).decode().split("\n")[:-1]
