"""Fixtures that need no network: a made-up corpus, and a tokenizer that the library tokenizers trains on it."""

import json
import os
import random
from itertools import pairwise

os.environ["TOKENIZERS_PARALLELISM"] = "false"

import numpy as np
import pytest
import tokenizers

import tok


def documents(count, seed=0):
    rng = random.Random(seed)
    syllables = ["to", "ken", "ize", "ra", "un", "Der", "st", "an", "42", *"éß語🙂d1,.\n"]
    words = ["".join(rng.choices(syllables, k=rng.randint(1, 3))) for _ in range(500)]
    return [" ".join(rng.choices(words, k=rng.randrange(120))) for _ in range(count)]


def write_jsonl(path, texts):
    path.write_text("".join(json.dumps({"id": 1, "text": text}) + "\n" for text in texts))
    return path


def read_shards(folder):
    """Every document's ids, by way of numpy."""
    found = []
    for shard in json.loads((folder / "manifest.json").read_text())["shards"]:
        ids, boundaries = (np.load(folder / shard[file]["name"]) for file in ["data", "index"])
        found += [ids[start:end].tolist() for start, end in pairwise(boundaries)]
    return found


@pytest.fixture(scope="session")
def texts():
    return documents(1500)


@pytest.fixture(scope="session")
def bert_json(texts):
    built = tokenizers.Tokenizer(tokenizers.models.WordPiece(unk_token="[UNK]"))
    built.normalizer = tokenizers.normalizers.BertNormalizer()
    built.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    built.decoder = tokenizers.decoders.WordPiece()
    built.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    trainer = tokenizers.trainers.WordPieceTrainer(
        vocab_size=150, special_tokens=special, show_progress=False
    )
    built.train_from_iterator(texts, trainer)
    return built.to_str()


@pytest.fixture
def reference(bert_json):
    return tokenizers.Tokenizer.from_str(bert_json)


@pytest.fixture(scope="session")
def bert(bert_json):
    return tok.Tokenizer.from_bytes(bert_json.encode())


@pytest.fixture(scope="session")
def gpt2():
    return tok.load("r50k_base")
