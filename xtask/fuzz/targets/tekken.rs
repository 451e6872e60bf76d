//! Mistral's tekken.json.

#![no_main]

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tok_fuzz::{read_and_use, sow};

fn seed(specials: bool) -> String {
    let tokens = (0..=255).map(|byte| vec![byte]).chain(["th", "the", " the"].map(Vec::from));
    let entry = |(rank, token)| json!({"rank": rank, "token_bytes": BASE64_STANDARD.encode(token)});
    let file = json!({
        "config": {"pattern": " ?[a-z]+|.", "default_vocab_size": 262, "default_num_special_tokens": 3},
        "special_tokens": specials.then(|| json!([{"rank": 1, "token_str": "<s>"}])),
        "vocab": tokens.enumerate().map(entry).collect::<Vec<_>>(),
    });
    file.to_string()
}

libfuzzer_sys::fuzz_target!(init: sow("tekken", [seed(false), seed(true)]), |data: &[u8]| read_and_use(data));
