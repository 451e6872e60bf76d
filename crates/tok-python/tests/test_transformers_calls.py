"""transformers' own methods on an accelerated tokenizer, against the same on a stock one."""

import copy
import itertools
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType

import jinja2
import numpy as np
import pytest
import transformers
from backends import TEXTS, fields, stock_json  # noqa: F401
from tokenizers import Tokenizer
from transformers import BatchEncoding, PreTrainedTokenizerFast

from tok.transformers import accelerate, is_accelerated, patch, unpatch

pytestmark = pytest.mark.filterwarnings("error::tok.transformers.FallbackWarning")
transformers.logging.set_verbosity_error()

WORDS = [text.split() for text in TEXTS]
INPUTS = [
    (TEXTS,),
    (tuple(TEXTS[:2]),),
    (TEXTS, TEXTS[::-1]),
    ([("to", "ken"), "ize"],),
    *((text,) for text in TEXTS[:5]),
    (TEXTS[4], TEXTS[5]),
    ("to", ""),
    *([([],), (None,), ([1],), (TEXTS, "to"), (TEXTS, TEXTS[1:]), ("\ud800",), ("to", ["ken"])]),
]
SPLIT_INPUTS = [(WORDS,), (WORDS[4],), (WORDS[4], WORDS[5]), (WORDS, WORDS[::-1]), (WORDS[4], []), ([[]],)]
FORMS = [
    {},
    {"add_special_tokens": False, "return_token_type_ids": True, "return_attention_mask": False},
    {"padding": True, "return_special_tokens_mask": True, "return_offsets_mapping": True},
    {"padding": True, "truncation": True, "max_length": 19, "return_tensors": "np"},
    {"padding": "max_length", "max_length": 60, "padding_side": "left", "return_token_type_ids": True},
    {"padding": "longest", "pad_to_multiple_of": 8, "return_tensors": "np", "return_offsets_mapping": True},
    {"truncation": "only_first", "max_length": 40, "stride": 2},
    {"max_length": 17},
    {"return_tensors": "np"},
    {"split_special_tokens": True},
    {"return_overflowing_tokens": True, "max_length": 17},
    {"return_length": True},
    {"padding": "sideways"},
]


def make(json, kind=PreTrainedTokenizerFast):
    stock = Tokenizer.from_str(json)
    return kind(tokenizer_object=stock, pad_token=stock.id_to_token(0), eos_token=stock.id_to_token(1))


@pytest.fixture
def both(stock_json):  # noqa: F811
    return make(stock_json), accelerate(make(stock_json))


@pytest.fixture
def berts(bert_json):
    return make(bert_json), accelerate(make(bert_json))


def plain(value):
    """All that a program can see of a result."""
    if isinstance(value, BatchEncoding):
        data = [(key, plain(item)) for key, item in value.items()]
        # A window that is a row of its own has no further ones.
        rows = [fields(it)[: 1 if "overflow_to_sample_mapping" in value else None] for it in value.encodings]
        return type(value), data, value.n_sequences, type(value.encodings), rows
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.flags.writeable, list(map(plain, value))
    return value


def outcome(tokenizer, method, *inputs, **form):
    try:
        result = getattr(tokenizer, method)(*inputs, **form)
    except BaseException as error:  # noqa: BLE001 - tokenizers' panics are no Exception
        return type(error).__name__, str(error)
    backend = tokenizer.backend_tokenizer
    return plain(result), backend.truncation, backend.padding, backend.encode_special_tokens


def agree(both, method, *inputs, **form):
    theirs, ours = (outcome(it, method, *inputs, **form) for it in both)
    assert ours == theirs, (method, inputs, form)


def is_native(batch):
    return "_call" in vars(batch)


@pytest.mark.parametrize("method", ["__call__", "encode"])
def test_every_form_gives_the_stock_result(both, method):
    for form, inputs in itertools.product(FORMS, INPUTS):
        agree(both, method, *inputs, **form)
    for form, inputs in itertools.product(FORMS[:5], SPLIT_INPUTS):
        agree(both, method, *inputs, is_split_into_words=True, **form)
    assert all(is_native(both[1](TEXTS, **form)) for form in FORMS[:6])


