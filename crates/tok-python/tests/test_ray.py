"""A real Ray instance. Left alone it looks for outside addresses, so it gets a network with only loopback."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UNSHARE = ["unshare", "-n"] if os.geteuid() == 0 else ["unshare", "-n", "--map-root-user"]


def test_ray(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], check=False).returncode:
        (pytest.fail if "CI" in os.environ else pytest.skip)(
            "`unshare -n` is refused, so Ray was not started"
        )
    script, network = Path(__file__).with_name("on_ray.py"), os.readlink("/proc/self/ns/net")
    subprocess.run([*UNSHARE, sys.executable, script, network], cwd=tmp_path, check=True, timeout=900)
