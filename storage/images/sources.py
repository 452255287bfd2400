"""Where an image's pixels come from: its files, or a tile store."""

from dataclasses import dataclass
from typing import NamedTuple

import fsspec
import numpy as np

from oncosift.storage.digests import digest_bytes, digest_values
from oncosift.storage.errors import InputError
from oncosift.storage.images.files import UnreadableImageError, decode_image, decode_mask, image_size

MAX_FILE_BYTES = 1 << 30
UNREADABLE = "unreadable"
TOO_LARGE = "too large"

Pixels = tuple[np.ndarray, np.ndarray | None]  # RGB, and the region if there is a mask


class Survey(NamedTuple):
    """What is known before decoding. With a `reason`, the image cannot be used."""

    digest: str = ""
    pixel_count: int = 0
    reason: str = ""
    detail: str = ""


class _OversizeFileError(Exception):
    pass


@dataclass(frozen=True)
class ImageFiles:
    image: str
    mask: str = ""

    def survey(self, max_pixels: int, max_side: int) -> Survey:
        try:
            contents = self._contents()
            (height, width), *mask_size = map(image_size, contents)
        except _OversizeFileError:
            return Survey(reason=TOO_LARGE, detail=f"the file has more than {MAX_FILE_BYTES >> 30} GiB")
        except UnreadableImageError as error:
            return Survey(reason=UNREADABLE, detail=self._whose(error))
        if height * width > max_pixels or max(height, width) > max_side:
            limits = f"the limits are {max_pixels:,} pixels and {max_side:,} a side"
            return Survey(reason=TOO_LARGE, detail=f"it is {width} × {height}; {limits}")
        if mask_size not in ([], [(height, width)]):
            sizes = f"the mask is {mask_size[0][1]} × {mask_size[0][0]} and the image {width} × {height}"
            return Survey(reason="mask of another size", detail=sizes)
        return Survey(_digest(contents), height * width)

    def load(self, digest: str) -> Pixels:
        contents = self._contents()
        if _digest(contents) != digest:
            raise InputError(f"{self.image} changed during the run; run the command again")
        try:
            return decode_image(contents[0]), decode_mask(contents[1]) if self.mask else None
        except UnreadableImageError as error:
            raise UnreadableImageError(self._whose(error)) from None

    def _contents(self) -> list[bytes]:
        return [_fetch(source) for source in (self.image, self.mask) if source]

    def _whose(self, error: Exception) -> str:
        return f"the image or its mask: {error}" if self.mask else str(error)


def _digest(contents: list[bytes]) -> str:
    return digest_values(*map(digest_bytes, contents))


def _fetch(source: str) -> bytes:
    """A file that is absent or forbidden is left out. A failing network or disk is no verdict on an image."""
    try:
        filesystem, path = fsspec.url_to_fs(source) if "://" in source else (fsspec.filesystem("file"), source)
        if (filesystem.size(path) or 0) > MAX_FILE_BYTES:
            raise _OversizeFileError
        return bytes(filesystem.cat_file(path))
    except (FileNotFoundError, PermissionError) as error:
        # fsspec reports any HTTP failure as an absent file, and a bucket's refusal concerns the keys, not one image.
        failed = isinstance(error.__cause__, OSError) or getattr(error.__cause__, "status", 404) not in (403, 404, 410)
        if failed or (isinstance(error, PermissionError) and "://" in source):
            raise ConnectionError(f"cannot fetch {source}: {error.__cause__ or error}") from None
        raise UnreadableImageError("it is absent, or may not be read") from None
    except (ValueError, ImportError) as error:
        raise InputError(f"cannot open {source}: {error}") from None
