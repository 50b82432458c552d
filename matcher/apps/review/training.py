"""Training the served model, in a process of its own, so that the service keeps its memory and stays quick."""

import subprocess
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from offermatch.core.records import Product
from offermatch.io.writing import PRODUCT_COLUMNS, record_row, write_table


class Training:
    def __init__(self, model: Path) -> None:
        self.state: Literal["idle", "running", "done", "failed"] = "idle"
        self.lines: list[str] = []
        self._model, self._lock = model, threading.Lock()
        self._process: subprocess.Popen[str] | None = None

    def start(self, catalog: Iterable[Product] | None = None, force: bool = False) -> bool:
        """Without a `catalog`, the model is retrained. False if a training is under way."""
        with self._lock:
            if self.state == "running":
                return False
            folder, source = TemporaryDirectory(prefix="offermatch-"), str(self._model)
            if catalog is not None:
                source = str(Path(folder.name, "catalog.csv"))
                write_table(source, PRODUCT_COLUMNS, (record_row(one, PRODUCT_COLUMNS) for one in catalog), ["price"])
            options = ["--out", str(self._model), *["--force"] * force]
            self._process = subprocess.Popen(
                [sys.executable, "-m", "offermatch", "train", source, *options],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd=folder.name,  # `-m` imports from there, and the model's folder is about to be replaced
                text=True,
                errors="replace",
            )
            self.state, self.lines = "running", []
            threading.Thread(target=self._follow, args=(self._process, folder), daemon=True).start()
            return True

    def _follow(self, process: "subprocess.Popen[str]", folder: TemporaryDirectory[str]) -> None:
        with folder, process:
            for line in process.stderr or ():
                plain = line.strip().removeprefix("offermatch: ").replace(str(self._model), self._model.name)
                self.lines += filter(None, [plain])
        self.state = "failed" if process.returncode else "done"

    def close(self) -> None:
        """A model is saved whole or not at all, so nothing is left half written."""
        if self._process:
            self._process.terminate()
