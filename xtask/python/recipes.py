"""Runs each recipe of a page, and then the function here that is named after its heading, on the recipe's variables."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from transformers import AutoTokenizer


def same(ours: object, theirs: object) -> None:
    np.testing.assert_array_equal(np.asarray(ours), np.asarray(theirs))


def or_minus_one(indices: list[int | None]) -> list[int]:
    return [-1 if index is None else index for index in indices]


def token_classification(recipe: SimpleNamespace) -> None:
    reference = AutoTokenizer.from_pretrained("dslim/bert-base-NER")
    theirs = reference(recipe.rows["words"], is_split_into_words=True, padding=True)
    assert set(recipe.labelled) - {"labels"} <= set(theirs)
    for key in ("input_ids", "attention_mask"):
        same(recipe.labelled[key], theirs[key])
    for row, tags in enumerate(recipe.rows["tags"]):
        firsts = {theirs.word_to_tokens(row, word).start: tag for word, tag in enumerate(tags)}
        same(recipe.labelled["labels"][row], [firsts.get(at, -100) for at in range(len(theirs[row]))])


def extractive_question_answering(recipe: SimpleNamespace) -> None:
    theirs = AutoTokenizer.from_pretrained(recipe.name)(
        recipe.questions,
        recipe.contexts,
        max_length=48,
        stride=16,
        truncation="only_second",
        padding=True,
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
    )
    assert len(theirs["input_ids"]) > 1
    for key in ("input_ids", "attention_mask"):
        same(recipe.batch[key], theirs[key])
    same(recipe.batch.offsets, theirs["offset_mapping"])
    same(recipe.batch.rows, theirs["overflow_to_sample_mapping"])
    start = recipe.contexts[0].index("Danube")
    for row in range(len(theirs["input_ids"])):
        same(recipe.batch.sequence_ids[row], or_minus_one(theirs.sequence_ids(row)))
        cells = [theirs.char_to_token(row, at, 1) for at in (start, start + 5)]
        same(recipe.answer_cells(row, start, start + 6), [0, 0] if None in cells else cells)


def a_serving_loop(recipe: SimpleNamespace) -> None:
    reference, prompt = AutoTokenizer.from_pretrained(recipe.name), "The capital of France is"
    for ours in (recipe.first, recipe.second):
        inputs = reference(prompt, return_tensors="pt")
        ids = recipe.model.generate(**inputs, max_new_tokens=20, do_sample=False)[0]
        text = reference.decode(ids[inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        same(ours, re.split(r"[.\n]", text)[0])
        prompt += ours + ". The capital of Italy is"


def chat_fine_tuning(recipe: SimpleNamespace) -> None:
    reference = AutoTokenizer.from_pretrained(recipe.name)
    for row, episode in enumerate(recipe.episodes):
        messages = recipe.mutators.to_messages(episode)
        whole = reference.apply_chat_template(messages)["input_ids"]
        prompt = reference.apply_chat_template(messages[:1], add_generation_prompt=True)["input_ids"]
        same(recipe.batch["input_ids"][row, : len(whole)], whole)
        # The template ends a turn with a newline, which is no part of it.
        same(
            recipe.batch["labels"][row, : len(whole)], [-100] * len(prompt) + whole[len(prompt) : -1] + [-100]
        )
    assert recipe.packed["input_ids"].shape[0] == 1
    losses = [
        recipe.model(**it.to("cpu"), use_cache=False).loss.item() for it in (recipe.batch, recipe.packed)
    ]
    np.testing.assert_allclose(losses[0], losses[1], rtol=1e-4)
    assert losses[1] < recipe.loss.item()


def a_smaller_or_a_larger_vocabulary(recipe: SimpleNamespace) -> None:
    def run(folder: str) -> tuple[list[str], Any]:
        tokenizer, model = (
            AutoTokenizer.from_pretrained(folder),
            recipe.AutoModelForCausalLM.from_pretrained(folder),
        )
        logits = model(**tokenizer(recipe.notes[0], return_tensors="pt")).logits[0].detach()
        return tokenizer.tokenize(recipe.notes[0]), logits

    (tokens, logits), small, large = run(recipe.name), run("small"), run("large")
    assert small[0] == tokens and len(large[0]) == len(tokens) - 5
    kept = [id for (id,) in recipe.small.old_ids(recipe.old)]
    np.testing.assert_allclose(small[1], logits[:, kept], rtol=1e-4)
    np.testing.assert_allclose(large[1][0, : recipe.old.vocab_size], logits[0], rtol=1e-4)


def main() -> None:
    # Scripts beside this one have the names of packages.
    sys.path.pop(0)
    page, names = Path(sys.argv[1]), {"__name__": "__main__"}
    for section in page.read_text().split("\n## ")[1:]:
        heading = section.partition("\n")[0]
        for block in re.findall(r"^```python\n(.*?)^```", section, re.MULTILINE | re.DOTALL):
            exec(compile(block, f"{page.name}: {heading}", "exec"), names)  # noqa: S102
        globals()[re.sub(r"\W+", "_", heading.lower())](SimpleNamespace(**names))
        print(heading)


if __name__ == "__main__":
    main()
