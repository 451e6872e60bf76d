"""The stand-in for tokenizers' backend, against the stock one. The golden suite `drop-ins` has the real models."""

import copy
import itertools
import pickle
import random
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from backends import TEXTS, fields, stock_json  # noqa: F401
from tokenizers import AddedToken, Encoding, Tokenizer, decoders, models, normalizers, processors
from tokenizers import pre_tokenizers as splitters

from tok._tok import Row, Stream
from tok.transformers import FallbackWarning, _hooks, _mirror, accelerate, is_accelerated

pytestmark = pytest.mark.filterwarnings("error::tok.transformers.FallbackWarning")


@pytest.fixture
def both(stock_json):  # noqa: F811
    return Tokenizer.from_str(stock_json), accelerate(Tokenizer.from_str(stock_json))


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
        # A module that imported the class early has the stock one.
        streams = [_hooks.stock_stream(skip_special_tokens=skip) for _ in both]
        assert [streams[1].step(ours, id) for id in ids] == [streams[0].step(theirs, id) for id in ids]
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


@pytest.mark.skipif(_hooks.VERSION < (0, 22), reason="its streams stay the stock ones")
def test_a_stream_gives_the_stock_pieces_at_the_stock_steps(both):
    theirs, ours = both
    assert decoders.DecodeStream is Stream
    rng = random.Random(0)
    rows = [theirs.encode(text).ids for text in TEXTS]
    rows += [rng.choices(range(theirs.get_vocab_size() + 2), k=30) for _ in range(40)]
    for ids, skip, prompt in itertools.product(rows, [True, False], [0, 1, 5]):
        streams = [make(ids[:prompt], skip) for make in (_hooks.stock_stream, Stream, Stream)]
        for step in [*ids[prompt:], ids[:3], "x", -1, ids[:1]]:
            expected, *found = (
                answer(stream.step, tokenizer, step)
                for stream, tokenizer in zip(streams, [theirs, ours, theirs], strict=True)
            )
            assert found == [expected] * 2
            if _hooks.VERSION >= (0, 23):
                streams = list(map(copy.deepcopy, streams))


def answer(call, *arguments):
    try:
        return call(*arguments)
    except Exception as error:  # noqa: BLE001 - tokenizers raises nothing narrower
        return type(error), str(error)


@pytest.mark.skipif(_hooks.VERSION < (0, 22), reason="its streams stay the stock ones")
def test_a_stream_of_faulty_fallback_bytes_fails_as_the_stock_one_does():
    vocab = {token: id for id, token in enumerate(["a", "<0x41>", "<0xC3>", "<0xA9>", "<0xFF>"])}
    theirs = Tokenizer(models.BPE(vocab, [], byte_fallback=True))
    theirs.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])
    ours, errors = accelerate(copy.deepcopy(theirs)), 0
    for ids in itertools.product(range(5), repeat=4):
        assert ours.decode(ids) == theirs.decode(ids)
        stock, stream = _hooks.stock_stream(), Stream()
        expected = [answer(stock.step, theirs, id) for id in ids]
        assert [answer(stream.step, ours, id) for id in ids] == expected
        errors += any(isinstance(it, tuple) for it in expected)
    assert errors


@pytest.fixture
def loads(monkeypatch):
    """Counts how often a whole tokenizer is read."""
    count, stages = [], _mirror.Stages
    monkeypatch.setattr(stages, "check", lambda *_, check=stages.check: count.append(check(*_)))
    return count


def test_only_what_changed_is_mirrored_again(reference, loads):
    ours, nearby = accelerate(copy.deepcopy(reference)), copy.deepcopy(reference)
    for round in range(6):
        for it in (ours, reference):
            it.post_processor = processors.TemplateProcessing("x $A", "x $A $B", [("x", round % 3)])
            it.normalizer = normalizers.BertNormalizer(lowercase=round % 2 == 0)
            it.add_special_tokens(["[SEP]"])
        nearby.normalizer.lowercase = round % 2 == 0
        nearby.add_tokens([f"new{round}"])
        assert fields(ours.encode("Der token", "Der")) == fields(reference.encode("Der token", "Der"))
    assert len(loads) == 2


def test_it_follows_parts_and_tokenizers_that_are_held_elsewhere(reference):
    stock, step = copy.deepcopy(reference), normalizers.BertNormalizer()
    stock.normalizer = normalizers.Sequence([step])
    ours = accelerate(stock)
    changes = [
        lambda: setattr(step, "lowercase", False),
        lambda: stock.normalizer.__setitem__(0, normalizers.Lowercase()),
        lambda: stock.add_tokens(["der tok"]),
    ]
    for change in changes:
        before = ours.encode("Der token").ids
        change()
        assert before != ours.encode("Der token").ids == stock.encode("Der token").ids
