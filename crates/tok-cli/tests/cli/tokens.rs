//! `encode`, `decode`, `count`, `info` and `convert`. Ids of built-in vocabularies are tiktoken's.

use serde_json::{Value, json};

use crate::{Folder, fails, stdout};

/// A BERT vocabulary, in which each token's id is its line.
fn vocabulary(folder: &Folder) -> String {
    folder.write("vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ncafe\n##s\nopen\n[\n]\nsep\n")
}

fn json_line(printed: String) -> Value {
    serde_json::from_str(&printed).unwrap()
}

#[test]
fn the_default_tokenizer_is_built_in() {
    assert_eq!(stdout(&["encode", "--text", "Hello, world"], ""), "13225 11 2375\n");
    assert_eq!(stdout(&["decode", "--text", "[13225, 11, 2375]"], ""), "Hello, world\n");
    assert_eq!(stdout(&["count", "-t", "r50k_base"], "Hello, world"), "3\n");
}

#[test]
fn offsets_and_tokens() {
    let folder = Folder::new();
    let vocabulary = vocabulary(&folder);
    let encode = |more: &[&str]| stdout(&[&["encode", "-t", &vocabulary], more].concat(), "Cafés open");
    assert_eq!(
        json_line(encode(&["--offsets", "bytes", "--tokens", "--output", "jsonl"])),
        json!({
            "ids": [2, 5, 6, 7, 3],
            "offsets": [[0, 0], [0, 5], [5, 6], [7, 11], [0, 0]],
            "tokens": ["[CLS]", "cafe", "##s", "open", "[SEP]"],
        })
    );
    assert_eq!(encode(&["--offsets", "chars", "--no-special-tokens"]), "5 6 7\t[[0,4],[4,5],[6,10]]\n");
}

#[test]
fn special_tokens() {
    let folder = Folder::new();
    let vocabulary = vocabulary(&folder);
    assert_eq!(stdout(&["encode", "-t", &vocabulary], "[SEP]"), "2 3 3\n");
    assert_eq!(stdout(&["encode", "-t", &vocabulary, "--split-special-tokens"], "[SEP]"), "2 8 10 9 3\n");
    assert_eq!(stdout(&["decode", "-t", &vocabulary], "2 5 6 3"), "[CLS] cafes [SEP]");
    assert_eq!(stdout(&["decode", "-t", &vocabulary, "--skip-special-tokens"], "2 5 6 3"), "cafes");
}

#[test]
fn decode_reads_whatever_encode_prints() {
    let text = "one\ttwo 🦀\n\nthree\n";
    for options in
        ["--input text", "--input lines", "--tokens --offsets chars", "--input lines --output jsonl"]
    {
        let args: Vec<&str> = ["encode", "-t", "r50k_base"].into_iter().chain(options.split(' ')).collect();
        assert_eq!(stdout(&["decode", "-t", "r50k_base"], stdout(&args, text)), text, "{options}");
    }
    let args = ["decode", "-t", "r50k_base", "--field", "input_ids", "--output", "jsonl"];
    assert_eq!(stdout(&args, "\n{\"input_ids\":[15496]}"), "{\"text\":\"Hello\"}\n");
}

#[test]
fn a_long_document_is_the_same_on_any_number_of_threads() {
    let text = "Hello, world\n".repeat(200_000);
    let expected = vec!["15496 11 995 198"; 200_000].join(" ") + "\n";
    for threads in ["1", "3"] {
        assert!(stdout(&["encode", "-t", "r50k_base", "--threads", threads], &text) == expected);
    }
}

#[test]
fn count_is_like_wc() {
    let folder = Folder::new();
    let vocabulary = vocabulary(&folder);
    let a = folder.write("a.jsonl", "{\"text\":\"cafes\"}\n{\"text\":\"open\"}\n");
    let b = folder.write("b.txt", "open open");
    assert_eq!(stdout(&["count", "-t", &vocabulary, &a, &b], ""), format!(" 7 {a}\n 4 {b}\n11 total\n"));
    let args = ["count", "-t", &vocabulary, "--no-special-tokens", "--output", "jsonl", &a];
    assert_eq!(stdout(&args, ""), "{\"count\":2}\n{\"count\":1}\n");
}

#[test]
fn info_and_convert() {
    let folder = Folder::new();
    let vocabulary = vocabulary(&folder);
    let info = |path: &str| json_line(stdout(&["info", "-t", path, "--output", "jsonl"], ""));
    let original = info(&vocabulary);
    assert_eq!([&original["format"], &original["model"]], ["vocab.txt", "WordPiece"]);
    assert_eq!(original["vocab_size"], 11);
    assert_eq!(original["special_tokens"][2], json!({ "id": 2, "token": "[CLS]" }));
    assert!(stdout(&["info", "-t", &vocabulary], "").contains("[CLS] $TEXT [SEP]"));

    for (name, format) in [("out.json", "tokenizer.json"), ("out.tok", "tok")] {
        let path = folder.path(name);
        stdout(&["convert", &vocabulary, &path], "");
        assert_eq!(info(&path)["format"], format);
        assert_eq!(stdout(&["encode", "-t", &path], "Cafés open"), "2 5 6 7 3\n");
    }
    assert_eq!(info(&folder.path("out.tok"))["fingerprint"], original["fingerprint"]);

    let refused = folder.path("out.tiktoken");
    fails(&["convert", &vocabulary, &refused], "", 1, &["byte-level"]);
    assert!(!std::fs::exists(refused).unwrap());
    fails(&["convert", &vocabulary, &folder.path("out.bin")], "", 2, &[".tok"]);
}

#[test]
fn faults_name_their_cause() {
    let folder = Folder::new();
    let vocabulary = vocabulary(&folder);
    fails(&["decode", "-t", &vocabulary], "5\n5 99", 1, &["line 2", "99", "vocabulary"]);
    fails(&["decode", "-t", &vocabulary], "5 -1", 1, &["`-1` is not an id"]);
    fails(&["decode", "-t", &vocabulary], r#"{"text":"a"}"#, 1, &["\"ids\""]);
    fails(&["encode", "-t", "no_such_base"], "", 1, &["no_such_base", "o200k_base"]);
    fails(&["encode", "-t", &folder.write("cut.json", r#"{"model":{"vocab":{"a""#)], "", 1, &["cut.json"]);
    fails(&["count", "-t", &vocabulary], b"\xFF", 1, &["byte 1", "--lossy"]);
}
