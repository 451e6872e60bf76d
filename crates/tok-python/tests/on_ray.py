"""What test_ray.py runs in a network namespace of its own. The argument names the one that it must not be in."""

import fcntl
import os
import signal
import socket
import struct
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
import snippets
from conftest import documents, read_shards, write_jsonl


def start_ray(outside, folder):
    assert outside.startswith("net:") and os.readlink("/proc/self/ns/net") != outside
    # `ip link set lo up`: SIOCSIFFLAGS with IFF_UP.
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, 0x8914, struct.pack("16sH22x", b"lo", 1))
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Otherwise Ray swaps a loopback address for one that it looks up.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    options = {"_node_ip_address": "127.0.0.1", "include_dashboard": False, "_temp_dir": folder}
    return ray.init("local", num_cpus=2, object_store_memory=100 << 20, **options)


def holder(path):
    """The process that has a file open."""
    for link in Path("/proc").glob("[0-9]*/fd/*"):
        with suppress(OSError):
            if link.readlink() == path:
                return int(link.parts[2])
    return None


def kill_part_way(job, out):
    """Kills the worker that packs part 1, once it has written some shards. Returns whether that was in time."""
    worker = None
    while not job.done() and not (worker and (out / "00001-00003.tokens.npy").exists()):
        worker = worker or holder(out / ".parts/00001/journal")
        time.sleep(0.001)
    if job.done():
        return False
    os.kill(worker, signal.SIGKILL)
    return not (out / ".parts/00001.json").exists()


def check_pack():
    # Only now, since it imports Ray.
    import tok.ray

    sizes = [300, 6000, 0, 500]
    inputs = [write_jsonl(Path(f"{at}.jsonl"), documents(size, at)) for at, size in enumerate(sizes)]
    packer = tok.Packer(tok.load("r50k_base"), shard_tokens=4000)
    whole = packer.pack(inputs, "whole")
    # Should the worker ever finish first, the job starts over.
    for out in (Path(f"out-{attempt}").resolve() for attempt in range(10)):
        with ThreadPoolExecutor() as pool:
            job = pool.submit(tok.ray.pack, packer, inputs, out)
            in_time = kill_part_way(job, out)
            manifest = job.result()
        if in_time:
            break
    assert in_time
    assert read_shards(out) == read_shards(Path("whole"))
    assert (manifest["documents"], manifest["tokens"]) == (sum(sizes), whole["tokens"])
    named = {shard[file]["name"] for shard in manifest["shards"] for file in ["data", "index"]}
    assert {path.name for path in out.iterdir()} == named | {"manifest.json", ".parts"}
    assert tok.ray.pack(packer, inputs, out) == manifest

    with pytest.raises(tok.Error, match="another tokenizer"):
        tok.ray.pack(tok.Packer(tok.load("p50k_base"), shard_tokens=4000), inputs, out)
    inputs[0].write_text("{")
    with pytest.raises(tok.Error, match="0.jsonl, which has changed"):
        tok.ray.pack(packer, inputs, out)
    with pytest.raises(tok.Error, match="0.jsonl: line 1"):
        tok.ray.pack(packer, inputs[:1], "bad")


if __name__ == "__main__":
    # The paths of Ray's sockets must be short.
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder,
        start_ray(sys.argv[1], folder) as context,
    ):
        assert context["node_ip_address"] == "127.0.0.1"
        check_pack()
        snippets.run("python.md", with_ray=True)
