"""A real Ray cluster. Left alone it looks for outside addresses, so it gets networks that lead nowhere else."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from on_ray import WRONG

UNSHARE = ["unshare", "-n"] if os.geteuid() == 0 else ["unshare", "-n", "--map-root-user"]


def test_ray(tmp_path):
    trial = [*UNSHARE, "--pid", "--fork", "--mount-proc", "ip", "link", "add", "type", "veth"]
    if not shutil.which("unshare") or subprocess.run(trial, check=False).returncode:
        (pytest.fail if "CI" in os.environ else pytest.skip)(
            "`unshare` or iproute2's `ip` is missing or refused, so Ray was not started"
        )
    script, network = Path(__file__).with_name("on_ray.py"), os.readlink("/proc/self/ns/net")
    # On a busy machine one of Ray's own processes may die. Then the cluster starts anew, but not after a wrong result.
    for attempt in range(3):
        (folder := tmp_path / str(attempt)).mkdir()
        command = [*UNSHARE, sys.executable, script, network]
        with (folder / "log").open("w") as log:
            status = subprocess.call(command, cwd=folder, timeout=600, stdout=log, stderr=log)
        if status in (0, WRONG):
            break
    if status:
        pytest.fail((folder / "log").read_text()[-4000:], pytrace=False)
