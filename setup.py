"""The compiled part, and the list of packages. Everything else is in setup.cfg.

`python setup.py build_ext --inplace` compiles only what an edit has reached.
"""

import copy
import hashlib
import os
import shlex
import sys
from pathlib import Path

import pybind11
from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

FOLDERS = {"offermatch": "matcher", "offermatch.training": "training", "offermatch.tokenizer": "tokenizer"}
NATIVE = Path("matcher/native")


class NativeBuild(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.force = True  # always link, since the last link may have been of other objects
        self._is_for_editing = bool(self.inplace)  # setuptools clears `inplace` while it builds

    def build_extension(self, extension: Extension) -> None:
        # A folder for each set of flags and versions, which outlasts pip's temporary one.
        flags = self.compiler.compiler_so, os.environ.get("CXXFLAGS"), extension.extra_compile_args
        settings = flags, pybind11.__version__, sys.version
        self.build_temp = f"build/native/{hashlib.sha256(repr(settings).encode()).hexdigest()[:8]}"
        extension = copy.copy(extension)
        sources = extension.sources if self._is_for_editing else self._joined(extension.sources)
        digest = f'extern const char* const INDEXING_DIGEST = "{indexing_digest(NATIVE)}";\n'
        extension.sources = [*sources, self._generated("digest.cpp", digest)]
        super().build_extension(extension)

    def _joined(self, sources: list[str]) -> list[str]:
        """As two units they take half the work, because the libraries' templates are compiled only twice."""
        units = {"bindings.cpp": "", "core.cpp": ""}
        for source in (Path(name).relative_to(NATIVE) for name in sources):
            units["bindings.cpp" if source.parts[0] == "bindings" else "core.cpp"] += f'#include "{source}"\n'
        return [self._generated(name, text) for name, text in units.items()]

    def _generated(self, name: str, text: str) -> str:
        file = Path(self.build_temp, name)
        if not file.exists() or file.read_text() != text:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        return str(file)


def indexing_digest(native: Path) -> str:
    """Of the C++ that decides what an index holds. It is compiled in, so it tells of the code that runs."""
    folders = native, native / "text", native / "parse", native / "index"
    files = (file for folder in folders for file in sorted(folder.glob("[!.]*.[ch]pp")))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def is_stale(object_file: str, source: str) -> bool:
    """By the list of its source and headers that -MMD has left beside it. Libraries go by their versions."""
    built = Path(object_file)
    try:
        _, *inputs = shlex.split(built.with_suffix(".d").read_text().replace("\\\n", ""))
        own = (file for file in map(Path, (source, *inputs)) if not file.is_absolute())
        return any(file.stat().st_mtime > built.stat().st_mtime for file in own)
    except (FileNotFoundError, ValueError):
        return True


if __name__ == "__main__":
    level = "-O0" if "-O0" in os.environ.get("CXXFLAGS", "") else "-O3"  # these flags come last, and so they win
    native = Pybind11Extension(
        "offermatch._native",
        sorted(map(str, NATIVE.rglob("*.cpp"))),
        include_dirs=[str(NATIVE)],
        cxx_std=17,
        extra_compile_args=[level, "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off", "-MMD"],
    )
    # Setuptools stops discovering packages once there is an extension.
    inner = [f"{name}.{package}" for name, folder in FOLDERS.items() for package in find_packages(folder)]
    with ParallelCompile(max=8, needs_recompile=is_stale):
        setup(ext_modules=[native], cmdclass={"build_ext": NativeBuild}, packages=[*FOLDERS, *inner])
