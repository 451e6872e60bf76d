//! `tok pack` as a user runs it: killed, out of space, and on bad input.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const TOK: &str = env!("CARGO_BIN_EXE_tok");

fn pack(folder: &TempDir, args: &str) -> Command {
    let mut command = Command::new(TOK);
    command.current_dir(folder.path()).arg("pack").args(args.split(' ')).stderr(Stdio::piped());
    command
}

#[track_caller]
fn check(command: &mut Command, code: i32, mention: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(code) && message.contains(mention), "{}: {message}", output.status);
}

fn folder_with(name: &str, bytes: impl AsRef<[u8]>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    folder
}

/// About 400,000 tokens, in documents that grow.
fn corpus() -> TempDir {
    let line = |at: usize| format!("{{\"text\": \"{}\"}}\n", format!("word {at} ").repeat(at / 5));
    folder_with("in.jsonl", (0..1400).map(line).collect::<String>())
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let file = |it: fs::DirEntry| Some((it.file_name().into_string().unwrap(), fs::read(it.path()).ok()?));
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(file).collect()
}

fn ids(path: &Path) -> Vec<u16> {
    fs::read(path).unwrap().chunks(2).map(|id| u16::from_le_bytes([id[0], id[1]])).collect()
}

#[test]
fn special_tokens_are_plain_text_unless_asked_for() {
    let folder = folder_with("in.txt", "Hello<|endoftext|>");
    check(&mut pack(&folder, "-t r50k_base --format megatron in.txt -o plain"), 0, "1 document and 9 tokens");
    // tiktoken's `encode_ordinary`.
    assert_eq!(ids(&folder.path().join("plain/00000.bin")), [15496, 27, 91, 437, 1659, 5239, 91, 29, 50256]);
    let args = "-t r50k_base --format megatron --no-split-special-tokens --eos-id 7 in.txt -o special";
    check(&mut pack(&folder, args), 0, "end id 7");
    assert_eq!(ids(&folder.path().join("special/00000.bin")), [15496, 50256, 7]);
}

#[test]
fn a_killed_job_resumes_to_the_same_bytes() {
    for (format, ending) in [("npy", "tokens.npy"), ("megatron", "bin")] {
        let folder = corpus();
        let job = format!("-t r50k_base --format {format} --shard-tokens 10000 in.jsonl");
        check(&mut pack(&folder, &format!("{job} -o whole --threads 1")), 0, "1,400 documents");
        let (whole, out) = (files(&folder.path().join("whole")), folder.path().join("out"));

        let mut stopped_early = 0;
        let shards = [0, 3, 11, 20, 32].map(|shard| format!("{shard:05}.{ending}"));
        for sign in [".progress".to_owned()].iter().chain(&shards) {
            let mut child = pack(&folder, &format!("{job} -o out --threads 3")).spawn().unwrap();
            while !out.join(sign).exists() && child.try_wait().unwrap().is_none() {
                std::thread::yield_now();
            }
            child.kill().and_then(|()| child.wait()).unwrap();
            assert!(files(&out).iter().all(|(name, bytes)| whole[name] == *bytes), "after {sign}");
            stopped_early += usize::from(!out.join("manifest.json").exists());
        }
        assert!(stopped_early > 0);
        check(&mut pack(&folder, &format!("{job} -o out")), 0, "1,400 documents");
        assert!(files(&out) == whole && !out.join(".progress").exists());
        check(&mut pack(&folder, &format!("{job} -o out").replace("r50k", "p50k")), 1, "another tokenizer");
    }
}

/// A limit on the size of files makes writes fail as a full disk does.
#[cfg(unix)]
#[test]
fn a_failed_write_loses_nothing() {
    let folder = corpus();
    fs::write(folder.path().join("long.txt"), "word ".repeat(200_000)).unwrap();
    let job = "-t r50k_base --shard-tokens 30000 in.jsonl long.txt";
    check(&mut pack(&folder, &format!("{job} -o whole")), 0, "1,401 documents");
    let script = format!("trap '' XFSZ; ulimit -f 200; exec \"$0\" pack {job} -o out");
    check(
        Command::new("sh").current_dir(folder.path()).args(["-c", &script, TOK]),
        1,
        ".tokens.npy: File too large",
    );

    let (whole, out) = (files(&folder.path().join("whole")), folder.path().join("out"));
    let left = files(&out);
    assert!(
        left.len() > 2 && left.iter().all(|(name, bytes)| name != "manifest.json" && whole[name] == *bytes)
    );
    check(&mut pack(&folder, &format!("{job} -o out")), 0, "1,401 documents");
    assert!(files(&out) == whole);
}

#[test]
fn bad_input_and_bad_usage() {
    let folder = folder_with("in.jsonl", "{\"text\": \"a\"}\n\n{\"body\": \"b\"}\n");
    check(&mut pack(&folder, "in.jsonl -o out"), 1, "in.jsonl: line 3: no field");
    check(&mut pack(&folder, "in.jsonl missing.txt -o out"), 1, "missing.txt");
    check(&mut pack(&folder, ". -o out"), 1, "in.jsonl: line 3: no field");
    check(&mut pack(&folder, "in.jsonl -o out --eos-id 999999"), 2, "not in the vocabulary");
    check(&mut pack(&folder, "in.jsonl -o out --shard-tokens 0"), 2, "at least 1 token");
    check(&mut pack(&folder, "in.jsonl -o out --input text --max-text-bytes 9"), 1, "limit of 9 bytes");
    check(&mut pack(&folder, "in.jsonl -o out --skip-bad-lines"), 0, "skipped 1 bad line");
    fs::write(folder.path().join("in.parquet"), "PAR1").unwrap();
    let cause = if cfg!(feature = "parquet") { "Parquet" } else { "--features parquet" };
    check(&mut pack(&folder, "in.parquet -o other"), 1, cause);
}

#[test]
fn standard_input_in_and_the_manifest_out() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = pack(&folder, "--input lines -o out --output jsonl");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"Hello, world\n\n").unwrap();
    let manifest: serde_json::Value =
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    let found = ["documents", "tokens", "eos_id", "dtype"].map(|key| manifest[key].to_string());
    assert_eq!(found, ["2", "5", "199999", "\"uint32\""]);
}
