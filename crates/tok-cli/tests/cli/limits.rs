//! Input past each limit gets a refusal that names it, in a process whose memory is capped.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::Folder;

/// Runs `tok` with `megabytes` of address space. Its input is `start`, and then `x` without end.
#[track_caller]
fn refuses_within(megabytes: u32, args: &[&str], start: &'static str, mentions: &str) {
    let capped = format!("ulimit -v {} && exec \"$0\" --threads 1 \"$@\"", megabytes << 10);
    let mut command = Command::new("sh");
    command.args(["-c", &capped, env!("CARGO_BIN_EXE_tok")]).args(args).env("MALLOC_ARENA_MAX", "1");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::spawn(move || -> std::io::Result<()> {
        stdin.write_all(start.as_bytes())?;
        loop {
            stdin.write_all(&[b'x'; 1 << 16])?;
        }
    });
    let output = child.wait_with_output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && message.contains(mentions),
        "{}: {message:.500}",
        output.status
    );
}

#[track_caller]
fn refuses_file(content: impl AsRef<[u8]>, mentions: &str) {
    let folder = Folder::new();
    let file = folder.write("tokenizer", content);
    refuses_within(200, &["encode", "-t", &file, "--pattern", "gpt2", "--text", "a"], "", mentions);
}

fn with(key: &str, value: Value) -> String {
    json!({"model": {"vocab": {"a": 0}}, key: value}).to_string()
}

#[test]
fn a_small_file_that_claims_a_huge_id() {
    refuses_file(r#"{"model": {"vocab": {"a": 4000000000}}}"#, "4000000000");
    refuses_file("YQ== 4000000000\n", "4000000000 is above the limit");
    let config =
        json!({"pattern": ".", "default_vocab_size": 4e9 as u32, "default_num_special_tokens": 4e9 as u32});
    refuses_file(json!({"config": config, "vocab": []}).to_string(), "4000000000 ids");

    let folder = Folder::new();
    folder.write("vocab.txt", "[UNK]\n");
    folder.write("tokenizer_config.json", r#"{"added_tokens_decoder": {"4000000000": {"content": "a"}}}"#);
    refuses_within(200, &["info", "-t", &folder.path("")], "", "4000000000");
}

#[test]
fn too_many_or_too_long_tokens() {
    refuses_file("[UNK]\n".to_owned() + &"a\n".repeat(2_000_000), "limit");
    refuses_file("[UNK]\n".to_owned() + &"a".repeat(8193), "8192");
}

#[test]
fn too_many_or_too_deep_stages() {
    let stages = |count, stage: Value| with("normalizer", json!({"normalizers": vec![stage; count]}));
    refuses_file(stages(65, json!({"type": "Nmt"})), "more than 64 stages");
    let double = json!({"type": "Replace", "pattern": {"String": "a"}, "content": "aa"});
    refuses_file(stages(40, double), "1024 times as long");
    refuses_file(
        with("normalizer", "@".into()).replace("\"@\"", &("[".repeat(100_000) + &"]".repeat(100_000))),
        "recursion limit",
    );
}

#[test]
fn a_huge_file_is_not_read() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge")).unwrap().set_len((512 << 20) + 1).unwrap();
    refuses_within(200, &["info", "-t", &folder.path("huge")], "", "over 512 MiB");
    refuses_within(
        400,
        &["words", "--rules", "spacy", "--rule-file", &folder.path("huge")],
        "",
        "limit of 67108864 bytes",
    );
}

#[test]
fn a_record_without_end() {
    refuses_within(1000, &["count", "--input", "lines"], "", "line 1 is longer than the limit");
    refuses_within(1000, &["mutate"], "text:a\ntext:", "line 2 is longer than the limit");
    refuses_within(1000, &["mutate"], "[\n{\"messages\": \"", "line 2 is longer than the limit");
}

#[cfg(feature = "parquet")]
#[test]
fn a_small_parquet_file_with_a_huge_value() {
    let [value, page] = ["huge-value.parquet", "huge-page.parquet"].map(crate::tables::table);
    refuses_within(400, &["normalize", &value], "", "longer than the limit of 268435456 bytes");
    refuses_within(400, &["normalize", &page], "", "enough memory to unpack a page");
}

#[test]
fn a_row_of_millions_of_cells() {
    let folder = Folder::new();
    let file = folder.write("commas.csv", format!("id,text\n1,a{}b\n", ",".repeat(20_000_000)));
    refuses_within(200, &["normalize", &file], "", "the row has 20000002 cells");
}

#[test]
fn a_template_that_doubles_a_string() {
    let folder = Folder::new();
    let template =
        "{% set ns = namespace(a='x') %}{% for _ in range(99) %}{% set ns.a = ns.a ~ ns.a %}{% endfor %}";
    folder.write("vocab.txt", "[UNK]\n");
    folder.write("chat_template.jinja", template);
    let dialogues = folder.write("dialogues.txt", "text:a\tlabels:b\n");
    refuses_within(1000, &["chat", "-t", &folder.path(""), &dialogues], "", "values grow too large");
}

#[test]
fn more_threads_than_fit() {
    let capped = "ulimit -v 500000 && exec \"$0\" count --threads 5000 --text 'Hello, world'";
    let output = Command::new("sh").args(["-c", capped, env!("CARGO_BIN_EXE_tok")]).output().unwrap();
    assert_eq!((output.status.code(), output.stdout), (Some(0), b"3\n".into()));
}
