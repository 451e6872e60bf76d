"""Runs each recipe of a page, and then the function here that is named after its heading, on the recipe's variables."""

import itertools
import re
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from PIL import Image
from transformers import AutoTokenizer, CLIPImageProcessorPil, LlavaProcessor, Trainer, TrainingArguments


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


def the_text_layer_of_a_chat_server(recipe: SimpleNamespace) -> None:
    reference = AutoTokenizer.from_pretrained(recipe.name)
    inputs = reference.apply_chat_template([recipe.question], add_generation_prompt=True, return_tensors="pt")
    ids = recipe.model.generate(**inputs, max_new_tokens=20, do_sample=False)[
        0, inputs["input_ids"].shape[1] :
    ]
    text = "".join(chunk["delta"].get("content", "") for chunk in recipe.chunks)
    assert text == reference.decode(ids, skip_special_tokens=True)
    assert recipe.chunks[-1]["finish_reason"] == ("stop" if ids[-1] == reference.eos_token_id else "length")


def from_rollouts_to_a_training_step(recipe: SimpleNamespace) -> None:
    # The model finds each packed id as likely as it did when it sampled that, so it has seen the same ids before it.
    np.testing.assert_allclose(recipe.ratios[recipe.is_sampled].detach(), 1, atol=1e-3)
    assert int(recipe.is_sampled.sum()) == sum(sum(rollout.assistant_mask) for rollout in recipe.rollouts)
    reference = AutoTokenizer.from_pretrained(recipe.name)
    for rollout in recipe.rollouts:
        sampled = itertools.groupby(zip(rollout.ids, rollout.assistant_mask, strict=True), lambda it: it[1])
        said = [
            reference.decode([id for id, _ in run], skip_special_tokens=True) for on, run in sampled if on
        ]
        turns = [{"role": "assistant", "content": said[0]}, {"role": "user", "content": "And of Italy?"}]
        text = reference.apply_chat_template(
            [recipe.question, *turns], add_generation_prompt=True, tokenize=False
        )
        assert reference.decode(rollout.ids).startswith(text + said[1]) and not rollout.rewritten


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


def loss_of(trainer: Any) -> float:
    """The loss on a trainer's first batch, as it would be in training."""
    batch = next(iter(trainer.get_train_dataloader()))
    trainer.model.eval()
    return float(trainer.compute_loss(trainer.model, batch).item())


def fine_tuning_with_trl(recipe: SimpleNamespace) -> None:
    assert len(recipe.packed_rows) == 1 and len(recipe.rows) == 2
    unpacked = recipe.SFTTrainer(
        recipe.model, recipe.config, train_dataset=recipe.rows, processing_class=recipe.tokenizer
    )
    arguments = TrainingArguments("plain", use_cpu=True)
    plain = Trainer(recipe.model, arguments, train_dataset=recipe.packed_rows)
    expected = loss_of(unpacked)
    np.testing.assert_allclose([loss_of(recipe.trainer), loss_of(plain)], expected, rtol=1e-4)


def preference_tuning_with_trl(recipe: SimpleNamespace) -> None:
    # With a reference that differs from the model, the loss depends on every id.
    options = {"args": recipe.config, "processing_class": recipe.tokenizer}
    theirs = recipe.DPOTrainer(
        recipe.model, recipe.trainer.ref_model, train_dataset=recipe.preferences, **options
    )
    for key in ("prompt_ids", "chosen_ids", "rejected_ids"):
        same(recipe.dataset[0][key], theirs.train_dataset[0][key])
    np.testing.assert_allclose(loss_of(recipe.trainer), loss_of(theirs), rtol=1e-4)


def images_in_a_chat(recipe: SimpleNamespace) -> None:
    tokenizer = AutoTokenizer.from_pretrained(recipe.name, extra_special_tokens={"image_token": "<image>"})
    pixels = CLIPImageProcessorPil(size={"shortest_edge": 336}, crop_size=336)
    processor = LlavaProcessor(pixels, tokenizer, patch_size=14, chat_template=recipe.template)
    content = [{"type": "image", "image": Image.new("RGB", (40, 30))}, recipe.content[1]]
    theirs = processor.apply_chat_template([{"role": "user", "content": content}], tokenize=True)[0]
    same(recipe.encoded.ids, theirs)
    same(range(recipe.start, recipe.end), np.flatnonzero(np.array(theirs) == tokenizer.image_token_id))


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
