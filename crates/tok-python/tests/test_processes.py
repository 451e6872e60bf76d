"""Pickles, threads, fork and Ctrl-C. Nothing here depends on how fast the machine is."""

import itertools
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from conftest import read_shards, write_jsonl

import tok
from tok.mutators import Example, Pipeline


def again(value):
    return pickle.loads(pickle.dumps(value))


def shout(example, rng):
    return Example(example.text.upper())


def test_objects_pickle(bert, gpt2, tmp_path):
    assert again(bert).encode_full("Token") == again(bert.encode_full("Token"))
    assert again(gpt2).fingerprint == gpt2.fingerprint
    assert again(gpt2.encode_batch(["Hello"])).tolist() == [[15496]]
    encoder = again(tok.BatchEncoder(gpt2, pad_id=7, pad_to=3, pad_side="left", threads=2))
    assert again(encoder.encode_batch(["Hello"])).input_ids.tolist() == [[7, 7, 15496]]
    chat = again(tok.Chat(gpt2, template="{{ a }}{{ add_generation_prompt }}", variables={"a": 1}))
    assert chat.render([{"role": "user", "content": ""}]) == "1False"
    assert again(tok.WordTokenizer("tweet", lowercase=True, mwe=[["a", "b"]])).tokenize("A B") == ["a_b"]
    assert list(again(Pipeline("word_reverse", shout)).apply([[Example("a b")]])) == [[Example("B A")]]
    manifest = again(tok.Packer(gpt2, eos_id=5)).pack(
        write_jsonl(tmp_path / "a.jsonl", [""]), tmp_path / "out"
    )
    assert manifest["eos_id"] == 5

    first, *rest = gpt2.encode("🙂")
    stream = gpt2.decode_stream()
    assert stream.push(first) == ""
    assert "".join(map(again(stream).push, rest)) == "🙂"


def test_threads_share_objects(bert, reference, texts):
    expected = [row.ids for row in reference.encode_batch_fast(texts)]
    episodes = Pipeline(shout).apply([[Example(f"a{number}")] for number in range(800)])

    def work(_):
        assert bert.encode_batch(texts).tolist() == expected
        assert [bert.encode(text) for text in texts[:200]] == expected[:200]
        return [episode[0].text for episode in episodes]

    with ThreadPoolExecutor(8) as pool:
        found = list(itertools.chain.from_iterable(pool.map(work, range(8))))
    assert sorted(found) == sorted(f"A{number}" for number in range(800))


@contextmanager
def when_the_gil_is_free(action):
    """Runs `action` on another thread. Switching is off, so it waits until this thread lets go of the GIL."""
    interval, go = sys.getswitchinterval(), threading.Event()
    thread = threading.Thread(target=lambda: go.wait() and action())
    sys.setswitchinterval(1000)
    thread.start()
    go.set()
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        thread.join()


@pytest.mark.parametrize("size", [1000, 100_000])
def test_the_gil_is_released(gpt2, size):
    ran, deadline = [], time.monotonic() + 60
    with when_the_gil_is_free(lambda: ran.append(True)):
        while not ran and time.monotonic() < deadline:
            gpt2.encode("a " * size)
        assert ran


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_parallel_work_goes_on_after_fork(bert, texts, tmp_path):
    file = write_jsonl(tmp_path / "in.jsonl", texts)

    def work(name):
        tok.Packer(bert).pack(file, tmp_path / name)
        return (
            bert.encode_batch(texts).tolist(),
            bert.count(" ".join(texts)),
            tok.BatchEncoder(bert).encode_batch(texts).input_ids.tolist(),
            tok.train(texts, vocab_size=300).fingerprint,
            read_shards(tmp_path / name),
        )

    def keep_busy():
        while not done.is_set():
            bert.encode_batch(texts)

    expected, done = work("parent"), threading.Event()
    busy = threading.Thread(target=keep_busy)
    busy.start()
    try:
        for name in ["first", "second", "third"]:
            child = multiprocessing.get_context("fork").Process(
                target=lambda name=name: sys.exit(work(name) != expected)
            )
            child.start()
            child.join(120)
            child.kill()
            assert child.exitcode == 0
    finally:
        done.set()
        busy.join()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_never_inherits_a_table_that_is_half_made():
    ids = [13225] * 100
    for _ in range(10):
        # The first long decoding makes a table, and the fork comes as soon as that lets go of the GIL.
        fresh = tok.load("o200k_base")
        child = multiprocessing.get_context("fork").Process(target=fresh.decode, args=[ids])
        with when_the_gil_is_free(child.start):
            assert fresh.decode(ids) == "Hello" * 100
        child.join(30)
        child.kill()
        assert child.exitcode == 0


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="it counts threads through /proc")
def test_pools_are_few_and_no_larger_than_the_machine(gpt2):
    def count():
        return len(os.listdir("/proc/self/task"))

    most, deadline = count() + 3 * (os.cpu_count() + 1), time.monotonic() + 5
    for threads in range(1, 60):
        assert gpt2.encode_batch(["Hello"] * 10_000, threads=threads).ids.tolist() == [15496] * 10_000
    while count() > most and time.monotonic() < deadline:
        time.sleep(0.01)
    assert count() <= most


@pytest.fixture
def ctrl_c():
    # A process that a script started in the background ignores it.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: os.kill(os.getpid(), signal.SIGINT)
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_endless_work(ctrl_c):
    for endless in [
        lambda: tok.train(itertools.repeat("some words")),
        lambda: next(Pipeline("sample(rate=0)").apply(itertools.repeat([Example("a")]))),
    ]:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, ctrl_c).start()
            endless()


def test_ctrl_c_stops_a_batch(gpt2, ctrl_c):
    # It runs no Python, so `results` grows unless the call itself raises.
    results, batch = [], ["語 " * 1000] * 100_000
    with pytest.raises(KeyboardInterrupt), when_the_gil_is_free(ctrl_c):
        results.extend(map(gpt2.encode_batch, [batch]))
    assert not results
    assert gpt2.encode_batch(["Hello"] * 20_000).ids.tolist() == [15496] * 20_000


def test_ctrl_c_stops_reading_ids(gpt2, ctrl_c):
    # The kernel sends the signal, so no Python runs unless the call looks. Reading to the end gives a TypeError.
    before, ids = signal.signal(signal.SIGALRM, signal.default_int_handler), [0] * 2**25 + [None]
    with pytest.raises(KeyboardInterrupt) as raised:
        signal.setitimer(signal.ITIMER_REAL, 0.001)
        gpt2.decode(ids)
    signal.signal(signal.SIGALRM, before)
    assert raised.value.__context__ is None


def test_ctrl_c_stops_a_pack_job_and_frees_its_folder(gpt2, ctrl_c, tmp_path):
    os.mkfifo(endless := tmp_path / "endless.jsonl")

    def feed():
        with pytest.raises(BrokenPipeError), endless.open("w") as pipe:
            ctrl_c()
            while True:
                pipe.write('{"text": "words"}\n')

    feeder = threading.Thread(target=feed)
    feeder.start()
    with pytest.raises(KeyboardInterrupt):
        tok.Packer(gpt2).pack(endless, tmp_path / "out")
    feeder.join()
    assert tok.Packer(gpt2).pack(write_jsonl(tmp_path / "a.jsonl", ["a"]), tmp_path / "out")["documents"] == 1
