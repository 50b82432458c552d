"""A process that changes a model, and prints each change once it is acknowledged: `writer.py ROLE MODEL ...`."""

import itertools
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

from offermatch import Matcher, ModelError
from offermatch.model.retrieval.vectors import VectorIndex
from offermatch.store import labels, migrations
from offermatch.store.migrations import MIGRATIONS

BATCH = 40  # products: every third batch has the indexes rebuilt


def start(role, *arguments, bound_by_permissions=False):
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] * (bound_by_permissions and os.geteuid() == 0)
    command = [*unprivileged, sys.executable, __file__, role.__name__, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process, status):
    """The changes that it acknowledged, and its errors."""
    with process:
        output, errors = process.stdout.read(), process.stderr.read()
    assert process.returncode == status, errors
    return [line for line in output.splitlines(keepends=True) if line.endswith("\n")], errors


def batch(name):
    return [{"id": f"{name}-{number}", "title": f"Orvelle Lamp {name} OL-{number}"} for number in range(BATCH)]


def change(model, prefix, rounds):
    matcher = Matcher.load(model)
    for name in (f"{prefix}{number}" for number in range(int(rounds))):
        matcher.add(batch(name))
        print("add", name, flush=True)
        matcher.reject(batch(name)[1]["title"], f"{name}-1")
        print("reject", name, flush=True)
        matcher.remove(f"{name}-0")
        print("remove", name, flush=True)


def die_at_call(owner, name, number):
    original, calls = getattr(owner, name), itertools.count(1)

    def fatal(*arguments):
        return os.kill(os.getpid(), signal.SIGKILL) if next(calls) == number else original(*arguments)

    setattr(owner, name, fatal)


def die_while_saving_indexes(model):
    die_at_call(VectorIndex, "save", 1)
    change(model, "a", 9)


def die_while_replacing(model, target):
    die_at_call(Path, "rename", 3)  # after the indexes' rename, and the old model's
    Matcher.load(model).save(target)


def die_in_an_audit(model, sample):
    die_at_call(labels, "teach", 3)
    Matcher.load(model).import_audit(sample)


def fill_the_disk(model):
    matcher, limits = Matcher.load(model), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (Path(model, "catalog.sqlite").stat().st_size + 30_000, limits[1]))
    for name in (f"a{number}" for number in range(100)):
        try:
            matcher.add(batch(name))
        except ModelError as error:
            print(name, error, file=sys.stderr)
            break
        print("add", name, flush=True)
    assert matcher.match("Kaldora washing machine WM9140 9kg 1400rpm").product.id == "P17"
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    matcher.add(batch("later"))
    print("add later", flush=True)


def large_step(sql):
    """More than SQLite's cache holds, so that the file itself is changed before the commit."""
    sql.execute("UPDATE products SET description = description || hex(zeroblob(30000))")


def die_while_migrating(model):
    MIGRATIONS.extend([large_step, lambda _: os.kill(os.getpid(), signal.SIGKILL)])
    Matcher.load(model)


def die_within_the_last_migration(model):
    die_at_call(migrations, "_one_spelling_a_seller", 1)
    Matcher.load(model)


def migrate_on_a_full_disk(model):
    MIGRATIONS.append(large_step)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (Path(model, "catalog.sqlite").stat().st_size + 30_000, limits[1]))
    match_and_try_to_change(model)


def migrate_without_permission(model):
    MIGRATIONS.append(lambda sql: sql.execute("CREATE TABLE later (value)"))
    match_and_try_to_change(model)


def match_and_try_to_change(model):
    matcher = Matcher.load(model)
    print(matcher.match("Kaldora washer, the big one").product.id, len(matcher.decisions()))
    try:
        matcher.remove("P01")
    except ModelError as error:
        print(error, file=sys.stderr)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
