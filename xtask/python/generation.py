"""Fills in what transformers generates for one model's cases: generation.py MODEL FOLDER CASES_JSONL

It rewrites the file, and prints how many cases were the model's.
"""

import json
import sys
from pathlib import Path
from typing import Any

import tokenizers
import torch
from transformers import AutoModelForCausalLM


def search(case: dict[str, Any]) -> dict[str, Any]:
    match case["search"]:
        case "greedy":
            return {}
        case "beam":
            return {"num_beams": case["beams"]}
        case "contrastive":
            return {"top_k": case["top_k"], "penalty_alpha": case["alpha"]}
    raise ValueError(f"the search {case['search']} is unknown")


def main() -> None:
    name, folder, path = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    model = AutoModelForCausalLM.from_pretrained(folder, torch_dtype=torch.float32).eval()
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    cases = [json.loads(line) for line in path.read_bytes().splitlines()]
    own = [case for case in cases if case["model"] == name]
    for case in own:
        prompt = torch.tensor([tokenizer.encode(case["prompt"]).ids])
        options = {"max_new_tokens": case["max_new_tokens"], "do_sample": False, **search(case)}
        output = model.generate(prompt, attention_mask=torch.ones_like(prompt), pad_token_id=0, **options)
        case["ids"] = output[0, prompt.shape[1] :].tolist()
        case["text"] = tokenizer.decode(case["ids"], skip_special_tokens=False)
    path.write_text("".join(json.dumps(case) + "\n" for case in cases))
    print(len(own))


if __name__ == "__main__":
    main()
