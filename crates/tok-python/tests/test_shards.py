"""The reader of shards, held to numpy's reading of the same files."""

import multiprocessing
import operator
import pickle

import numpy as np
import pytest
from conftest import documents, read_shards, write_jsonl

import tok


@pytest.fixture(scope="module")
def packed(tmp_path_factory, gpt2):
    folder = tmp_path_factory.mktemp("packed")
    (folder / "corpus").mkdir()
    write_jsonl(folder / "corpus/in.jsonl", documents(200))
    for format in ["npy", "megatron"]:
        tok.Packer(gpt2, format=format, shard_tokens=3000, bos_id=7).pack(folder / "corpus", folder / format)
    return folder


@pytest.mark.parametrize("format", ["npy", "megatron"])
def test_documents_and_windows(packed, format, gpt2):
    shards, expected = tok.Shards(packed / format), read_shards(packed / "npy")
    assert expected == [[7, *gpt2.encode(text), 50256] for text in documents(200)]
    assert len(shards.manifest["shards"]) > 3
    assert [ids.tolist() for ids in shards] == expected
    assert (shards[-1].tolist(), shards[np.int64(3)].dtype) == (expected[-1], np.int64)
    for length, stride in [(129, 128), (7000, None), (1, 5000)]:
        views = np.lib.stride_tricks.sliding_window_view(np.concatenate(expected), length)
        assert np.array_equal(list(shards.windows(length, stride=stride)), views[:: stride or length])
    assert len(shards.windows(10**9)) == 0


def test_mistakes(packed, tmp_path):
    shards = tok.Shards(packed / "npy")
    for index in [200, -201]:
        with pytest.raises(IndexError):
            shards[index]
    with pytest.raises(tok.Error, match="at least 1"):
        shards.windows(0)
    with pytest.raises(FileNotFoundError, match=r"manifest\.json"):
        tok.Shards(tmp_path)


def test_a_worker_gets_the_path_and_not_the_ids(packed, monkeypatch):
    monkeypatch.chdir(packed)
    windows = tok.Shards("npy").windows(64)
    monkeypatch.chdir(packed / "corpus")
    assert len(pickle.dumps(windows)) < 1000
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert np.array_equal(pool.apply(operator.getitem, (windows, 50)), windows[50])


def test_a_shuffle_keeps_the_documents(packed, gpt2, tmp_path):
    packer = pickle.loads(pickle.dumps(tok.Packer(gpt2, bos_id=7, shuffle=True, seed=3)))
    assert packer.pack(packed / "corpus", tmp_path)["shuffle"] == 3
    shuffled, in_order = read_shards(tmp_path), read_shards(packed / "npy")
    assert shuffled != in_order and sorted(shuffled) == sorted(in_order)
    with pytest.raises(tok.Error, match="shuffle"):
        tok.Packer(gpt2, seed=3)
