"""A dask cluster on this machine, for the tests of simulating on one."""

from contextlib import contextmanager

import joblib


@contextmanager
def on_a_dask_cluster():
    """Sends joblib's work to two workers, and fails if they were given none."""
    from distributed import Client, LocalCluster

    # Even with no dashboard, the scheduler would take port 8787, and tests run side by side.
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as client, joblib.parallel_config(backend="dask"):
        yield
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(tasks.values()) > 0
