//! `tok train`, run as a user would.

use std::fs;
use std::path::Path;
use std::process::Command;

/// The exit code, and all that was printed.
fn tok(folder: &Path, args: &str) -> (i32, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_tok")).current_dir(folder).args(args.split(' ')).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn folder(corpus: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.txt"), corpus).unwrap();
    folder
}

fn train(folder: &Path, args: &str, out: &str) -> Vec<u8> {
    let (code, printed) = tok(folder, &format!("train {args} -o {out}"));
    assert!(code == 0 && printed.contains("bytes per token"), "{args}: {printed}");
    fs::read(folder.join(out)).unwrap()
}

#[test]
fn every_run_writes_the_same_file() {
    let folder = folder("red fox ran far box fix");
    for (model, size, out) in [
        ("wordpiece", 25, "o.json"),
        ("bpe", 20, "o.json"),
        ("byte-bpe", 262, "o.tiktoken"),
        ("wordlevel", 4, "o.tok"),
        ("unigram", 290, "o.model"),
        ("sentencepiece-bpe", 275, "o.model"),
    ] {
        let run = |threads| {
            train(
                folder.path(),
                &format!("--model {model} --vocab-size {size} --threads {threads} in.txt"),
                out,
            )
        };
        let first = run(1);
        assert!(
            (2..=if model == "wordpiece" { 20 } else { 3 }).all(|threads| run(threads) == first),
            "{model}"
        );
    }
}

#[test]
fn byte_level_restores_what_it_never_saw() {
    let folder = folder("abc abc");
    train(folder.path(), "in.txt", "o.json");
    let tokenizer = tok::load(folder.path().join("o.json")).unwrap();
    assert_eq!(tokenizer.decode(&tokenizer.encode("a z c").unwrap()).unwrap(), "a z c");
    assert_eq!(tokenizer.encode("abc").unwrap().len(), 1);
}

#[test]
fn a_text_file_is_one_document_however_it_is_saved() {
    let text = "één twee,\r\n\r\ndrie twee één\n".repeat(20_000);
    let folder = folder(&text);
    let utf16: Vec<u8> =
        "\u{FEFF}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join("wide.txt"), utf16).unwrap();
    fs::write(folder.path().join("in.jsonl"), serde_json::json!({ "text": text }).to_string()).unwrap();
    let files = ["in.txt", "wide.txt", "in.jsonl"].map(|name| train(folder.path(), name, "o.json"));
    assert!(files[0] == files[1] && files[0] == files[2]);
}

#[test]
fn the_separate_end_of_word_symbol_survives_in_a_tok_file() {
    let folder =
        folder(&["low ".repeat(5), "lower ".repeat(2), "newest ".repeat(6), "widest ".repeat(3)].concat());
    train(folder.path(), "--model bpe --separate-end-of-word --merges 10 in.txt", "o.tok");
    let tokenizer = tok::load(folder.path().join("o.tok")).unwrap();
    let ids = tokenizer.encode("low lower newest widest").unwrap();
    let tokens: Vec<String> = ids.iter().filter_map(|&id| tokenizer.id_to_token(id)).collect();
    assert_eq!(tokens.join(" "), "low</w> low e r </w> newest</w> wi d est</w>");
}

#[test]
fn a_memory_bound_says_what_it_dropped() {
    let folder = folder(&(0..9000).map(|number| format!("{number} the ")).collect::<String>());
    let (code, printed) =
        tok(folder.path(), "train --model bpe --merges 9 --max-memory 64K -o o.json in.txt");
    assert!(
        code == 0 && printed.contains("dropped") && printed.contains("none with more than 1\n"),
        "{printed}"
    );
}

