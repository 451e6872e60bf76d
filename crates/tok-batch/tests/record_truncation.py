"""Records what tokenizers does with templates, truncation and padding, as truncation.txt.

Run it with tokenizers 0.23.3 installed. The templates are those of the real models; the vocabulary is
made up, so that the first sequence has the ids 10, 11, ... and the second 50, 51, ...
"""

import itertools
import random
from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers

MODELS = {
    "bert": "google-bert/bert-base-uncased",
    "roberta": "FacebookAI/roberta-base",
    "t5": "google-t5/t5-small",
}
SPECIAL = {"bert": (2, 3), "roberta": (2, 4), "t5": (1, 2)}
STRATEGIES = ["longest_first", "only_first", "only_second"]


def words(start: int, count: int) -> str:
    return " ".join(str(start + i) for i in range(count))


def main() -> None:
    rng = random.Random(0)
    lines = ["# template first second max_length stride strategy side | ids/type ids/mask of each window"]
    for name, repo in MODELS.items():
        tokenizer = Tokenizer(models.WordLevel({str(i): i for i in range(99)}, "0"))
        tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        tokenizer.post_processor = Tokenizer.from_pretrained(repo).post_processor
        for strategy, side, pair, _ in itertools.product(STRATEGIES, ["left", "right"], [0, 1, 1], range(4)):
            first, second, room = rng.randrange(9), rng.randrange(9), rng.randrange(4, 10)
            stride = rng.randrange(2) if strategy == "longest_first" else 0
            length = room + SPECIAL[name][pair]
            tokenizer.enable_truncation(length, stride=stride, strategy=strategy, direction=side)
            tokenizer.enable_padding(direction=side, pad_id=9, length=length)
            try:
                encoding = tokenizer.encode(words(10, first), words(50, second) if pair else None)
                result = " | ".join(
                    "/".join(",".join(map(str, row)) for row in (e.ids, e.type_ids, e.attention_mask))
                    for e in [encoding, *encoding.overflowing]
                )
            except Exception:  # noqa: BLE001 (tokenizers raises nothing narrower)
                result = "error"
            case = f"{name} {first} {second if pair else '-'} {length} {stride} {strategy} {side}"
            lines.append(f"{case} | {result}")
    Path(__file__).with_name("truncation.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
