"""`tok.Generator`, on tok-lm's tiny GPT-2. The expected ids are those that transformers gave."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tokenizers

import tok
from tok.mutators import Pipeline

MODEL = Path(__file__).parents[2] / "tok-lm/tests/tiny/gpt2"
CASES = [json.loads(line) for line in (MODEL / "cases.jsonl").read_text().splitlines()]
GREEDY = [case for case in CASES if not case.get("num_beams") and not case.get("penalty_alpha")]


@pytest.fixture(scope="module")
def generator():
    letters = tokenizers.models.BPE({chr(ord("a") + id): id for id in range(24)}, [])
    stock = tokenizers.Tokenizer(letters)
    stock.decoder = tokenizers.decoders.Fuse()
    return tok.Generator(MODEL, tokenizer=tok.Tokenizer.from_bytes(stock.to_str().encode()))


def test_batches_streams_and_threads_give_transformers_ids(generator):
    prompts, expected = [case["prompt"] for case in GREEDY], [case["ids"] for case in GREEDY]
    assert len(expected) > 2
    assert [it.ids for it in generator.generate_batch(prompts, max_new_tokens=14)] == expected
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda it: generator.generate(it, max_new_tokens=14).ids, prompts)) == expected
    parts = list(generator.stream(generator.tokenizer.decode(prompts[0]), max_new_tokens=14, logprobs=0))
    assert "".join(part.text for part in parts) == generator.tokenizer.decode(expected[0])
    assert [len(part.logprobs) for part in parts] == [1] * len(expected[0])


def test_options_constrain_and_faults_are_named(generator):
    result = generator.generate("a", regex="[d-f]{3}", logit_bias={3: float("-inf"), 4: -100})
    assert (result.text, result.finish) == ("fff", "eos")
    assert [it.finish for it in generator.generate_batch([[99], "a"], max_new_tokens=0)] == [
        "error",
        "length",
    ]
    with pytest.raises(tok.Error, match="99"):
        generator.generate([99])
    with pytest.raises(TypeError, match="max_tokens"):
        generator.generate("a", max_tokens=1)
    with pytest.raises(tok.Error, match="paraphrase: model=./none"):
        Pipeline("paraphrase(model=./none)")