#[test]
fn faults_are_named_and_write_nothing() {
    let folder = folder("abc abc");
    fs::write(folder.path().join("empty.txt"), "").unwrap();
    fs::write(folder.path().join("bad.txt"), b"fine\n\xFF").unwrap();
    for (args, code, message) in [
        ("-o o.json empty.txt", 1, "no words"),
        ("-o o.json in.txt --vocab-size 100", 1, "at least 257"),
        ("-o o.json in.txt --vocab-size 300", 1, "at most 260"),
        ("-o o.json in.txt missing.txt", 1, "missing.txt"),
        ("-o o.json bad.txt", 1, "--lossy"),
        ("-o nowhere/o.json in.txt", 1, "no folder"),
        ("-o o.txt in.txt", 2, ".json"),
        ("-o o.model in.txt --model wordpiece", 2, "only Unigram"),
        ("-o o.json in.txt --model unigram", 2, "--vocab-size"),
        ("-o o.json in.txt --model bpe --separate-end-of-word", 2, ".tok"),
        ("-o o.json in.txt --criterion ratio", 2, "--criterion is only for --model wordpiece"),
        ("-o o.json in.txt --no-byte-fallback", 2, "--no-byte-fallback is only for --model unigram or"),
        ("-o o.json in.txt --model wordlevel --merges 3", 2, "--merges is only for"),
        ("-o o.json in.txt --word-start _", 2, "--word-start is only for --model bpe"),
        ("-o o.json in.txt --max-memory lots", 2, "number of bytes"),
    ] {
        let (found, printed) = tok(folder.path(), &format!("train {args}"));
        assert!(found == code && printed.contains(message), "{args}: {found}, {printed}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[test]
fn a_vocabulary_is_listed_compared_added_to_and_pruned() {
    let folder = folder("token tokenize 語\n");
    let folder = folder.path();
    fs::write(folder.join("vocab.txt"), "[UNK]\nt\n##t\ntoken\n##ize\nword\nToken\n[unused0]\n").unwrap();
    fs::write(folder.join("tokenizer_config.json"), "{}").unwrap();
    let json = |args: &str| -> Vec<serde_json::Value> {
        let (code, printed) = tok(folder, &format!("{args} --output jsonl"));
        assert_eq!(code, 0, "{printed}");
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let column = |args: &str, key: &str| {
        serde_json::Value::from_iter(json(args).iter().map(|it| it[key].clone())).to_string()
    };
    assert_eq!(column("vocab list -t vocab.txt --search oken in.txt", "count"), "[2,0]");
    assert_eq!(column("vocab list -t vocab.txt --unreachable", "token"), r#"["[unused0]"]"#);
    let row = &json("compare -t vocab.txt -t r50k_base in.txt")[0];
    assert_eq!(
        [&row["bytes_per_token"], &row["unknown_share"], &row["used_share"]],
        [19.0 / 4.0, 0.25, 3.0 / 8.0]
    );

    assert_eq!(tok(folder, "vocab prune -t vocab.txt -o small.json in.txt").0, 0);
    let map = fs::read_to_string(folder.join("small.json.map.json")).unwrap();
    assert_eq!(map.trim(), r#"{"old_to_new":[0,1,2,3,4,null,null,null],"new_to_old":[[0],[1],[2],[3],[4]]}"#);
    fs::write(folder.join("more.txt"), "\u{FEFF}tt\r\n\r\n").unwrap();
    assert_eq!(
        tok(folder, "vocab add -t small.json -o large.json --map ids.json --from more.txt tokenize").0,
        0
    );
    assert!(fs::read_to_string(folder.join("ids.json")).unwrap().contains("[4],[3,4],[1,2]]"));
    assert_eq!(tok(folder, "vocab prune -t vocab.txt -o a.json --map in.txt in.txt").0, 2);
    assert!(
        tok(folder, "vocab prune -t vocab.txt -o a.json --vocab-size 1 in.txt")
            .1
            .contains("--vocab-size is 1")
    );
}

#[test]
fn control_and_user_defined_pieces_carry_over_to_json() {
    let folder = folder(&"ta tata ta, la <x> tala\n".repeat(20));
    let folder = folder.path();
    for model in ["unigram", "sentencepiece-bpe"] {
        train(
            folder,
            &format!("in.txt --model {model} --vocab-size 400 --allow-smaller --user-token <x>"),
            "a.model",
        );
        assert_eq!(tok(folder, "vocab add -t a.model -o b.model (y)").0, 0);
        let (code, printed) = tok(folder, "convert b.model b.json");
        assert!(code == 0 && printed.contains("control pieces") && !printed.contains("decodes"), "{printed}");
        let [source, json] = ["b.model", "b.json"].map(|name| tok::load(folder.join(name)).unwrap());
        assert!(json.is_special(2) && !json.is_special(3));
        for text in ["<x>", "ta<x>ta", "<x>ta (y) la", " <x><x> ", "<x><0x41><x>"] {
            assert_eq!(json.encode(text).unwrap(), source.encode(text).unwrap(), "{text}");
            assert!(source.encode(text).unwrap().contains(&3));
        }
    }
}
