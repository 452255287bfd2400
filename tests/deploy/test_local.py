import psutil
import pytest

from oncosift.deploy import sizing
from oncosift.deploy.connect import connect
from oncosift.deploy.profile import ClusterError, Profile


@pytest.mark.parametrize(("cpus", "gibibytes", "workers"), [(2, 24, 2), (64, 4.5, 4), (8, 1.25, 1)])
def test_workers_fit_both_cpus_and_memory(monkeypatch, cpus, gibibytes, workers):
    monkeypatch.setattr(sizing.dask.system, "cpu_count", lambda: cpus)
    monkeypatch.setattr(sizing, "memory_limit", lambda: int(gibibytes * 2**30))
    count, each = sizing.local_size(Profile())
    assert count == workers
    assert count * each < gibibytes * 2**30


def test_too_many_workers_for_the_memory_are_refused():
    with pytest.raises(ClusterError, match="fewer workers"):
        sizing.local_size(Profile(workers=8, memory="2GB"))


def test_every_port_is_on_loopback():
    with connect(Profile(workers=1)) as client:
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        listening = [c.laddr.ip for p in processes for c in p.net_connections() if c.status == psutil.CONN_LISTEN]
        assert client.dashboard_link.startswith("http://127.0.0.1:")
    assert set(listening) == {"127.0.0.1"}
