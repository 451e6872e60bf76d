//! `batch`, `chunk` and `show`.

use serde_json::{Value, json};

use crate::{Folder, fails, run, stdout};

const VOCAB: &str = "[UNK]\ntoken\n##ize\ntext\n[CLS]\n[SEP]\n[PAD]\n.\n";

fn lines(output: &str) -> Vec<Value> {
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn batch_pads_each_window_to_its_own_longest_row() {
    let folder = Folder::new();
    let vocab = folder.write("vocab.txt", VOCAB);
    let batch = |more: &[&str], input: &str| {
        lines(&stdout(
            &[&["batch", "-t", &vocab, "--input", "lines", "--output", "jsonl"], more].concat(),
            input,
        ))
    };
    let both = json!({"rows": [0, 1], "input_ids": [[4, 3, 5, 6, 6], [4, 1, 2, 3, 5]], "attention_mask": [[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]]});
    assert_eq!(batch(&[], "text\ntokenize text"), [both]);
    assert_eq!(batch(&["--batch-size", "1"], "text\ntokenize text")[0]["input_ids"], json!([[4, 3, 5]]));
    assert_eq!(
        batch(&["--pad-side", "left", "--pad-id", "9"], "text\ntokenize")[0]["input_ids"][0],
        json!([9, 4, 3, 5])
    );

    let grouped = batch(&["--group-by-length", "--max-tokens", "6"], "text\ntokenize text\ntoken");
    assert_eq!(
        grouped.iter().map(|window| window["rows"].clone()).collect::<Vec<_>>(),
        [json!([0, 2]), json!([1])]
    );
    let windows = &batch(&["--max-length", "4", "--stride", "1"], "tokenize text")[0];
    assert_eq!(
        (&windows["rows"], &windows["input_ids"]),
        (&json!([0, 0]), &json!([[4, 1, 2, 5], [4, 2, 3, 5]]))
    );
}

#[test]
fn batch_says_what_it_cuts_or_lacks() {
    let folder = Folder::new();
    let vocab = folder.write("vocab.txt", VOCAB);
    let cut = run(&["batch", "-t", &vocab, "--max-length", "3", "--text", "tokenize text"], "");
    assert!(String::from_utf8_lossy(&cut.stderr).contains("2 tokens were cut"));
    fails(
        &["batch", "-t", &vocab, "--max-length", "3", "--no-truncate", "--input", "lines"],
        "text\ntokenize",
        1,
        &["line 2"],
    );
    fails(&["batch", "-t", "r50k_base", "--text", "hi"], "", 2, &["--pad-id", "50256"]);
}

#[test]
fn chunks_prefer_paragraphs_then_sentences_then_words() {
    let folder = Folder::new();
    let vocab = folder.write("vocab.txt", VOCAB);
    let texts = |text: &str| {
        let chunks = lines(&stdout(
            &["chunk", "-t", &vocab, "--max-tokens", "8", "--output", "jsonl", "--text", text],
            "",
        ));
        chunks.iter().map(|chunk| chunk["text"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(
        texts("text text text text\n\ntext\ntext text"),
        ["text text text text\n\n", "text\ntext text"]
    );
    assert_eq!(texts("Text text text text. Text text text"), ["Text text text text. ", "Text text text"]);
    assert_eq!(texts("text text text text text tokenize"), ["text text text text text ", "tokenize"]);
}

#[test]
fn a_character_is_never_split() {
    let args = |max| ["chunk", "-t", "r50k_base", "--max-tokens", max, "--output", "jsonl", "--text", "a🦀b"];
    fails(&args("2"), "", 1, &["🦀", "needs 3 tokens"]);
    assert_eq!(
        lines(&stdout(&args("3"), ""))[1],
        json!({"document": 0, "text": "🦀", "start": 1, "end": 5, "count": 3, "source": "--text"})
    );
    fails(&["chunk", "--max-tokens", "4", "--overlap", "4", "--text", "a"], "", 2, &["overlap of 4"]);
}

#[test]
fn show_marks_tokens_and_stages() {
    let folder = Folder::new();
    let shown = stdout(
        &[
            "show",
            "-t",
            &folder.write("vocab.txt", VOCAB),
            "-t",
            "r50k_base",
            "--stages",
            "--text",
            "Tokenize 🦀",
        ],
        "",
    );
    assert!(
        shown.contains("[[CLS]][Token][ize] [🦀][[SEP]]") && shown.contains("[Token][ize][ 🦀]×3"),
        "{shown}"
    );
    assert!(
        shown.contains("\"tokenize\" \"🦀\"") && shown.contains("5 tokens, 2.60 bytes a token"),
        "{shown}"
    );
}

#[test]
fn text_stays_text_in_a_page() {
    let folder = Folder::new();
    let page = folder.path("page.html");
    stdout(&["show", "--stages", "--html", &page, "--text", "<script>\"><img src=x>"], "");
    let page = std::fs::read_to_string(page).unwrap();
    assert!(!page.contains("<script") && !page.contains("<img") && page.contains("&lt;"), "{page}");
    assert!(page.contains("bytes 0.."), "{page}");
}

#[test]
fn each_part_of_a_table_has_its_header() {
    let (header, row) = ("| tea | price |\n|---|---|\n", "| green | 12 |\n");
    let table = format!("{header}{}", row.repeat(20));
    let options = "chunk --max-tokens 40 --structure markdown --table-headers --output jsonl --text";
    let chunks = lines(&stdout(&Vec::from_iter(options.split(' ').chain([&*table])), ""));
    let bodies = chunks.iter().map(|chunk| chunk["text"].as_str().unwrap().strip_prefix(header).unwrap());
    assert_eq!(String::from_iter(bodies), row.repeat(20));
    assert!(chunks.len() > 2);
}

#[test]
fn chunks_name_their_file_and_their_headings() {
    let folder = Folder::new();
    let files = [folder.write("a.md", "# Tea\n\nGreen."), folder.write("b.py", "# Tea\nx = 1")];
    let chunks =
        lines(&stdout(&["chunk", "--structure", "auto", "--output", "jsonl", &files[0], &files[1]], ""));
    assert_eq!((&chunks[0]["source"], &chunks[0]["headings"]), (&files[0].as_str().into(), &["Tea"].into()));
    assert_eq!((&chunks[1]["source"], chunks[1]["headings"].get(0)), (&files[1].as_str().into(), None));
}

#[test]
fn a_flag_that_fits_is_not_cut() {
    let chunks =
        lines(&stdout(&["chunk", "--max-tokens", "14", "--output", "jsonl", "--text", "🇫🇷🇩🇪🇮🇹🇪🇸🇫🇷"], ""));
    assert!(chunks.len() > 1 && chunks.iter().all(|chunk| chunk["end"].as_u64().unwrap() % 8 == 0));
}
