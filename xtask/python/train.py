"""The reference trainers, and the measuring of a whole process.

Each function imports only its own library, since imports count towards its time and memory.
"""

import os
import sys


def measure(*command: str) -> None:
    """Prints a command's seconds and peak bytes. A child's peak starts at its parent's, so this stays small."""
    import time

    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    sys.exit(os.waitstatus_to_exitcode(status))


def train_rustbpe(corpus: str, size: str, threads: str, out: str) -> None:
    import base64

    os.environ["RAYON_NUM_THREADS"] = threads
    import rustbpe

    tokenizer = rustbpe.Tokenizer()
    with open(corpus) as lines:
        tokenizer.train_from_iterator((line.removesuffix("\n") for line in lines), int(size))
    ranks = tokenizer.get_mergeable_ranks()
    with open(out, "wb") as file:
        file.writelines(b"%s %d\n" % (base64.b64encode(bytes(token)), rank) for token, rank in ranks)


def train_gigabpe(corpus: str, size: str, threads: str, out: str) -> None:
    """Writes only the merges, one to a line."""
    import gigabpe

    _, merges = gigabpe.train_bpe(
        [corpus], vocab_size=int(size), pretokenizer="bytelevel", threads=int(threads)
    )
    with open(out, "w", encoding="utf-8") as file:
        file.writelines(f"{left} {right}\n" for left, right in merges)


def train_sentencepiece(corpus: str, size: str, threads: str, out: str) -> None:
    """With the defaults, but for byte fallback: without it, a run of rare characters is one unknown token."""
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(
        input=corpus,
        model_prefix=out.removesuffix(".model"),
        vocab_size=int(size),
        num_threads=int(threads),
        byte_fallback=True,
        minloglevel=2,
    )


def retrain(path: str, texts: str, out: str) -> None:
    """Trains tokenizers' BPE with the stages, special tokens and size of the tokenizer at `path`."""
    import json

    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer.from_file(path)
    is_byte_level = "ByteLevel" in repr(tokenizer.pre_tokenizer)
    trainer = trainers.BpeTrainer(
        vocab_size=tokenizer.get_vocab_size(),
        special_tokens=[token.content for token in tokenizer.get_added_tokens_decoder().values()],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet() if is_byte_level else [],
        show_progress=False,
    )
    tokenizer.model = models.BPE()
    with open(texts) as file:
        tokenizer.train_from_iterator(json.load(file), trainer)
    tokenizer.save(out)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
