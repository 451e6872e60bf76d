"""Prints generated text for the word tokenizers, as a JSON list: chatter.py chat|noise COUNT

`chat` looks like messages. `noise` runs the same pieces together, to reach the corners of the rules.
"""

# ruff: noqa: SIM905

import json
import random
import sys

WORDS = """the a of same I you we nice day coffee LOL sooooo waaaaayyyy Hello OK don't can't I'm it's Let's we'll
they've y'all DON'T don’t she’d cannot gonna wanna Gimme gotta lemme d'ye more'n 'tis 'Twas 'em ol' dogs' o'clock
im dont Mr. Dr. e.g. U.S. U.K. a.m. vs. and/or well-known mother-in-law snake_case café naïve Straße ΟΔΟΣ İstanbul
привет 你好 こんにちは नमस्ते مرحبا C++ x² 3.14 1,000 12:30 1/2 -5.5 10km 5pm 20% $9.99 US$5 5€ 98°F. 2+2 1990-1995 ٣٤
z.B. l'eau qu'il peut-être dell'arte""".split()
EXTRAS = (
    r""":) :-) :D ;-P :'( (: >:( <3 </3 xD ^_^ o.O 8-) ¯\(ツ)/¯ 😀 👍🏽 👨‍👩‍👧 🇫🇷 ❤️ 🥲 © @sam @a_very_long_handle_name
#tag #a #so-good http://example.com https://example.org/a_(b)?q=1&r=2#top www.example.net/x-y example.com:8080/a
sam@example.com a.b+c@mail.example.org 192.0.2.1/a-b 10.0.0.1/a-b &amp; &lt;3 &#39; &#x1F600; &#150; &bogus; &nbsp;
<b> </b> -> <-- 555-0123 +1 (202) 555.0199""".split()
    + ["(202) 555-0100", "1 800 555 0111", ". . ."]
)
MARKS = list(".,!?:;'\"`()[]{}<>-_*&#@$%/\\+=~|^…—–«»“”‘’„。") + "... .. !!!!! ?! -- --- '' `` ……".split()
SCRAPS = "s t n d S n't 's 'll re is was na o p 0 1 8 555 com http: // x é ı ſ".split()
SPACES = [" ", " ", " ", " ", "  ", "     ", "\t", "\n", "\n\n", "\r\n", "\u00a0", "\x1c", "\u2003"]
HIDDEN = ["\u200d", "\u0301", "\U0001f3fb"]

# Only `random()` is sure to give the same numbers in every version of Python.
draw = random.Random(5).random


def pick(options: list[str]) -> str:
    return options[int(draw() * len(options))]


def chat() -> str:
    parts = []
    for _ in range(2 + int(draw() * 14)):
        part = pick(EXTRAS if draw() < 0.2 else WORDS)
        if draw() < 0.08:
            pair = pick(['""', "''", "()", "“”", "**", "[]"])
            part = pair[0] + part + pair[1]
        parts.append(part + (pick(MARKS) if draw() < 0.2 else "") + (" " if draw() < 0.95 else ""))
    return "".join(parts).rstrip() + pick(["", ".", ".", "!", "?", '."', "..."])


def noise() -> str:
    pools = [WORDS, EXTRAS, MARKS, MARKS, MARKS, SCRAPS, SCRAPS, SPACES, SPACES + HIDDEN]
    return "".join(pick(pools[int(draw() * len(pools))]) for _ in range(1 + int(draw() * 12)))


if __name__ == "__main__":
    make = {"chat": chat, "noise": noise}[sys.argv[1]]
    print(json.dumps([make() for _ in range(int(sys.argv[2]))]))
