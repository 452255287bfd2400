"""JPEG bytes to features on one core, beside the peer stack; then the whole command."""

import json
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from timing import data_folder, oncosift, print_table, seconds

# isort: split
from image_peer import peer_features

from oncosift.ops.imaging.defaults import WAVELETS
from oncosift.ops.imaging.features import measure_image
from oncosift.storage.images.files import decode_image


def ours(jpeg: bytes, wavelets: Sequence[str]) -> object:
    return measure_image(decode_image(jpeg), wavelets)


def kernels() -> None:
    images = [path.read_bytes() for path in sorted((data_folder() / "ihc/images").glob("*/*.jpg"))[5::16]]
    ours(images[0], WAVELETS)
    rows = []
    for wavelets in (WAVELETS[:1], WAVELETS):
        times = [[seconds(partial(one, image, wavelets)) for one in (ours, peer_features)] for image in images]
        own, peer = (sum(column) / len(images) for column in zip(*times, strict=True))
        rows.append((len(wavelets), own, peer, peer / own))
    print_table(f"Seconds an image, mean of {len(images)}", ("wavelets", "oncosift", "peer stack", "ratio"), rows)


def command() -> None:
    rows = []
    for options in ((), ("--no-tiles",), ("--no-tiles", "--wavelets", "db1")):
        with tempfile.TemporaryDirectory() as out:
            whole = oncosift("images", "features", data_folder() / "ihc/five_proteins.csv", "--out", out, *options)
            stage = json.loads(Path(out, "run.json").read_text())["stages"][0]
        rows.append((" ".join(options) or "defaults", whole, stage["peak_worker_bytes"] // 10**6))
    print_table("`images features` on 85 images", ("options", "seconds", "peak MB a worker"), rows)


if __name__ == "__main__":
    kernels()
    command()
