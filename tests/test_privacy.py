"""Nothing reports to anyone, or leaves an id behind."""

import os
import subprocess
import sys

from tests.support import CATALOG, EXAMPLES, OFFERS

SCRIPT = f"""
import sys
from offermatch.training import train
from tests.service_support import serving
from tests.support import run_command, small_config

def refuse_the_network(event, arguments):
    if event == "socket.connect" and arguments[1][0] != "127.0.0.1":
        print("connected to", arguments[1])
        raise OSError("refused")

sys.addaudithook(refuse_the_network)
model = sys.argv[1]
matcher = train({str(CATALOG)!r}, config=small_config(), progress=False)
matcher.save(model)
assert run_command("match", model, {str(OFFERS)!r}, "--out", model + ".xlsx") == 0
assert run_command("dedup", model, "--out", model + ".csv") == 0
with serving(matcher) as client:
    assert client.match("kettle")["decision"]
"""


def test_training_matching_and_serving_leave_a_fresh_home_folder_empty(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    inherited = {name: os.environ[name] for name in ("PATH", "OMP_NUM_THREADS") if name in os.environ}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path / "model"],
        env={**inherited, "HOME": str(home)},
        cwd=EXAMPLES.parent,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert list(home.iterdir()) == []
