//! `tok vocab add`, with tokens that a vocabulary could take for others.

use serde_json::{Value, json};
use tok::spec::AddedToken;

use crate::{Folder, run};

fn add(source: &str, out: &str, more: &[&str]) -> tok::Tokenizer {
    let output = run(&[&["vocab", "add", "-t", source, "-o", out], more].concat(), "");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    tok::load(out).unwrap()
}

/// GPT-2 has the letter é as 2634, `caf` as 66 and 1878, and no token for ÿ.
#[test]
fn an_added_token_is_text_and_never_a_spelling_of_other_bytes() {
    let folder = Folder::new();
    let json = folder.path("gpt2.json");
    tok::save(&tok::load("gpt2").unwrap(), &json).unwrap();
    for source in ["gpt2", &json] {
        for out in ["new.json", "new.tok"] {
            let new = add(source, &folder.path(out), &["é", "señor", "ÿ"]);
            let ids = [66, 1878, 2634, 220, 50257, 220, 50258];
            assert_eq!(new.encode("café señor ÿ").unwrap(), ids, "{source} {out}");
            assert_eq!(new.decode(&ids).unwrap(), "café señor ÿ", "{source} {out}");
            // The bytes of 香 start with E9, which is spelled é.
            assert_eq!(new.decode(&new.encode("香").unwrap()).unwrap(), "香");
        }
    }
}

fn llama_like(folder: &Folder) -> String {
    let vocab = json!({"<unk>": 0, "▁": 1, "x": 2, "f": 3, "o": 4});
    let replace = |from, to| json!({"type": "Replace", "pattern": {"String": from}, "content": to});
    let normalizers = [json!({"type": "Prepend", "prepend": "▁"}), replace(" ", "▁")];
    let file: Value = json!({
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "decoder": replace("▁", " "),
        "model": {"type": "BPE", "vocab": vocab, "merges": [], "unk_token": "<unk>"},
    });
    folder.write("llama.json", file.to_string())
}

/// The ids are those of tokenizers after `add_tokens(["foo"])`.
#[test]
fn a_word_is_matched_in_normalized_text_as_in_tokenizers() {
    let folder = Folder::new();
    let source = llama_like(&folder);
    let by_call = tok::load(&source).unwrap().with_added_tokens([AddedToken::usual("foo", false)]).unwrap();
    for new in [add(&source, &folder.path("new.json"), &["foo"]), by_call] {
        assert_eq!(new.encode("xfoo").unwrap(), [1, 2, 3, 4, 4]);
        assert_eq!(new.encode("x foo").unwrap(), [1, 2, 5]);
    }
}

/// In sentencepiece a user-defined piece matches inside a word, and a control piece matches nothing.
#[test]
fn a_sentencepiece_model_gets_pieces_from_the_command_and_the_library() {
    let folder = Folder::new();
    let source =
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/6234821/tokenizers/sentencepiece-bpe.model");
    let old = tok::load(source).unwrap();
    let id = old.vocab_size() as u32;
    let x = old.encode("x").unwrap();
    let by_call = old.with_added_tokens([AddedToken::usual("foo", false)]).unwrap();
    for new in [add(source, &folder.path("new.model"), &["foo"]), by_call] {
        assert_eq!(new.encode("xfoo").unwrap(), [&x[..], &[id]].concat());
    }
    let special = ["--special", "<n>"];
    assert_eq!(add(source, &folder.path("special.tok"), &special).encode("<n>").unwrap(), [id]);
    let control = add(source, &folder.path("special.model"), &special);
    assert!(control.is_special(id));
    assert_eq!(control.encode("<n>").unwrap(), old.encode("<n>").unwrap());
}
