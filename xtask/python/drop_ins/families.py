"""transformers' common tests for five families. their_tests.py copies this file among them."""

import importlib
import os
import unittest
from collections.abc import Iterator
from typing import Any

import pytest
import transformers

from tok.transformers import _mirror, is_accelerated, patch

common: Any = importlib.import_module("tests.test_tokenization_common")
IS_VERSION_4 = transformers.__version__.startswith("4.")
FAMILIES = {
    "Bert": "google-bert/bert-base-uncased",
    "Roberta": "FacebookAI/roberta-base",
    "GPT2": "openai-community/gpt2",
    "T5": "google-t5/t5-small",
    "XLMRoberta": "FacebookAI/xlm-roberta-base",
}
pytestmark = pytest.mark.filterwarnings("error::tok.transformers.FallbackWarning")


@pytest.fixture(autouse=True, scope="class")
def backend() -> Iterator[None]:
    if os.environ["ON_TOK"]:
        patch()
        # Each test loads its tokenizers anew. This keeps tok's copies of them until the family is done.
        vars(_mirror)["built"] = {}
        assert is_accelerated(transformers.AutoTokenizer.from_pretrained(FAMILIES["Bert"]))
    yield


def family(name: str, model: str) -> type:
    fast = getattr(transformers, f"{name}TokenizerFast")

    class Family(common.TokenizerTesterMixin, unittest.TestCase):
        tokenizer_class = rust_tokenizer_class = fast
        from_pretrained_id = model
        # Version 4 also has tokenizers in Python, which are not ours to replace.
        test_slow_tokenizer = False

        @classmethod
        def setUpClass(cls) -> None:
            super().setUpClass()
            if IS_VERSION_4:
                fast.from_pretrained(model).save_pretrained(cls.tmpdirname)

    return Family


globals().update({name: family(name, model) for name, model in FAMILIES.items()})
if not IS_VERSION_4:
    Backend = common.TokenizersBackendCommonTest
