import http.client
import http.server
import json
import os
import random
import threading
import time
from contextlib import contextmanager

import pytest
import s3fs
import xarray as xr
from matrices import write_matrix
from runs import features, write_sheet
from servers import assert_same_results, command

from oncosift.storage.errors import InputError
from oncosift.storage.folder import OutputFolder


@pytest.fixture
def bucket(s3):
    return s3fs.S3FileSystem(use_listings_cache=False)


def test_the_demo_reads_and_writes_a_bucket(s3, bucket, demo):
    bucket.put(str(demo[0].parent), "bucket/inputs", recursive=True)
    study = bucket.read_text("bucket/inputs/study.yaml").replace("wavelets:", "keep_tiles: false\n    wavelets:")
    bucket.write_text("bucket/inputs/study.yaml", study)
    said = command("run", f"{s3}/inputs/study.yaml", "--out", f"{s3}/demo")
    assert_same_results(f"{s3}/demo", demo[1])
    xr.testing.assert_equal(
        xr.open_zarr(f"{s3}/demo/results.zarr", group="features")["features"].load(), features(demo[1])
    )
    assert "complete" in command("status", f"{s3}/demo")
    records = said + "".join(bucket.read_text(f"bucket/demo/{name}") for name in ("run.json", "run.log", "report.html"))
    assert os.environ["AWS_SECRET_ACCESS_KEY"] not in records


def test_a_matrix_and_a_model_in_a_bucket(s3, bucket, oncosift, tmp_path):
    matrix, _, samples = write_matrix(tmp_path / "m.tsv")
    bucket.put([str(matrix), str(samples)], ["bucket/m.tsv", "bucket/s.csv"])
    inputs = f"{s3}/m.tsv", "--samples", f"{s3}/s.csv"
    for classifier in ("knn", "auto"):
        oncosift("genes", "train", *inputs, "--classifier", classifier, "--out", f"{s3}/genes", local=True)
    assert (
        "is 100.0%"
        in oncosift("genes", "predict", f"{s3}/genes/model.zarr", *inputs, "--out", tmp_path, local=True).stdout
    )
    bucket.rm("bucket/genes/model.zarr/fitted_classifier/coef_/c/0/0/0")
    assert "coef_/c/0/0/0 is missing" in command("verify", f"{s3}/genes", code=1)


@contextmanager
def unreliable(endpoint, failing):
    """A proxy that answers with an error whenever `failing` gives one."""

    class Proxy(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            code, headers, content = failing(self.command, self.path), [("Content-Length", 0)], b""
            if not code:
                upstream = http.client.HTTPConnection(endpoint.removeprefix("http://"))
                upstream.request(
                    self.command, self.path, body, {k: v for k, v in self.headers.items() if k != "Expect"}
                )
                answer = upstream.getresponse()
                code, headers, content = answer.status, answer.getheaders(), answer.read()
            self.send_response_only(code)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = forward

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield os.environ | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}"}
        server.shutdown()


def test_errors_of_the_store_are_retried_or_fail_clearly(s3, oncosift, tmp_path, out):
    arguments = "images", "features", write_sheet(tmp_path / "images", images=1), "--wavelets", "db1"
    with unreliable(
        os.environ["AWS_ENDPOINT_URL"], lambda verb, path: 403 * (verb == "PUT" and "/pixels/c/" in path)
    ) as env:
        assert "error:" in command(*arguments, "--out", f"{s3}/shaky", env=env, code=1)
    chance = random.Random(0)
    with unreliable(os.environ["AWS_ENDPOINT_URL"], lambda *_: 503 * (chance.random() < 0.02)) as env:
        command(*arguments, "--out", f"{s3}/shaky", env=env)
    oncosift(*arguments, "--out", out)
    xr.testing.assert_equal(
        xr.open_zarr(f"{s3}/shaky/results.zarr", group="features")["features"].load(), features(out)
    )
    assert "tiles.zarr" in command("verify", f"{s3}/shaky")


def test_a_bucket_has_one_writer_and_a_dead_one_is_succeeded(s3, bucket):
    folder = OutputFolder(f"{s3}/locked")
    with folder.locked(), pytest.raises(InputError, match="another run"):
        folder.locked().__enter__()
    lease = {"host": "elsewhere", "pid": 1, "born": 0, "held": True}
    bucket.write_text("bucket/locked/.oncosift/leases/7", json.dumps(lease | {"seen": time.time()}))
    with pytest.raises(InputError, match="another run"):
        folder.locked().__enter__()
    bucket.write_text("bucket/locked/.oncosift/leases/7", json.dumps(lease | {"seen": time.time() - 600}))
    with folder.locked():
        assert bucket.exists("bucket/locked/.oncosift/leases/8")
