"""A model directory is complete or absent: written aside and moved into place, and checked when it is opened."""

import fcntl
import glob
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from offermatch.core.errors import ModelBusyError, ModelError, ModelVersionError
from offermatch.store.database import DATABASE, Database
from offermatch.store.feeds import any_feed
from offermatch.store.labels import any_by_people
from offermatch.store.reviews import any_step

FORMAT_VERSION = 3
MANIFEST = "manifest.json"
INDEXES = "indexes"
SCORES = "scores.sqlite"
EARLIER = "earlier"  # a folder for each retraining that can be undone, with what it replaced
_FORMAT = "offermatch model"
# These change, and are checked by their own means.
_LIVE = (DATABASE, f"{DATABASE}-journal", INDEXES, SCORES, f"{SCORES}-journal", EARLIER)


def check_destination(path: Path, successor: Database | None = None, is_heir: bool = False) -> None:
    """Only an empty folder is ever replaced, or a model whose labels and feeds, if it has any, `successor` has too."""
    path = path.resolve()
    _put_back(path)
    if path.exists() and not (path.is_dir() and (not any(path.iterdir()) or _holds_only_a_model(path))):
        raise ModelError(f"{path} holds something other than a model, so it is not replaced. Choose another path.")
    parent = next(folder for folder in path.parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise ModelError(f"{path} cannot be written: {parent} is not a writable folder. Choose another path.")
    if not is_heir and _would_lose_decisions(path, successor):
        raise ModelError(
            f"{path} holds people's decisions or stored feeds, so it is not replaced. Choose another path, "
            f"or keep them by retraining: offermatch train {path.name} --out NEW"
        )


def _would_lose_decisions(path: Path, successor: Database | None) -> bool:
    try:
        database = Database(path / DATABASE)
        with database.reading() as sql:
            has_decisions, version = any_by_people(sql) or any_feed(sql) or any_step(sql), database.version()
    except (ModelBusyError, ModelVersionError):
        raise
    except ModelError:  # there is no model, or none that can be read
        return False
    return has_decisions and not (successor and successor.has_passed(version))


@contextmanager
def writing(
    path: Path, successor: Database | None = None, catch_up: Callable[[Database, Path], None] | None = None
) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `path` once the block has filled it.

    `catch_up` is given the database at `path` and that folder, while nobody can write, if `successor` lacks a change.
    """
    check_destination(path, successor, is_heir=bool(catch_up))
    path = path.resolve()
    staging = path.with_name(f".{path.name}.{secrets.token_hex(4)}.new")
    replaced = staging.with_suffix(".old")
    try:
        _clear_leftovers(path)
        staging.mkdir(parents=True)
        with _claimed(staging):
            yield staging
            files = {name: checksum(staging / name) for name in _fixed_files(staging)}
            manifest = {"format": _FORMAT, "format_version": FORMAT_VERSION, "files": files}
            (staging / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
            for file in _files(staging):
                with file.open("rb+") as stream:
                    os.fsync(stream.fileno())
            with _frozen(path) as old:
                check_destination(path, successor, is_heir=bool(catch_up))  # a decision may have come meanwhile
                if catch_up and old and not (successor and successor.has_passed(old.version())):
                    catch_up(Database(path / DATABASE), staging)  # the frozen connection could not be copied from
                _follow_umask(staging)
                if path.exists():
                    path.rename(replaced)
                staging.rename(path)
        _sync_folders(path)
    except OSError as error:
        raise ModelError(f"{path} cannot be written: {error.strerror or error}. Nothing was changed.") from error
    finally:
        if replaced.exists() and not path.exists():
            replaced.rename(path)
        for leftover in (staging, replaced):
            shutil.rmtree(leftover, ignore_errors=True)


def _follow_umask(folder: Path) -> None:
    """The folder itself did. Some libraries, and temporary folders, keep their files to their owner."""
    mode = folder.stat().st_mode
    for path in folder.rglob("*"):
        path.chmod(mode & (0o2777 if path.is_dir() else 0o666))


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """Raises BlockingIOError if a living process has claimed it."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(handle)


def _of_saves(path: Path, ending: str) -> list[Path]:
    return list(path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.{ending}"))


def _clear_leftovers(path: Path) -> None:
    """Of saves that were killed."""
    for staging in _of_saves(path, "new"):
        with suppress(OSError), _claimed(staging):
            shutil.rmtree(staging)
    for replaced in _of_saves(path, "old"):
        if path.exists() and not replaced.with_suffix(".new").exists():
            shutil.rmtree(replaced, ignore_errors=True)


@contextmanager
def _frozen(path: Path) -> Iterator[Database | None]:
    with ExitStack() as stack:
        database = None
        try:
            found = Database(path / DATABASE)
            stack.enter_context(found.frozen())
            found.version()
            database = found
        except (ModelBusyError, ModelVersionError):
            raise
        except ModelError:  # there is no model, or none that anyone could change
            pass
        yield database


def _sync_folders(path: Path) -> None:
    for folder in (*path.glob("**"), path.parent):
        with suppress(OSError):  # not every system can
            handle = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)


def _put_back(path: Path) -> None:
    """A save that was killed between its two renames left the model under a hidden name."""
    for replaced in _of_saves(path, "old"):
        with suppress(OSError), _claimed(replaced.with_suffix(".new")):
            if not path.exists():
                replaced.rename(path)


def open_database(path: Path) -> Database:
    """Enough to change a model, at a cost that does not grow with its catalog."""
    verify(path)
    return Database(path / DATABASE)


def verify(path: Path) -> None:
    """Refuse a directory that is missing, partial, damaged or from a newer release."""
    remedy = "Copy the whole directory again, or train anew."
    if not path.exists():
        _put_back(path.resolve())
    if not path.is_dir():
        raise ModelError(f"{path} is not a model directory. Make one with `offermatch train`.")
    if not (path / MANIFEST).is_file():
        raise ModelError(f"{path} is not a model, or is incomplete: {MANIFEST} is missing. {remedy}")
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{path} is from a newer offermatch: it has format {manifest['format_version']}, "
                f"and this release reads up to {FORMAT_VERSION}. Upgrade offermatch."
            )
        checksums = dict(manifest["files"])
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise ModelError(f"{path} is damaged: {MANIFEST} cannot be read. {remedy}") from error
    for name, expected in checksums.items():
        if not (path / name).is_file():
            raise ModelError(f"{path} is incomplete: {name} is missing. {remedy}")
        if checksum(path / name) != expected:
            raise ModelError(f"{path} is damaged: {name} has changed since it was saved. {remedy}")


def _holds_only_a_model(path: Path) -> bool:
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
        known = {MANIFEST, *manifest["files"]}
        names = (name for name in _fixed_files(path) if not Path(name).name.startswith("."))
        return manifest["format"] == _FORMAT and known.issuperset(names)
    except (ValueError, KeyError, TypeError, OSError):
        return False


def _fixed_files(folder: Path) -> list[str]:
    names = (file.relative_to(folder) for file in _files(folder))
    return [name.as_posix() for name in names if name.parts[0] not in _LIVE]


def _files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.is_file())


def checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
