"""The stand-in for tokenizers' backend, against the stock one. The golden suite `drop-ins` has the real models."""

import copy
import itertools
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import documents
from tokenizers import AddedToken, Encoding, Tokenizer, decoders, models, normalizers, processors, trainers
from tokenizers import pre_tokenizers as splitters

from tok import _vllm
from tok._tok import Row
from tok.transformers import FallbackWarning, accelerate, is_accelerated

pytestmark = pytest.mark.filterwarnings("error::tok.transformers.FallbackWarning")

FIELDS = ["ids", "type_ids", "tokens", "offsets", "word_ids", "sequence_ids", "special_tokens_mask"]
FIELDS += ["attention_mask", "n_sequences"]
TEXTS = ["", "to", "token  <mask> un\n", "ize ≳ ken </s> ra", *(text[:70] for text in documents(5, seed=3))]


def trained(kind, texts):
    special = {"special_tokens": ["<s>", "</s>", "<unk>"], "show_progress": False}
    if kind == "unigram":
        built, trainer = (
            Tokenizer(models.Unigram()),
            trainers.UnigramTrainer(vocab_size=80, unk_token="<unk>", **special),
        )
        built.pre_tokenizer, built.decoder = splitters.Metaspace(), decoders.Metaspace()
        pair = "$A:1 </s>:1 $B:0 </s>:0 <s>:2"
        built.post_processor = processors.TemplateProcessing("$A:1 </s>", pair, [("<s>", 0), ("</s>", 1)])
    else:
        alphabet = splitters.ByteLevel.alphabet()
        built, trainer = (
            Tokenizer(models.BPE()),
            trainers.BpeTrainer(vocab_size=320, initial_alphabet=alphabet, **special),
        )
        built.pre_tokenizer, built.decoder = splitters.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
        if kind != "bare":
            roberta = processors.RobertaProcessing(("</s>", 1), ("<s>", 0), add_prefix_space=True)
            built.post_processor = roberta if kind == "roberta" else processors.ByteLevel(trim_offsets=False)
    built.train_from_iterator(texts[:200], trainer)
    built.add_special_tokens([AddedToken("<mask>", lstrip=True)])
    return built


@pytest.fixture(scope="module", params=["bert", "roberta", "gpt2", "unigram", "bare"])
def stock_json(request, texts, bert_json):
    return bert_json if request.param == "bert" else trained(request.param, texts).to_str()


@pytest.fixture
def both(stock_json):
    return Tokenizer.from_str(stock_json), accelerate(Tokenizer.from_str(stock_json))


def fields(encoding):
    return [{name: getattr(it, name) for name in FIELDS} for it in [encoding, *encoding.overflowing]]


def outcome(call):
    try:
        return list(map(fields, call()))
    except BaseException as error:  # noqa: BLE001 - tokenizers' panics are no Exception
        return type(error).__name__, str(error)


@pytest.mark.parametrize("strategy", [None, "longest_first", "only_first", "only_second"])
@pytest.mark.parametrize("direction", ["left", "right"])
def test_every_field_is_the_stock_backends(both, strategy, direction):
    words = [text.split() for text in TEXTS]
    inputs = [(TEXTS, False), (list(itertools.product(TEXTS[:6], repeat=2)), False), (words, True)]
    inputs.append((list(zip(words, reversed(words), strict=True)), True))
    paddings = [
        None,
        {"pad_to_multiple_of": 8, "pad_type_id": 3},
        {"length": 20, "pad_id": 2, "pad_token": "P"},
    ]
    served = 0
    for (length, stride), padding, adds in itertools.product([(17, 0), (24, 3)], paddings, [True, False]):
        for it in both:
            it.enable_truncation(
                length, stride=stride, strategy=strategy, direction=direction
            ) if strategy else it.no_truncation()
            it.enable_padding(direction=direction, **padding) if padding else it.no_padding()
        for batch, is_split in inputs:
            for given in [batch, *([one] for one in batch)]:
                theirs, ours = (outcome(lambda it=it: it.encode_batch(given, is_split, adds)) for it in both)  # noqa: B023
                assert ours == theirs, given
                served += (
                    isinstance(ours, list) and type(both[1].encode_batch(given, is_split, adds)[0]) is Row
                )
    assert served > 200