def test_encodings_are_made_when_asked_for(berts):
    theirs, ours = (it(TEXTS[4:6], padding=True) for it in berts)
    assert "_encodings" not in vars(ours)
    for other in [copy.copy(ours), copy.deepcopy(ours), pickle.loads(pickle.dumps(ours)), ours]:
        assert other.is_fast and other == theirs
        assert (other.word_ids(1), other.char_to_token(1, 9)) == (
            theirs.word_ids(1),
            theirs.char_to_token(1, 9),
        )
    assert ours.encodings is ours.encodings and not BatchEncoding({"a": 1}).is_fast


CHANGES = [
    lambda it: setattr(it, "padding_side", "left"),
    lambda it: setattr(it, "truncation_side", "left"),
    lambda it: setattr(it, "model_max_length", 7),
    lambda it: setattr(it, "pad_token", "[UNK]"),
    lambda it: setattr(it, "_pad_token_type_id", 2),
    lambda it: setattr(it, "split_special_tokens", True),
    lambda it: it.add_special_tokens({"pad_token": "<new>"}),
    lambda it: it.add_tokens(["ken ize"]),
    lambda it: it.model_input_names.remove("attention_mask"),
    lambda it: setattr(it.backend_tokenizer.normalizer, "lowercase", False),
    lambda it: setattr(it, "_convert_encoding", lambda encoding, **_: ({"input_ids": [[1]]}, [encoding])),
]


@pytest.mark.parametrize("change", CHANGES)
def test_a_call_follows_every_change(berts, change):
    texts, form = ["Der token ize [SEP] " * 9, "to"], {"padding": True, "truncation": True}
    for it in berts:
        it.model_max_length, it.model_input_names = 30, ["input_ids", "token_type_ids", "attention_mask"]
    before = outcome(berts[1], "__call__", texts, **form)
    for it in berts:
        change(it)
    agree(berts, "__call__", texts, **form)
    assert outcome(berts[1], "__call__", texts, **form) != before


def test_a_class_that_overrides_a_step_keeps_it(bert_json):
    class Shouting(PreTrainedTokenizerFast):
        def _encode_plus(self, text, *args, **kwargs):
            return super()._encode_plus(f"{text} 42", *args, **kwargs)

        def _decode(self, *args, **kwargs):
            return super()._decode(*args, **kwargs).upper()

    both = make(bert_json, Shouting), accelerate(make(bert_json, Shouting))
    for method, given in [("__call__", "to"), ("encode", "to"), ("decode", [50]), ("batch_decode", [[50]])]:
        agree(both, method, given)
    assert not is_native(both[1]("to"))


def test_warnings_are_the_stock_ones(berts):
    for it in berts:
        it.model_max_length = 5
        it("to"), it(TEXTS, verbose=False), it(TEXTS, truncation=True)
        assert not it.deprecation_warnings
        it(TEXTS)
        assert list(it.deprecation_warnings) == ["sequence-length-is-longer-than-the-specified-maximum"]
        for _ in range(2):
            with pytest.warns(UserWarning, match="max_length"):
                it(TEXTS, padding=True, max_length=9)


def test_a_class_that_sets_its_post_processor_in_each_call(texts):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *sorted(set("".join(texts[:50])))]
    vocab = [(piece, -1.0) for piece in pieces]
    both = [
        transformers.MBartTokenizer(vocab=list(vocab), src_lang="en_XX", tgt_lang="ro_RO") for _ in range(2)
    ]
    accelerate(both[1])
    earlier = [it(TEXTS) for it in both]
    for language in ["de_DE", "en_XX", "de_DE"]:
        for it in both:
            it.src_lang = language
            it.set_tgt_lang_special_tokens("fr_XX")
        agree(both, "encode", TEXTS[4])
        agree(both, "__call__", TEXTS, padding=True)
        agree(both, "__call__", TEXTS[4], text_target=TEXTS[5])
    assert is_native(both[1](TEXTS)) and plain(earlier[0]) == plain(earlier[1])


def test_a_large_batch_on_all_threads(berts, texts, monkeypatch):
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "true")
    ours = berts[1](texts, truncation=True, max_length=99, padding=True)
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    assert is_native(ours) and ours == berts[0](texts, truncation=True, max_length=99, padding=True)


