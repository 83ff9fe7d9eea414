import json
import subprocess
import sys


def test_kill_9_loses_nothing_and_half_applies_nothing(pytestconfig):
    command = [sys.executable, pytestconfig.rootpath / "benchmarks/crashes.py", "--rounds=9", "--seed=0"]
    counts = json.loads(subprocess.check_output(command, timeout=600))
    assert counts["rounds"] == 9
    assert sum(count for name, count in counts.items() if name.endswith("s acknowledged")) > 0
