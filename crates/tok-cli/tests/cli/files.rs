//! The rules of input and output that every command shares.

use std::fs;
use std::io::{BufRead, BufReader, Write};

use crate::{Folder, command, fails, run, stdout};

#[test]
fn each_file_is_read_by_its_kind() {
    let folder = Folder::new();
    let utf16: Vec<u8> =
        "\u{FEFF}{\"text\":\"A\"}\r\r{\"text\":\"B\"}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files = [folder.write("a.jsonl", utf16), folder.write("b.txt", "C\r\nD")];
    let printed = stdout(&["normalize", "--output", "jsonl", &files[0], "-", &files[1]], "piped");
    assert_eq!(
        printed,
        ["A", "B", "piped", r"C\r\nD"].map(|text| format!("{{\"text\":\"{text}\"}}\n")).concat()
    );
    assert_eq!(stdout(&["normalize", "--input", "lines", &files[1]], ""), "C\nD\n");
    assert_eq!(stdout(&["normalize", "--field", "body"], r#"{"body":"x"}"#), "x\n");
}

#[test]
fn bad_data_says_where_and_what_to_do() {
    let latin1 = b"ok\ncaf\xE9";
    fails(&["normalize"], latin1, 1, &["standard input: line 2, byte 4", "--encoding", "--lossy"]);
    assert_eq!(stdout(&["normalize", "--encoding", "latin-1"], latin1), "ok\ncafé");
    assert_eq!(stdout(&["normalize", "--lossy"], latin1), "ok\ncaf\u{FFFD}");
    assert_eq!(run(&["normalize", "--input", "lines"], latin1).stdout, b"ok\n");
    fails(&["normalize", "--input", "jsonl"], r#"{"body":"x"}"#, 1, &["line 1", "body", "--field"]);
    fails(&["normalize", "no-such-file"], "", 1, &["no-such-file"]);
    fails(&["normalize", "--input", "lines", "--max-line-bytes", "2"], "abc", 1, &["--max-line-bytes"]);
}

#[test]
fn bad_usage_exits_with_2() {
    fails(&["normalize", "--text", "a", "file"], "", 2, &["--text"]);
    fails(&["normalize", "--threads", "0"], "", 2, &["--threads"]);
    fails(&["normalize", "--encoding", "klingon"], "", 2, &["klingon"]);
}

#[test]
fn threads_keep_the_order() {
    let lines: String = (0..200_000).map(|n| format!("line {n}\n")).collect();
    for threads in ["1", "5"] {
        assert!(stdout(&["normalize", "--input", "lines", "--threads", threads], &lines) == lines);
    }
}

#[test]
fn lines_stream_and_a_closed_pipe_ends_quietly() {
    let mut child = command(&["normalize", "--input", "lines"]).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"first\n").unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert_eq!(first.unwrap().unwrap(), "first");
    while stdin.write_all(b"more\n").is_ok() {}
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn an_output_file_is_whole_or_untouched() {
    let folder = Folder::new();
    let out = folder.write("out.txt", "OLD");
    fails(&["normalize", "--input", "lines", "-o", &out], b"ok\n\xFF", 1, &["line 2"]);
    assert_eq!(fs::read_to_string(&out).unwrap(), "OLD");
    assert_eq!(stdout(&["normalize", "--lowercase", &out, "-o", &out], ""), "");
    assert_eq!(fs::read_to_string(&out).unwrap(), "old");
}

#[test]
fn a_folder_is_written_and_explained() {
    let folder = Folder::new();
    folder.write("vocab.txt", "[UNK]\na\nb\n[CLS]\n[SEP]\n[PAD]\n");
    folder.write(
        "tokenizer_config.json",
        r#"{"padding_side": "left", "truncation_side": "left", "max_len": 4}"#,
    );
    let out = folder.path("out/");
    stdout(&["convert", &folder.path(""), &out], "");
    assert!(stdout(&["info", "-t", &out], "").contains("padding_side: left (from tokenizer_config.json)"));
    let rows = run(&["batch", "-t", &out, "--input", "lines"], "a a b\na\n").stdout;
    assert!(rows.ends_with(b"0\t3 1 2 4\n1\t5 3 1 4\n"));
}

#[test]
fn the_command_adds_its_flag_to_a_librarys_error() {
    let folder = Folder::new();
    fails(&["info", "-t", &folder.write("ranks", "YQ== 0\n")], "", 1, &["no split pattern", "--pattern"]);
}

#[test]
fn a_gguf_file_with_an_unknown_pre_tokenizer_is_offered_a_pattern() {
    #[allow(dead_code, reason = "only one of the samples is needed here")]
    #[path = "../../../tok-formats/tests/gguf/samples.rs"]
    mod samples;

    let folder = Folder::new();
    let model = folder.write("model.gguf", samples::file(&samples::bpe("next-year")));
    fails(&["info", "-t", &model], "", 1, &["next-year", "--pattern"]);
    let info = stdout(&["info", "-t", &model, "--pattern", "qwen", "--output", "jsonl"], "");
    assert!(info.contains(r#""format":"gguf""#), "{info}");
}

#[test]
fn every_command_reads_the_same_documents() {
    let folder = Folder::new();
    let records = "{\"text\":\"one\"}\n{\"text\":\"two\"}\n";
    fs::create_dir(folder.path("corpus")).unwrap();
    let files =
        [folder.write("corpus/a.json", records), folder.write("corpus/b.csv", "id,text\n1,one\n2,two\n")];
    assert!(stdout(&["count", &files[0]], "").starts_with("2 "));
    assert!(stdout(&["stats", &files[0]], "").starts_with("documents  2"));
    let trained = run(&["train", &files[0], "-o", &folder.path("t.json")], "").stderr;
    assert!(String::from_utf8_lossy(&trained).contains("from 6 bytes"));
    assert_eq!(stdout(&["normalize", "--field", "text", &folder.path("corpus")], ""), "one\ntwo\none\ntwo\n");

    assert_eq!(stdout(&["normalize", &files[1]], ""), "one\ntwo\n");
    for args in [&["count"][..], &["stats"], &["words"], &["pack", "-o", &folder.path("out")]] {
        fails(args, records, 1, &["standard input", "JSON Lines", "--input jsonl", "--input text"]);
    }
    assert_eq!(stdout(&["normalize", "--text", records], ""), records);
    assert_eq!(stdout(&["normalize", "--input", "text"], records), records);
    fails(&["mutate", "--to", "parlai", "--output", "jsonl"], "text:a\n", 2, &["isn't JSON Lines"]);
}

#[test]
fn a_table_in_doubt_names_the_options_that_settle_it() {
    let folder = Folder::new();
    let prices = folder.write("prices.csv", "item,price\ntea,2\n");
    fails(&["count", &prices], "", 1, &["\"item\", \"price\"", "--field", "--input text"]);
    let quotes = folder.write("quotes.tsv", "id\ttext\n1\t\"Hello\n2\t6 feet 2\"\n");
    fails(&["count", &quotes], "", 1, &["line 2", "--input plain-tsv", "--input csv"]);
    let doubled = folder.write("doubled.tsv", "id\ttext\n1\t\"Hi\n2\tsay \"\"x\"\"\n3\t6 feet 2\"\n");
    fails(&["count", &doubled], "", 1, &["line 2", "--input plain-tsv"]);
    assert_eq!(stdout(&["normalize", "--input", "plain-tsv", &quotes], ""), "\"Hello\n6 feet 2\"\n");
    assert_eq!(stdout(&["normalize", "--input", "csv", &quotes], ""), "Hello\n2\t6 feet 2\n");
}

#[test]
fn a_folder_says_what_it_passed_over() {
    let folder = Folder::new();
    folder.write("a.md", "one");
    folder.write("b.txt", "two");
    folder.write("logo.png", b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR");
    let (path, out) = (folder.path(""), folder.path("out"));
    fails(&["chunk", &path], "", 0, &["passed over 1 file", "logo.png"]);
    assert_eq!(run(&["normalize", "--include", "*.md", &path], "").stdout, b"one");
    assert_eq!(run(&["normalize", "--exclude", "*.md", &path], "").stdout, b"two");
    fails(&["count", "--include", "{a", &path], "", 2, &["{a"]);
    fails(&["pack", "--exclude", "a.*", &path, "-o", &out], "", 0, &["passed over 2 files", "1 document"]);
}

#[test]
fn ids_are_decoded_from_a_record_with_pythons_nan() {
    let record = r#"{"loss": NaN, "ids": [13225, 11, 2375], "best": -Infinity}"#;
    assert_eq!(stdout(&["decode"], record), "Hello, world");
}
