//! A model's folder: vocab.txt, vocab.json with merges.txt, or a SentencePiece model, and the configs beside them.

#![no_main]

use tok::formats::Format;
use tok_fuzz::{files, sow, use_it};

/// The input is these files, with `BORDER` between them. An empty one is left out.
const NAMES: [&str; 9] = [
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "source.spm",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "config.json",
    "added_tokens.json",
    "tokenizer.model",
];
const BORDER: u8 = 0xF9;

fn seeds() -> Vec<Vec<u8>> {
    let words = b"[PAD]\n[UNK]\n[CLS]\n[SEP]\nthe\na\n##b\n";
    let vocab = r#"{"<s>":0,"<pad>":1,"</s>":2,"<unk>":3,"Ġ":4,"a":5,"b":6,"ab":7,"Ġab":8,"▁":9,">>de<<":10,"c":11,
        "d":12,"e":13,"f":14,"g":15,"h":16,"i":17,"j":18,"k":19,"l":20}"#;
    let merges = "#version: 0.2\na b\nĠ ab\n";
    let pieces =
        files(Format::SentencePiece).filter(|file| !file.contains(&BORDER)).min_by_key(Vec::len).unwrap();
    let config = br#"{"added_tokens_decoder":{"30":{"content":"[x]","lstrip":true,"special":true}},"do_lower_case":false,
        "model_max_length":8,"add_prefix_space":true,"add_eos_token":true,"eos_token":"[x]",
        "chat_template":[{"name":"default","template":"x"}]}"#;
    let map = br#"{"pad_token":{"content":"<pad>"},"mask_token":"a"}"#;
    let added = br#"{"[y]":21,"zorblat":22}"#;
    let folders: [&[&[u8]]; 7] = [
        &[words],
        &[words, b"", b"", b"", config, map],
        &[words, b"", b"", b"", b"", map, br#"{"model_type":"bert"}"#, added],
        &[b"", vocab.as_bytes(), merges.as_bytes(), b"", config, map],
        &[b"", vocab.as_bytes(), b"", &pieces, config, map],
        &[b"", b"", b"", b"", config, map, br#"{"model_type":"llama"}"#, b"", &pieces],
        &[b"", b"", b"", b"", b"", b"", br#"{"tokenizer_class":"T5Tokenizer"}"#, added, &pieces],
    ];
    folders.map(|files| files.join(&BORDER)).into()
}

libfuzzer_sys::fuzz_target!(init: sow("folder", seeds()), |data: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in NAMES.iter().zip(data.split(|&byte| byte == BORDER)).filter(|file| !file.1.is_empty()) {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    if let Ok(tokenizer) = tok::load(folder.path()) {
        use_it(&tokenizer);
    }
});
