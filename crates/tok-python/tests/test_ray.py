"""A real Ray cluster. Left alone it looks for outside addresses, so it gets networks that lead nowhere else."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UNSHARE = ["unshare", "-n"] if os.geteuid() == 0 else ["unshare", "-n", "--map-root-user"]


def test_ray(tmp_path):
    trial = [*UNSHARE, "--pid", "--fork", "--mount-proc", "ip", "link", "add", "type", "veth"]
    if not shutil.which("unshare") or subprocess.run(trial, check=False).returncode:
        (pytest.fail if "CI" in os.environ else pytest.skip)(
            "`unshare` or iproute2's `ip` is missing or refused, so Ray was not started"
        )
    script, network = Path(__file__).with_name("on_ray.py"), os.readlink("/proc/self/ns/net")
    subprocess.run([*UNSHARE, sys.executable, script, network], cwd=tmp_path, check=True, timeout=900)
