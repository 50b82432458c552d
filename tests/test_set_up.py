"""What `make demo` and `make test` install, on a machine whose commands are stubs that note how they were called."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ALL = "g++ python3-venv python3-dev libgomp1"
STUBS = {
    "uname": "echo Linux",
    "id": "test -e root && echo 0 || echo 1000",
    "sudo": 'test -e sudoer || exit 1; shift; echo "sudo $*" >>sudo.log; exec "$@"',
    "apt-get": """
        case "$*" in
            update*) echo update >>log ;;
            *chromium)  # it ends only once pip has begun, which fails unless the two overlap
                for _ in $(seq 600); do test -e .venv/bin/pip && grep -q pip pip.log && break || sleep 0.05; done
                grep -q pip pip.log && ! test -e no-browser && echo chromium >>log && cp bin/uname bin/chromium ;;
            *) shift 3; echo "$*" >>log; test -e futile || { cp bin/uname bin/g++; : >complete; } ;;
        esac""",
    "python3": """
        case "$*" in
            *version_info*) ! test -e old ;;
            -c*) test -e complete ;;
            *) mkdir -p .venv/bin; cp tools/* .venv/bin ;;
        esac""",
}
TOOLS = {
    "pip": "echo pip >>pip.log; ! test -e no-pip",
    "pytest": "echo pytest >>log",
    "offermatch": 'echo "offermatch $1" >>log',
    "python": 'case "$*" in *build_ext*) echo compile >>compile.log ;; esac',
}


class Machine:
    """A file of a certain name is a fact about it, such as `root`."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("bin", "tools"):
            (folder / name).mkdir(parents=True)
        self.has("setup.cfg", "setup.py", "constraints.txt", "log", "pip.log", "compile.log")
        for name in ("Makefile", "scripts"):
            (folder / name).symlink_to(ROOT / name)
        for name in (
            "bash",
            "sh",
            "env",
            "make",
            "mkdir",
            "rm",
            "touch",
            "cp",
            "grep",
            "seq",
            "sleep",
            "true",
            "echo",
        ):
            (folder / "bin" / name).symlink_to(shutil.which(name))
        for place, scripts in (("bin", STUBS), ("tools", TOOLS)):
            for name, script in scripts.items():
                (folder / place / name).write_text(f"#!/bin/sh\n{script}\n")
                (folder / place / name).chmod(0o755)

    def has(self, *facts):
        for fact in facts:
            (self.folder / fact).touch()

    def make(self, *goals):
        path = str(self.folder / "bin")
        return subprocess.run(["make", *goals], cwd=self.folder, env={"PATH": path}, capture_output=True, text=True)

    def did(self, log="log"):
        return (self.folder / log).read_text().splitlines()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_the_demo_installs_what_is_missing_but_no_browser(machine):
    machine.has("root")
    done = machine.make("demo")
    assert done.returncode == 0 and f"Installing system packages with apt-get: {ALL}\n" in done.stdout
    assert machine.did() == [
        "update",
        ALL,
        *(f"offermatch {name}" for name in ("train", "match", "feed", "feed", "prices")),
    ]


def test_the_tests_install_the_browser_while_pip_runs_and_only_once(machine):
    machine.has("sudoer")
    assert f"with sudo apt-get: {ALL} chromium\n" in machine.make("test").stdout
    assert sum("apt-get" in line for line in machine.did("sudo.log")) == 3
    assert "Installing" not in machine.make("test").stdout
    assert (machine.did(), machine.did("pip.log")) == (["update", ALL, "chromium", "pytest", "pytest"], ["pip"])


def test_the_tests_after_the_demo_add_the_browser(machine):
    machine.has("root")
    machine.make("demo")
    assert machine.make("test").returncode == 0
    assert (machine.did()[-3:], machine.did("pip.log")) == (["update", "chromium", "pytest"], ["pip"])


@pytest.mark.parametrize("lacking", ["sudo", "apt-get", "the right to use sudo"])
def test_where_it_may_not_install_it_stops_at_once_with_the_line_to_run(machine, lacking):
    machine.has(*["root"] * (lacking == "apt-get"))
    (machine.folder / "bin" / lacking).unlink(missing_ok=True)
    done = machine.make("test")
    assert done.returncode and f"    sudo apt-get update && sudo apt-get install -y {ALL} chromium\n" in done.stderr
    assert machine.did() == machine.did("pip.log") == []


def test_a_complete_machine_needs_neither_root_nor_apt(machine):
    machine.has("complete")
    (machine.folder / "bin/apt-get").rename(machine.folder / "bin/g++")
    assert machine.make("demo").returncode == 0


@pytest.mark.parametrize(
    ("fault", "message", "did"),
    [
        ("old", "needs Python 3.11", []),
        ("futile", "still lacks", ["update", ALL]),
        ("no-pip", "Error", ["update", ALL, "chromium"]),
        ("no-browser", "Error", ["update", ALL]),
    ],
)
def test_a_failed_step_ends_the_set_up(machine, fault, message, did):
    machine.has("root", fault)
    done = machine.make("test")
    assert done.returncode and message in done.stderr
    assert machine.did() == did and not (machine.folder / ".venv/installed").exists()


def test_a_second_install_only_compiles_what_has_changed(machine):
    machine.has("root")
    machine.make("install")
    machine.make("install")
    assert machine.did("pip.log") == ["pip"] and machine.did("compile.log") == ["compile", "compile"]
