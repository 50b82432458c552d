"""The compiled part, and the list of packages. Everything else is in setup.cfg."""

from pathlib import Path

from pybind11.setup_helpers import Pybind11Extension
from setuptools import find_packages, setup

FOLDERS = {"offermatch": "matcher", "offermatch.training": "training", "offermatch.tokenizer": "tokenizer"}

native = Pybind11Extension(
    "offermatch._native",
    ["matcher/native/module.cpp"],
    depends=sorted(map(str, Path("matcher/native").glob("*.hpp"))),
    cxx_std=17,
    extra_compile_args=["-O3", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"],
)
# Setuptools stops discovering packages once there is an extension.
inner = [f"{name}.{package}" for name, folder in FOLDERS.items() for package in find_packages(folder)]
setup(ext_modules=[native], packages=[*FOLDERS, *inner])
