"""A version of tokenizers that tok doesn't know stays as it is. .ci/python runs this under each kind of version."""

import pickle
import warnings

import tokenizers

from tok.transformers import FallbackWarning, accelerate, is_accelerated

JSON = """{"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {"a": 0, "b": 1}, "unk_token": "a"}}"""


def test_only_known_versions_are_accelerated():
    stock, is_known = (
        tokenizers.Tokenizer.from_str(JSON),
        tokenizers.__version__[:4] in ("0.21", "0.22", "0.23"),
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FallbackWarning)
        ours = accelerate(stock)
    assert is_accelerated(ours) == is_accelerated(pickle.loads(pickle.dumps(ours))) == is_known
    assert (ours is stock) != is_known
    assert [tokenizers.__version__ in str(it.message) for it in caught] == ([] if is_known else [True])
