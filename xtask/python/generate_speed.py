"""Times greedy generation with transformers, for `cargo xtask bench generate`.

Takes a model folder and a thread count. For each line of input, {"prompts": [[id, ...], ...], "tokens": n},
prints {"seconds": s, "ids": [[id, ...], ...]}.
"""

import json
import sys
import time

import torch
from transformers import AutoModelForCausalLM


def main() -> None:
    torch.set_num_threads(int(sys.argv[2]))
    model = AutoModelForCausalLM.from_pretrained(sys.argv[1], torch_dtype=torch.float32).eval()
    model.generation_config.eos_token_id = None
    for line in sys.stdin:
        job = json.loads(line)
        prompts = torch.tensor(job["prompts"])
        mask = torch.ones_like(prompts)
        started = time.perf_counter()
        with torch.inference_mode():
            ids = model.generate(prompts, attention_mask=mask, max_new_tokens=job["tokens"], pad_token_id=0)
        seconds = time.perf_counter() - started
        print(json.dumps({"seconds": seconds, "ids": ids[:, prompts.shape[1] :].tolist()}), flush=True)


if __name__ == "__main__":
    main()
