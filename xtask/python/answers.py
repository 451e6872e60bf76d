"""transformers' answers to requests in tok's JSON. The arguments are a model's folder, and then each request."""

import json
import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def main(folder: str, *requests: str) -> None:
    tokenizer, model = (
        AutoTokenizer.from_pretrained(folder),
        AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32),
    )
    for keys in map(json.loads, requests):
        if messages := keys.pop("messages", None):
            prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        else:
            prompt = tokenizer(keys.pop("prompt"), return_tensors="pt")
        bias, length = keys.pop("logit_bias", {}), prompt["input_ids"].shape[1]
        del keys["logprobs"]
        keys.update(
            num_beams=keys.pop("beams", 1), sequence_bias={(int(id),): bias[id] for id in bias} or None
        )
        ids = model.generate(**prompt, **keys, do_sample=False)
        logprobs = model(ids).logits[0, length - 1 : -1].log_softmax(-1).gather(1, ids[0, length:, None])
        print(json.dumps([ids[0, length:].tolist(), logprobs.flatten().tolist()]))


if __name__ == "__main__":
    main(*sys.argv[1:])
