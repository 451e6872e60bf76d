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
KEYS = {"num_beams": "beams", "penalty_alpha": "alpha"}
REQUESTS = [{KEYS.get(key, key): case[key] for key in case if key not in ("ids", "logits")} for case in CASES]


@pytest.fixture(scope="module")
def generator():
    letters = tokenizers.models.BPE({chr(ord("a") + id): id for id in range(24)}, [])
    stock = tokenizers.Tokenizer(letters)
    stock.decoder = tokenizers.decoders.Fuse()
    return tok.Generator(MODEL, tokenizer=tok.Tokenizer.from_bytes(stock.to_str().encode()))


def test_batches_streams_and_threads_give_transformers_ids(generator):
    prompts, expected = REQUESTS, [case["ids"] for case in CASES]
    assert len(expected) > 2
    assert [it.ids for it in generator.generate_batch(prompts, max_new_tokens=14)] == expected
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda it: generator.generate(it, max_new_tokens=14).ids, prompts)) == expected
    longest = max(range(len(expected)), key=lambda at: len(expected[at]))
    request = {**prompts[longest], "prompt": generator.tokenizer.decode(prompts[longest]["prompt"])}
    parts = list(generator.stream(request, max_new_tokens=14, logprobs=0))
    assert "".join(part.text for part in parts) == generator.tokenizer.decode(expected[longest])
    assert sum(len(part.logprobs) for part in parts) == len(expected[longest]) > 5


def test_several_answers_are_those_of_their_seeds(generator):
    options = {"temperature": 9, "max_tokens": 8, "eos_id": []}
    result = generator.generate("a", n=3, seed=4, **options)
    expected = [generator.generate("a", seed=seed, **options).ids for seed in (4, 5, 6)]
    assert [(it.index, it.ids) for it in result.choices] == list(enumerate(expected))
    assert result.ids == expected[0] != expected[1]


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
        generator.generate("a", max_token=1)
    with pytest.raises(tok.Error, match="paraphrase: model=./none"):
        Pipeline("paraphrase(model=./none)")
