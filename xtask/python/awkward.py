"""Prints seeded awkward text, as a JSON list: awkward.py COUNT

It uses no Unicode tables, so that it comes out the same under every Python.
"""

import json
import random
import sys

# ruff: noqa: SIM905 (as list literals, the pools would take a line an item)
WORDS = """the The THE cat cats Hello world tokenization HTTPServer camelCase snake_case x I a unbelievable
don't DON'T we'll I'm they've it's 'S 'ſ 're he'd o'clock ’s naïve señor Straße İstanbul ΟΔΟΣ привет Йод
مرحبا שָׁלוֹם हिन्दी ภาษาไทย 中文 日本語 がぎ カタカナー ｶﾞｷ 한국어 Việt số""".split()
NUMBERS = "0 7 42 123 1234 1234567 3.14 1,000 ٣٤ ² ½ Ⅷ ①  １２".split()
SYMBOLS = r""". , ! ? ... ?! - -- _ / // \ ( ) [ ] { } < > </ >< = ≠ + * # ## @ $ % ^ & | ~ ` `` '' ' " ; :
— … « » 。 、 € © ™ ▁ ▁▁ Ġ Ċ </w> <0x41> ⁇ ⹂ ⹃ ﬁ ǆ ㍿ ㋿ ¨ ª Å Ω ﷺ 𝐀 🦀 👍🏽 👨‍👩‍👧 🇩🇪 ❤️""".split()
SPACES = [" "] * 12 + ["  ", "   ", "\n", "\n", "\n\n", "\t", "\r\n", "\r", " \n", "\n ", " \t "]
ODD_SPACES = list("\x0b\x0c\x1c\x1f\x85\xa0\u1680\u180e\u2003\u200b\u2028\u2029\u202f\u3000\ufeff")
CONTROLS = list("\x00\x01\x02\x1b\x7f\x8f\xad\u0600\u200c\u200d\u200e\u202e\ue000\ufffd\U0010ffff")
MARKS = [
    *"\u0301\u0302\u0308\u0323\u0327\u0338\u0344\u093e\u094d\u1df6\u20e3\u3099\ufe0f\U0001d165",
    *["e\u0301", "o\u0302\u0301", "q\u0307\u0323", " \u0301", "\u1100\u1161", "\u11a8"],
]
SPECIALS = """<s> </s> <unk> <pad> <mask> [CLS] [SEP] [MASK] [UNK] [PAD] [mask] <|endoftext|> <|im_start|>
<|im_end|> <|fim_prefix|> <|endofprompt|> <|begin_of_text|> <|eot_id|> <extra_id_0> <extra_id_10> [INST]
[/INST] [REFERENCE_DOC_1] <bos> <start_of_turn> <think> <table> <|endoftext <s""".split()
BLOCKS = [
    (0x20, 0x7F),
    (0x80, 0x600),
    (0x600, 0x3400),
    (0x4E00, 0xD800),
    (0xF900, 0x20000),
    (0x2B800, 0x2BA00),
]


def fragment(rng: random.Random) -> str:
    pools = [WORDS, SPACES, SYMBOLS, NUMBERS, ODD_SPACES, CONTROLS, MARKS, SPECIALS]
    if rng.random() < 0.06:
        return chr(rng.randrange(*rng.choice(BLOCKS)))
    piece = rng.choice(rng.choices(pools, weights=[10, 10, 5, 2, 1, 1, 2, 1])[0])
    # Runs cross the 64-byte blocks of the scanners, the cache's key size and WordPiece's limit.
    return piece * rng.choice([2, 3, 5, 16, 17, 65, 101]) if rng.random() < 0.015 else piece


def texts(seed: int, count: int) -> list[str]:
    rng = random.Random(seed)
    lengths = [rng.choice([1, 2, 3, 4, 6, 9, 14, 40]) for _ in range(count)]
    made = ["".join(fragment(rng) for _ in range(length)) for length in lengths]
    return ["", " ", "Hello, world", *made][:count]


if __name__ == "__main__":
    json.dump(texts(0, int(sys.argv[1])), sys.stdout)
