"""The bytes of a user's file, and its text."""

import zlib
from pathlib import Path

import fsspec
from bs4.dammit import UnicodeDammit

from oncosift.storage.errors import InputError

MAX_BYTES = 2 << 30


def read_bytes(path: Path) -> bytes:
    """Decompressed, if the name says that it is compressed."""
    try:
        with path.open("rb") as raw:
            codec = fsspec.utils.infer_compression(path.name)
            content = fsspec.compression.compr[codec](raw, mode="rb").read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} holds more than {MAX_BYTES >> 30} GiB, the limit for a table")
    return bytes(content)


def decode(content: bytes) -> str:
    """By the byte-order mark; without one as UTF-8, or else as Windows-1252."""
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
