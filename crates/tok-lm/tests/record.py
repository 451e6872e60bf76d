"""Makes the tiny random models in tiny/, and records what transformers 4.55.4 generates with them.

Their vocabulary is so small that beams often meet an end token, which the real models' cases never do.
"""

import itertools
import json
import random
from pathlib import Path
from typing import Any

import torch
import transformers as tf

FOLDER = Path(__file__).with_name("tiny")
COMMON = {"vocab_size": 24, "bos_token_id": 0, "eos_token_id": [1, 2]}
ROPE = {
    "rope_type": "llama3",
    "factor": 4.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}


def models() -> dict[str, tuple[Any, torch.dtype, str]]:
    """Each model's configuration, the type that it is stored in, and the size of a shard."""
    gpt2 = {"n_embd": 20, "n_head": 2, "n_layer": 2, "n_positions": 128, **COMMON}
    llama = {
        "hidden_size": 16,
        "intermediate_size": 24,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 128,
        **COMMON,
    }
    odd_gpt2 = {
        "n_inner": 12,
        "activation_function": "gelu",
        "scale_attn_by_inverse_layer_idx": True,
        "tie_word_embeddings": False,
    }
    odd_llama = {
        "head_dim": 8,
        "rope_theta": 100.0,
        "rope_scaling": ROPE,
        "attention_bias": True,
        "mlp_bias": True,
    }
    return {
        "gpt2": (tf.GPT2Config(**gpt2), torch.float32, "1GB"),
        "gpt2-f16": (tf.GPT2Config(**gpt2, **odd_gpt2), torch.float16, "1GB"),
        "llama-bf16-shards": (tf.LlamaConfig(**llama, **odd_llama), torch.bfloat16, "8KB"),
    }


def searches() -> list[dict[str, Any]]:
    beams = itertools.product([2, 4], [0.0, 1.0, 2.0], [False, True, "never"])
    return [
        {},
        {"top_k": 4, "penalty_alpha": 0.6},
        {"top_k": 3, "penalty_alpha": 0.3},
        *({"num_beams": n, "length_penalty": penalty, "early_stopping": stop} for n, penalty, stop in beams),
    ]


def main() -> None:
    torch.manual_seed(0)
    rng = random.Random(0)
    for name, (config, dtype, shard) in models().items():
        model = tf.AutoModelForCausalLM.from_config(config)
        for parameter in model.parameters():
            torch.nn.init.normal_(parameter, std=0.5)
        model.to(dtype).save_pretrained(FOLDER / name, max_shard_size=shard)
        (FOLDER / name / "generation_config.json").unlink()
        # The default attention ignores scale_attn_by_inverse_layer_idx.
        model = tf.AutoModelForCausalLM.from_pretrained(
            FOLDER / name, torch_dtype=torch.float32, attn_implementation="eager"
        )
        cases: list[str] = []
        for options in searches() * 2:
            # The first prompt is longer than one block of attention queries.
            prompt = [rng.randrange(24) for _ in range(rng.randrange(1, 9) if cases else 110)]
            ids = torch.tensor([prompt])
            mask = torch.ones_like(ids)
            output = model.generate(ids, attention_mask=mask, max_new_tokens=14, pad_token_id=0, **options)
            case = {"prompt": prompt, **options, "ids": output[0, len(prompt) :].tolist()}
            if not options:
                case["logits"] = [round(logit, 5) for logit in model(ids).logits[0, -1].tolist()]
            cases.append(json.dumps(case, separators=(",", ":")) + "\n")
        (FOLDER / name / "cases.jsonl").write_text("".join(cases))


if __name__ == "__main__":
    main()