def test_threads_keep_their_own_keywords(berts, texts):
    def lengths(wanted):
        return {len(berts[1](" ".join(texts[:20]), max_length=wanted)["input_ids"]) for _ in range(60)}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lengths, range(10, 14))) == [{10}, {11}, {12}, {13}]


@pytest.mark.parametrize("cleans", [False, True])
def test_decoding_gives_the_stock_result(both, cleans):
    for it in both:
        it.clean_up_tokenization_spaces = cleans
    rows = both[0]([*TEXTS, "to , ken ."], padding=True)["input_ids"]
    given = [
        rows,
        rows[-1],
        tuple(rows[4]),
        np.array(rows),
        np.array(rows[4], np.int32),
        list(np.array(rows)),
    ]
    given += [7, [], [[]], [5, 99999], [[5, 99999], [6]], [-100], [[-100]], [1.5], "to", np.array([[7], [8]])]
    forms = [{}, {"skip_special_tokens": True}, {"clean_up_tokenization_spaces": not cleans}, {"other": 1}]
    for method, ids, form in itertools.product(["decode", "batch_decode"], given, forms):
        theirs, ours = (outcome(it, method, ids, **form)[0] for it in both)
        assert ours == theirs, (method, ids, form)


TEMPLATE = """{% if tools %}{{ tools | tojson(indent=1) }}{% endif %}
{% for m in messages %}
{% if m.role == 'nobody' %}{{ raise_exception('no such role') }}{% endif %}
{{ m.role }} {{ m.content }} {{ m.tool_calls }} {{ m.thinking }} {{ extra }}{{ eos_token }}
{% endfor %}{% if add_generation_prompt %}to{% endif %}"""
CALL = {"function": {"name": "f", "arguments": '{"a": 1}'}, "numbers": [1.0, 2**40, True, None]}
CHAT = [
    {"role": "human", "content": [{"type": "text", "text": "token <s> é"}], "tool_calls": []},
    {"role": "assistant", "content": "ize", "tool_calls": [CALL], "reasoning": "un", "name": None},
]


def test_a_chat_is_rendered_by_tok_as_by_jinja2(berts, monkeypatch):
    forms = [
        {},
        {"tokenize": False, "add_generation_prompt": True, "tools": [CALL]},
        {"continue_final_message": True, "return_tensors": "np", "extra": {1: "x"}},
    ]
    chats = [CHAT, [CHAT, CHAT[::-1]]]
    cases = [(chat, {"chat_template": TEMPLATE, **form}) for chat, form in itertools.product(chats, forms)]
    expected = [outcome(berts[0], "apply_chat_template", chat, **form)[0] for chat, form in cases]
    monkeypatch.delattr(jinja2.Template, "render")
    assert [outcome(berts[1], "apply_chat_template", chat, **form)[0] for chat, form in cases] == expected
    with pytest.raises(AttributeError):
        berts[0].apply_chat_template(CHAT, chat_template=TEMPLATE)


def test_what_tok_cannot_render_is_left_to_jinja2(berts, monkeypatch):
    for extra in [(1, 2), 2**200, "\ud800", MappingProxyType({"a": 1})]:
        agree(berts, "apply_chat_template", CHAT, chat_template=TEMPLATE, tokenize=False, extra=extra)
    agree(berts, "apply_chat_template", [{"role": "nobody"}], chat_template=TEMPLATE)
    masked = "{% for m in messages %}to {% generation %}{{ m.role }}{% endgeneration %} {% endfor %}"
    agree(
        berts,
        "apply_chat_template",
        CHAT,
        chat_template=masked,
        return_dict=True,
        return_assistant_tokens_mask=True,
    )
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "EAST-11")
        time.tzset()
        for template in ["{{ 'to ken' | wordwrap(3) }}", "{% if %}", "{{ strftime_now('%H') }}"]:
            agree(berts, "apply_chat_template", CHAT, chat_template=template, tokenize=False)
    time.tzset()


def test_patch_and_pickle(bert_json):
    patch()
    try:
        ours = make(bert_json)
    finally:
        unpatch()
    assert type(ours) is PreTrainedTokenizerFast and not is_accelerated(make(bert_json))
    assert is_native(ours("to")) and is_native(pickle.loads(pickle.dumps(ours))("to"))
