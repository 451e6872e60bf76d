"""Real models and the libraries around transformers give the same results on tok as on the stock backend."""

import random
import sys
import warnings
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoTokenizer, pipeline

from tok.transformers import FallbackWarning, accelerate, is_accelerated, patch

MODELS = ["google-bert/bert-base-cased", "FacebookAI/roberta-base", "openai-community/gpt2"]
MODELS += ["google-t5/t5-small", "FacebookAI/xlm-roberta-base", "HuggingFaceTB/SmolLM2-135M-Instruct"]
WINDOWS = {"truncation": True, "max_length": 32, "stride": 5, "return_overflowing_tokens": True}


def compare(name: str, texts: list[str]) -> None:
    both = [AutoTokenizer.from_pretrained(name, add_prefix_space=True) for _ in range(2)]
    assert is_accelerated(accelerate(both[1]))
    calls: list[tuple[list[Any], dict[str, Any]]] = [
        ([texts], {"split_special_tokens": True}),
        ([texts, texts[::-1]], {**WINDOWS, "padding": True, "padding_side": "left"}),
        ([[text.split() for text in texts]], {**WINDOWS, "is_split_into_words": True}),
    ]
    for tokenizer in both:
        tokenizer.add_special_tokens({"pad_token": "<|pad|>"})
        tokenizer.add_tokens(["the", "Deb ian"])
    for inputs, options in calls:
        theirs, ours = (
            it(*inputs, return_special_tokens_mask=True, return_token_type_ids=True, **options) for it in both
        )
        assert ours.data == theirs.data, (name, options)
        for method in ["tokens", "word_ids", "sequence_ids"]:
            rows = range(len(theirs.encodings))
            assert all(getattr(ours, method)(at) == getattr(theirs, method)(at) for at in rows), (
                name,
                method,
            )
        assert both[1].batch_decode(theirs["input_ids"]) == both[0].batch_decode(theirs["input_ids"]), name
    theirs, ours = (
        it(texts, padding=True, truncation=True, max_length=32, return_tensors="pt") for it in both
    )
    torch.testing.assert_close(ours.to("cpu").data, theirs.data)
    assert both[1].batch_decode(ours["input_ids"], True) == both[0].batch_decode(ours["input_ids"], True), (
        name
    )
    with torch.device("meta"):
        assert both[1](texts[0], return_tensors="pt")["input_ids"].is_meta


def jobs(texts: list[str], on_tok: bool) -> list[Any]:
    tagger = pipeline("token-classification", "dslim/bert-base-NER", aggregation_strategy="simple")
    embedder, tokenizer = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2"), tagger.tokenizer
    assert is_accelerated(tokenizer) == is_accelerated(embedder.tokenizer) == on_tok

    def encode(rows: Any) -> Any:
        assert is_accelerated(tokenizer) == on_tok
        return tokenizer(rows["text"], truncation=True)

    mapped = datasets.Dataset.from_dict({"text": texts}).map(encode, batched=True, num_proc=2)
    entities = tagger("Björk Guðmundsdóttir sang in Reykjavík for UNESCO.")
    assert entities
    return [mapped.to_dict(), entities, embedder.encode(texts[:8])]


def main() -> None:
    warnings.simplefilter("error", FallbackWarning)
    lines = [
        line for line in Path(sys.argv[1]).read_text(encoding="utf-8").split("\n") if 0 < len(line) < 200
    ]
    texts = random.Random(0).sample(lines, 300)
    for name in MODELS:
        compare(name, texts)
    theirs = jobs(texts, False)
    patch()
    np.testing.assert_equal(jobs(texts, True), theirs)
    print(
        f"{len(MODELS)} tokenizers, datasets.map in two processes, a pipeline and sentence-transformers agree"
    )


if __name__ == "__main__":
    main()
