//! A long document is printed in parts, which must join to what it would give whole.

use serde_json::{Value, json};
use tok::pretokenize::words::{Spacy, WordTokenizer};

use crate::{fails, stdout};

#[test]
fn words() {
    let text = "Let's meet at the café, e.g. at 5pm :-)\n  \"Fine.\" ".repeat(8000);
    let words = WordTokenizer::spacy(Spacy::english()).tokenize(&text).unwrap();
    let tokens: Vec<&str> = words.iter().map(|word| &*word.text).collect();
    let mut chars_before = tok::Encoding::chars_before(&text);
    let offsets: Vec<_> =
        words.iter().map(|it| [chars_before(it.range.start), chars_before(it.range.end)]).collect();
    for (layout, input) in [("text", text.clone()), ("jsonl", json!({"text": text}).to_string())] {
        let args = ["words", "--rules", "spacy", "--input", layout, "--offsets=chars", "--output", "jsonl"];
        let printed: Value = serde_json::from_str(&stdout(&args, &input)).unwrap();
        assert!(printed == json!({"tokens": tokens, "offsets": offsets}));
        let visible: Vec<&str> = tokens.iter().copied().filter(|token| !token.trim().is_empty()).collect();
        assert!(stdout(&args[..5], &input) == visible.join(" ") + "\n");
    }
}

#[test]
fn decode() {
    let text = "a \"🦀\"\n".repeat(170_000);
    let ids = stdout(&["encode", "-t", "r50k_base", "--output", "jsonl"], &text);
    assert!(ids.len() > 4 << 20);
    assert!(stdout(&["decode", "-t", "r50k_base"], &ids) == text);
    assert!(stdout(&["decode", "-t", "r50k_base"], format!("64\n{ids}")) == format!("a\n{text}\n"));
    assert!(
        stdout(&["decode", "-t", "r50k_base", "--output", "jsonl"], &ids)
            == format!("{}\n", json!({"text": text}))
    );
    fails(&["decode", "-t", "r50k_base"], ids.replace("]}", ",99999]}"), 1, &["line 1", "99999"]);
}
