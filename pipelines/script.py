"""A user's own Python script, run with a profile's cluster as its default Dask client."""

import runpy
import sys
from pathlib import Path

import dask

from oncosift.deploy.profile import Profile
from oncosift.pipelines.engine import Engine
from oncosift.pipelines.record import LOG, StageRecord
from oncosift.pipelines.status import published
from oncosift.storage.folder import OutputFolder


def run_script(script: Path, arguments: tuple[str, ...], out: str, profile: Profile) -> None:
    """`get_client()`, a bare `Client()` and every `.compute()` all reach that cluster."""
    folder, record = OutputFolder(out), StageRecord("script", ())
    with folder.locked(), Engine(profile, str(folder.path), default=True) as engine:
        folder.claim([LOG])
        with published(folder, engine, [record.name], [record]):
            client = engine.client
            keys = client.security.get_tls_config_for_role("client")
            tls = {"ca-file": keys["ca_file"], "client.cert": keys["cert"], "client.key": keys["key"]}
            settings = {f"distributed.comm.tls.{name}": value for name, value in tls.items()}
            sys.argv, record.status = [str(script), *arguments], "running"
            with dask.config.set({"scheduler-address": client.scheduler.address, **settings}):
                try:
                    runpy.run_path(str(script), run_name="__main__")
                except BaseException as error:
                    if not isinstance(error, SystemExit) or error.code:
                        record.status = "failed"
                        raise
            record.status = "complete"
