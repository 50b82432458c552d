"""Joining a Ray cluster, or starting a private one."""

import logging
import os
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from offermatch.core.errors import InputError, OfferMatchError
from offermatch.runtime.workers import LOCAL, Workers

_NO_REPORTING = {"RAY_USAGE_STATS_ENABLED": "0"}
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@contextmanager
def workers_at(address: str | None, beside: Path) -> Iterator[Workers]:
    """Without an address, this machine's cores. A cluster's files go to a hidden folder in `beside`."""
    if address is None:
        yield LOCAL
        return
    if not find_spec("ray"):
        raise InputError("--ray needs Ray. Install it with: pip install '.[ray]', in offermatch's folder")
    if address.startswith("ray://") and not find_spec("grpc"):
        raise InputError("An address with ray:// needs Ray's client. Install it with: pip install 'ray[client]'")
    is_local = address == "local"
    # Ray's core logs an "error" about every pool of Ray Data actors. Real failures arrive as exceptions.
    quiet = {"RAY_BACKEND_LOG_LEVEL": os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")}
    shared = tempfile.TemporaryDirectory(prefix=".offermatch-", dir=beside, ignore_cleanup_errors=True)
    with shared as name, _environment(quiet | _NO_REPORTING | (_LOOPBACK_ONLY if is_local else {})):
        folder = Path(name).resolve()
        with _environment(_private(folder) if is_local else {}):
            import ray

            try:
                ray.init(address, include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR)
            except (OSError, ValueError, RuntimeError, ImportError, ray.exceptions.RayError) as error:
                remedy = "Check the address and the cluster's token, or give 'local'."
                raise InputError(f"No Ray cluster could be joined at {address}. {remedy}") from error
        from offermatch.jobs.distributed.failures import REMEDY, cause_of

        try:
            from offermatch.jobs.distributed.pool import RayWorkers

            context = ray.data.DataContext.get_current()
            logging.getLogger("ray.data").setLevel(logging.ERROR)  # only now: its import sets a level of its own
            context.enable_progress_bars = context.print_on_execution_start = False
            yield RayWorkers(folder)
        except (ray.exceptions.RayError, ConnectionError) as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise OfferMatchError(f"The Ray cluster at {address} failed: {cause_of(error)}. {REMEDY}") from error
        finally:
            ray.shutdown()


def _private(home: Path) -> dict[str, str]:
    # Without this file, a new head asks the clouds' metadata services where it runs, even with reporting off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {"HOME": str(home), "PYTHONUSERBASE": site.getuserbase()}


@contextmanager
def _environment(changes: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            del os.environ[name]
        os.environ.update(before)