def test_a_row_is_an_encoding(both):
    theirs, ours = (it.encode(TEXTS[4], TEXTS[5]) for it in both)
    assert type(ours) is Row and isinstance(ours, Encoding) and len(ours) == len(theirs)
    assert fields(pickle.loads(pickle.dumps(ours))) == fields(copy.deepcopy(ours)) == fields(theirs)
    for name, at in itertools.product(
        ["char_to_token", "char_to_word", "word_to_tokens", "word_to_chars"], range(75)
    ):
        assert getattr(ours, name)(at, 1) == getattr(theirs, name)(at, 1)
    assert fields(Encoding.merge([ours, ours])) == fields(Encoding.merge([theirs, theirs]))
    ours.truncate(5), theirs.truncate(5)
    assert fields(ours) == fields(theirs) and len(ours) == 5
    assert len({tuple(it.post_process(it.encode("to", add_special_tokens=False)).ids) for it in both}) == 1


def test_decoding_keeps_the_stock_conventions(both):
    theirs, ours = both
    for ids, skip in itertools.product(
        [*(theirs.encode(text).ids for text in TEXTS), [5, 99999, 1, 200]], [True, False]
    ):
        assert ours.decode(ids, skip) == theirs.decode(ids, skip)
        streams = [decoders.DecodeStream(ids=ids[:2], skip_special_tokens=skip) for _ in both]
        assert [streams[1].step(ours, id) for id in ids[2:]] == [
            streams[0].step(theirs, id) for id in ids[2:]
        ]
    for call, error in [
        (lambda: ours.decode([-1]), OverflowError),
        (lambda: ours.encode_batch([None]), TypeError),
    ]:
        with pytest.raises(error):
            call()


CHANGES = [
    lambda it: it.add_tokens(["Ize Ken", AddedToken("ra", single_word=True)]),
    lambda it: setattr(it, "normalizer", normalizers.NFC()),
    lambda it: setattr(it.normalizer, "lowercase", False),
    lambda it: setattr(it.model, "max_input_chars_per_word", 3),
    lambda it: setattr(it, "post_processor", processors.TemplateProcessing("x $A", "x $B $A", [("x", 9)])),
    lambda it: setattr(it, "encode_special_tokens", True),
]


@pytest.mark.parametrize("change", CHANGES)
def test_it_follows_every_change(reference, change):
    ours, given = accelerate(copy.deepcopy(reference)), ["Der ize ken ra [SEP] token", ("to ra", "ken")]
    before, untouched = ours.encode(given[0]).ids, copy.deepcopy(ours)
    change(reference), change(ours)
    for one in given:
        assert fields(ours.encode_batch([one])[0]) == fields(reference.encode_batch([one])[0])
    assert untouched.encode(given[0]).ids == before != ours.encode(given[0]).ids
    assert ours.to_str() == reference.to_str() and is_accelerated(ours)


def test_it_passes_for_a_tokenizer(reference):
    ours = accelerate(copy.deepcopy(reference))
    ours.enable_truncation(4)
    ours.note = 1
    again = pickle.loads(pickle.dumps(ours))
    assert isinstance(ours, Tokenizer) and ours.note == 1 and not is_accelerated(reference)
    assert is_accelerated(again) and len(again.encode(TEXTS[4])) == 4


def test_what_tok_cannot_run_falls_back_with_one_warning(reference):
    class Halves:
        def pre_tokenize(self, text):
            text.split(lambda _, part: [part[:2], part[2:]])

    ours = accelerate(copy.deepcopy(reference))
    for it in (ours, reference):
        it.pre_tokenizer = splitters.PreTokenizer.custom(Halves())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for text in ["token", "unize"]:
            assert ours.encode(text).ids == reference.encode(text).ids
            ours.add_tokens(["x" + text])
    assert [it.category for it in caught] == [FallbackWarning] and not is_accelerated(ours)


def test_threads_keep_their_own_truncation(reference, texts):
    ours, text = accelerate(reference), " ".join(texts[:60])

    def lengths(wanted):
        found = set()
        for _ in range(60):
            if (ours.truncation or {}).get("max_length") != wanted:
                ours.enable_truncation(wanted)
            found.add(len(ours.encode(text)))
        return found

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lengths, range(10, 14))) == [{10}, {11}, {12}, {13}]


def test_importing_tok_or_an_unasked_plug_in_imports_no_other_library():
    script = "import sys, tok, tok.tiktoken, tok._vllm; tok._vllm.register(); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], check=True, capture_output=True, text=True
    ).stdout
    assert not {"tokenizers", "transformers", "tiktoken", "vllm"} & set(modules.split())


@pytest.mark.parametrize(
    ("name", "value", "acts"),
    [("TOK_VLLM", "1", 1), ("VLLM_PLUGINS", "a,tok", 1), ("VLLM_PLUGINS", "token", 0)],
)
def test_the_plug_in_acts_on_request(monkeypatch, name, value, acts):
    calls = []
    monkeypatch.setattr("tok.transformers.patch", lambda: calls.append(1))
    monkeypatch.setenv(name, value)
    _vllm.register()
    assert len(calls) == acts
