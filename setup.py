"""The compiled part. Everything else about the package is in setup.cfg."""

from pathlib import Path

from pybind11.setup_helpers import Pybind11Extension
from setuptools import setup

native = Pybind11Extension(
    "offermatch._native",
    ["matcher/native/module.cpp"],
    depends=sorted(map(str, Path("matcher/native").glob("*.hpp"))),
    cxx_std=17,
    extra_compile_args=["-O2"],
)
setup(ext_modules=[native])
