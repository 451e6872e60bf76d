"""Small stock tokenizers of each family, and what is compared of their encodings."""

import pytest
from conftest import documents
from tokenizers import AddedToken, Tokenizer, decoders, models, processors, trainers
from tokenizers import pre_tokenizers as splitters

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


def fields(encoding):
    return [{name: getattr(it, name) for name in FIELDS} for it in [encoding, *encoding.overflowing]]
