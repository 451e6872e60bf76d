"""What test_ray.py runs in a network namespace of its own. The argument names the one that it must not be in.

Ray's head runs here, and a second node in a further namespace. One cable joins the two, and neither has a route to
anything else.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import snippets
from conftest import documents, read_shards, write_jsonl

HEAD, OTHER = "10.213.0.1", "10.213.0.2"
STORE_BYTES = 100 << 20
# The exit status for a wrong result. Any other failure may be that of the cluster.
WRONG = 3


def network(process="self"):
    return os.readlink(f"/proc/{process}/ns/net")


def ip(*commands):
    for command in commands:
        subprocess.run(["ip", *command.split()], check=True)


def start_head(outside, folder):
    assert outside.startswith("net:") and network() != outside
    ip("link set lo up", "link add head type veth peer name other")
    ip(f"address add {HEAD}/30 dev head", "link set head up")
    # Ray would kill workers when other programs fill the machine's memory.
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_memory_monitor_refresh_ms="0")
    import ray

    options = {"_node_ip_address": HEAD, "include_dashboard": False, "_temp_dir": folder}
    # By default a dead node is noticed only after a quarter of a minute.
    options["_system_config"] = {"health_check_period_ms": 500}
    return ray.init("local", num_cpus=2, object_store_memory=STORE_BYTES, **options)


@contextmanager
def second_node(address):
    """A node with its own network and processes. Killing the one process that this gives kills them all."""
    script = f"""echo unshared && read cable_is_there && ip link set lo up
        ip address add {OTHER}/30 dev other && ip link set other up || exit
        exec "$0" -m ray.scripts.scripts start --block --address {address} --node-ip-address {OTHER} \\
            --num-cpus 1 --object-store-memory {STORE_BYTES} --disable-usage-stats >&2"""
    unshare = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*unshare, "sh", "-c", script, sys.executable], **pipes) as node:
        try:
            assert node.stdout.readline() == b"unshared\n" and network(node.pid) != network()
            # The cable goes with the node when that is killed, and the head must keep its address.
            ip(f"address add {HEAD}/32 dev lo")
            ip(f"link set other netns {node.pid}")
            node.stdin.write(b"\n")
            node.stdin.flush()
            while live_nodes() != {HEAD, OTHER}:
                assert node.poll() is None
                time.sleep(0.1)
            yield node
        finally:
            node.kill()


def live_nodes():
    import ray

    return {node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"]}


def at_work(node, out):
    """A process of the node that is packing a part, and that part's number."""
    theirs = network(node.pid)
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            for link in (process / "fd").iterdir() if network(process.name) == theirs else []:
                if (file := link.readlink()).name == "journal" and file.parents[1] == out / ".parts":
                    return int(process.name), file.parent.name
    return None


def kill_part_way(node, job, out):
    """Kills the node once it has written some shards of a part, and not all. Returns the first, if that was in time."""
    while not job.done():
        time.sleep(0.005)
        worker, part = at_work(node, out) or (None, None)
        if worker and (out / f"{part}-00003.tokens.npy").exists():
            os.kill(worker, signal.SIGSTOP)
            if not (out / f".parts/{part}.json").exists():
                first = out / f"{part}-00000.tokens.npy"
                written = first.stat().st_mtime_ns
                node.kill()
                return first, written
            os.kill(worker, signal.SIGCONT)
    return None


def check_pack(node):
    # Only now, since it imports Ray.
    import tok.ray

    sizes = [3000, 3000, 0, 3000, 500]
    Path("inputs").mkdir()
    inputs = [write_jsonl(Path(f"inputs/{at}.jsonl"), documents(size, at)) for at, size in enumerate(sizes)]
    packer = tok.Packer(tok.load("r50k_base"), shard_tokens=4000)
    whole = packer.pack(inputs, "whole")
    # Should the node ever get no part, or finish it first, the job starts over.
    for out in (Path(f"out-{attempt}").resolve() for attempt in range(10)):
        with ThreadPoolExecutor() as pool:
            job = pool.submit(tok.ray.pack, packer, "inputs", out, scheduling_strategy="SPREAD")
            killed = kill_part_way(node, job, out)
            manifest = job.result()
        if killed:
            break
    else:
        raise RuntimeError("the second node was never caught in the middle of a part")
    # The head went on from the dead node's shards.
    first, written = killed
    assert first.stat().st_mtime_ns == written
    while live_nodes() != {HEAD}:
        time.sleep(0.1)
    assert read_shards(out) == read_shards(Path("whole"))
    assert (manifest["documents"], manifest["tokens"]) == (sum(sizes), whole["tokens"])
    named = {shard[file]["name"] for shard in manifest["shards"] for file in ["data", "index"]}
    assert {path.name for path in out.iterdir()} == named | {"manifest.json", ".parts"}
    assert tok.ray.pack(packer, inputs, out) == manifest

    shuffling = tok.Packer(tok.load("r50k_base"), shuffle=True)
    assert tok.ray.pack(shuffling, inputs[3:], "a")["shards"] == shuffling.pack(inputs[3:], "b")["shards"]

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
        start_head(sys.argv[1], folder) as context,
        second_node(context["gcs_address"]) as node,
    ):
        try:
            check_pack(node)
            snippets.run("python.md", with_ray=True)
        except (AssertionError, ValueError, pytest.fail.Exception):
            traceback.print_exc()
            sys.exit(WRONG)
