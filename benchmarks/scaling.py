"""How `images features` scales: with workers on real images, and with the number of small simulated ones."""

import json
import tempfile
from pathlib import Path

from timing import data_folder, oncosift, print_table

# isort: split
import imagecodecs
import numpy as np

from oncosift.ops.imaging.simulate import simulate_tissue


def with_workers() -> None:
    rows = []
    for options in (("--no-tiles",), ()):
        seconds = []
        for workers in (1, 2):
            with tempfile.TemporaryDirectory() as out:
                sheet = data_folder() / "ihc/seven_proteins.csv"
                whole = oncosift("images", "features", sheet, "--workers", workers, "--out", out, *options)
                seconds.append((whole, _steady_rate(Path(out), workers)))
        (whole_one, one), (whole_two, two) = seconds
        rows.append((" ".join(options) or "defaults", one, two, two / one, whole_one / whole_two))
    header = "options", "images/s, one worker", "two workers", "ratio", "ratio of whole commands"
    print_table("97 real images, ten wavelets", header, rows)


def _steady_rate(out: Path, workers: int) -> float:
    """From the end of each worker's first batch to the end of the last, which leaves out the start."""
    parts = sorted(
        (path.stat().st_mtime, len(json.loads(path.read_text())["attributes"]["measured"]))
        for path in out.glob(".oncosift/cache.zarr/*/zarr.json")
    )
    return sum(count for _, count in parts[workers:]) / (parts[-1][0] - np.mean([time for time, _ in parts[:workers]]))


def with_images() -> None:
    rng, rows = np.random.default_rng(0), []
    files = [bytes(imagecodecs.png_encode(simulate_tissue(["cytoplasm"], rng, 64))) for _ in range(50)]
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for number in range(count):  # the bytes after a PNG's end give each its own digest
                (folder / f"{number}.png").write_bytes(files[number % len(files)] + str(number).encode())
            (folder / "sheet.csv").write_text("image,protein\n" + "".join(f"{n}.png,P\n" for n in range(count)))
            options = "--wavelets", "db1", "--no-tiles", "--out", folder / "out"
            took = oncosift("images", "features", folder / "sheet.csv", *options)
            stage = json.loads((folder / "out/run.json").read_text())["stages"][0]
        rows.append((count, took, stage["peak_client_bytes"] // 10**6, stage["peak_worker_bytes"] // 10**6))
    header = "images", "seconds", "peak MB, client with scheduler", "peak MB a worker"
    print_table("64 × 64 images, one wavelet", header, rows)


if __name__ == "__main__":
    with_workers()
    with_images()
