"""Every stage that tokenizers 0.23.3 can write, with random settings, and the pipelines of real models."""

import random
from typing import Any

Stage = dict[str, Any]

CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
LLAMA3 = (
    CONTRACTIONS + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
QWEN = LLAMA3.replace(r"\p{N}{1,3}", r"\p{N}")
NEAR_MISSES = [LLAMA3.replace("{1,3}", "{1,2}"), LLAMA3.replace("{1,3}", "{1,3}+"), GPT2.replace("|'d", "")]
REGEXES = [r"\s+", " {2,}", r"\d", "[0-9][0-9][0-9]", r"\w+", r"\p{P}+", "^ ", r"\s$", "e ?", r"(?<=a)\s"]
STRINGS = [" ", " ", "▁", "``", "a", "e c", "  ", "\n", "."]
BEHAVIORS = ["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]


def stage(kind: str, **settings: Any) -> Stage:
    return {"type": kind, **settings}


def sequence(key: str, stages: list[Stage]) -> Stage | None:
    return stage("Sequence", **{key: stages}) if len(stages) > 1 else next(iter(stages), None)


def byte_level(prefix: bool = False, trim: bool = True, regex: bool = True) -> Stage:
    return stage("ByteLevel", add_prefix_space=prefix, trim_offsets=trim, use_regex=regex)


def metaspace(scheme: str = "always", split: bool = True, mark: str = "▁") -> Stage:
    return stage("Metaspace", replacement=mark, prepend_scheme=scheme, split=split)


def bert(clean: bool = True, pad: bool = True, accents: bool | None = None, lower: bool = True) -> Stage:
    return stage(
        "BertNormalizer", clean_text=clean, handle_chinese_chars=pad, strip_accents=accents, lowercase=lower
    )


def replace(old: str, new: str, kind: str = "String") -> Stage:
    return stage("Replace", pattern={kind: old}, content=new)


def split(regex: str, behavior: str = "Isolated", invert: bool = False) -> Stage:
    return stage("Split", pattern={"Regex": regex}, behavior=behavior, invert=invert)


def template(single: str, pair: str) -> Stage:
    """Each item is a name and a type id, such as `A:0`. The name `both` stands for two ids."""

    def items(text: str) -> list[Stage]:
        parts = [item.split(":") for item in text.split()]
        return [{"Sequence" if n in "AB" else "SpecialToken": {"id": n, "type_id": int(t)}} for n, t in parts]

    ids = {"<s>": [1], "</s>": [2], "both": [2, 1]}
    specials = {n: {"id": n, "ids": i, "tokens": [["", "<s>", "</s>"][k] for k in i]} for n, i in ids.items()}
    return stage("TemplateProcessing", single=items(single), pair=items(pair), special_tokens=specials)


TEMPLATES = [
    template("<s>:0 A:0 </s>:0", "<s>:0 A:0 </s>:0 B:1 </s>:1"),
    template("A:0 </s>:0 <s>:2", "A:0 </s>:0 B:1 </s>:1 <s>:2"),
    template("both:1 A:1", "B:0 both:3 A:1"),
    template("A:0", "A:0 B:1"),
]
ENDS = {"cls": ["<s>", 1], "sep": ["</s>", 2]}


class Stages:
    def __init__(self, rng: random.Random, charsmap: str) -> None:
        self.rng = rng
        self.precompiled = stage("Precompiled", precompiled_charsmap=charsmap)

    def random(self, part: str, kind: str | None = None) -> Stage:
        """A stage for one part of tokenizer.json, of the given type or of any."""
        options: list[Stage] = getattr(self, part)()
        return self.rng.choice([option for option in options if kind in (None, option["type"])])

    def flag(self) -> bool:
        return self.rng.random() < 0.5

    def any_metaspace(self) -> Stage:
        return metaspace(self.rng.choice(["always", "first", "never"]), self.flag(), self.rng.choice("▁▁▁_"))

    def normalizer(self) -> list[Stage]:
        pick, flag = self.rng.choice, self.flag
        bare = ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt", "ByteLevel"]
        return [
            *map(stage, bare),
            bert(flag(), flag(), pick([None, True, False]), flag()),
            stage("Strip", strip_left=flag(), strip_right=flag()),
            stage("Prepend", prepend=pick(["▁", " ", "a "])),
            replace(pick(STRINGS), pick(["", " ", "▁", "x y"])),
            replace(pick(REGEXES), pick(["", " ", "▁", "x y"]), "Regex"),
            self.precompiled,
        ]

    def pre_tokenizer(self) -> list[Stage]:
        pick, flag = self.rng.choice, self.flag
        return [
            *map(stage, ["BertPreTokenizer", "Whitespace", "WhitespaceSplit", "UnicodeScripts"]),
            byte_level(flag(), flag(), flag()),
            self.any_metaspace(),
            stage("CharDelimiterSplit", delimiter=pick(" a▁.")),
            stage("Digits", individual_digits=flag()),
            stage("FixedLength", length=pick([1, 3, 5])),
            stage("Punctuation", behavior=pick(BEHAVIORS)),
            stage("Split", pattern={"String": pick(STRINGS)}, behavior=pick(BEHAVIORS), invert=flag()),
            split(pick(REGEXES), pick(BEHAVIORS), flag()),
            split(pick([GPT2, LLAMA3, QWEN, *NEAR_MISSES]), pick(["Isolated", *BEHAVIORS]), flag()),
        ]

    def post_processor(self) -> list[Stage]:
        flag = self.flag
        return [
            stage("BertProcessing", **ENDS),
            stage("RobertaProcessing", **ENDS, trim_offsets=flag(), add_prefix_space=flag()),
            byte_level(flag(), flag()),
            self.rng.choice(TEMPLATES),
        ]

    def decoder(self) -> list[Stage]:
        pick, flag = self.rng.choice, self.flag
        return [
            *map(stage, ["Fuse", "ByteFallback"]),
            byte_level(),
            self.any_metaspace(),
            stage("BPEDecoder", suffix=pick(["</w>", "e"])),
            stage("WordPiece", prefix=pick(["##", "@"]), cleanup=flag()),
            stage("CTC", pad_token="<unk>", word_delimiter_token=pick("|▁e"), cleanup=flag()),
            stage("Strip", content=pick(" ▁a"), start=pick([0, 1, 2]), stop=pick([0, 0, 1])),
            replace(pick(STRINGS), pick(["", " "])),
            replace(pick(REGEXES), "_", "Regex"),
        ]

    def real_pipelines(self) -> list[tuple[str, dict[str, list[Stage]]]]:
        def real(
            model: str, normalizer: list[Stage], pre: list[Stage], post: Stage, decoder: list[Stage]
        ) -> tuple[str, dict[str, list[Stage]]]:
            parts = {"normalizer": normalizer, "pre_tokenizer": pre, "post_processor": [post]}
            return model, {**parts, "decoder": decoder}

        to_bytes, bytes_only, ends = [byte_level()], byte_level(regex=False), TEMPLATES[0]
        roberta = stage("RobertaProcessing", **ENDS, trim_offsets=True, add_prefix_space=False)
        digits = stage("Digits", individual_digits=True)
        falcon = [stage("Punctuation", behavior="Contiguous"), byte_level(), digits, split(REGEXES[3])]
        wordpiece = [stage("WordPiece", prefix="##", cleanup=True)]
        words = [stage("WhitespaceSplit"), metaspace()]
        albert = [replace("``", '"'), *map(stage, ["NFKD", "StripAccents", "Lowercase"]), self.precompiled]
        squeeze = [self.precompiled, replace(" {2,}", " ", "Regex")]
        llama = [replace("▁", " "), stage("ByteFallback"), stage("Fuse")]
        llama.append(stage("Strip", content=" ", start=1, stop=0))
        clip = [stage("NFC"), replace(r"\s+", " ", "Regex"), stage("Lowercase")]
        return [
            real("BPE", [], to_bytes, byte_level(True, False), to_bytes),  # GPT-2
            real("BPE", [], to_bytes, roberta, to_bytes),
            real("BPE", [], [digits, byte_level()], TEMPLATES[3], to_bytes),  # SmolLM2
            real("BPE", [], [split(LLAMA3), bytes_only], ends, to_bytes),
            real("BPE", [stage("NFC")], [split(QWEN), bytes_only], byte_level(trim=False), to_bytes),
            real("BPE", [], falcon, ends, to_bytes),
            real("BPE", clip, [split(GPT2, "Removed", True), byte_level()], roberta, to_bytes),
            real("BPE", [stage("Prepend", prepend="▁"), replace(" ", "▁")], [], ends, llama),
            real("BPE", [], [metaspace("first", False)], ends, llama),  # Mistral
            real("WordPiece", [bert()], [stage("BertPreTokenizer")], ends, wordpiece),
            real("WordPiece", [bert(lower=False)], [stage("BertPreTokenizer")], ends, wordpiece),
            real("Unigram", [self.precompiled], words, ends, [metaspace()]),  # T5
            real("Unigram", squeeze, [metaspace()], ends, [metaspace()]),  # XLM-R
            real("Unigram", albert, words, TEMPLATES[1], [metaspace()]),
            real("WordLevel", [stage("Lowercase")], [stage("Whitespace")], ends, []),
        ]
