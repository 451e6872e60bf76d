//! What earlier releases stored, and the flags that their help doesn't list, still work.
//!
//! Each folder in released/ was written by one release, with released/write.sh.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use tok_corpus::pack::Manifest;

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!entries.is_empty(), "{} is empty", folder.display());
    entries
}

fn releases() -> Vec<PathBuf> {
    let mut releases = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released"));
    releases.retain(|path| path.is_dir());
    assert!(!releases.is_empty());
    releases
}

#[track_caller]
fn tok(folder: &Path, args: &[&[&str]]) -> String {
    let output =
        Command::new(env!("CARGO_BIN_EXE_tok")).current_dir(folder).args(args.concat()).output().unwrap();
    assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The lines that write.sh records for a tokenizer.
fn results(release: &Path, tokenizer: &Path) -> String {
    let mut load = vec!["--tokenizer", tokenizer.to_str().unwrap()];
    if tokenizer.extension().unwrap() == "tiktoken" {
        load.extend(["--pattern", "llama3"]);
    }
    let (lines, jsonl) = (["--input", "lines"], ["--output", "jsonl"]);
    let info: serde_json::Value = serde_json::from_str(&tok(release, &[&["info"], &load, &jsonl])).unwrap();
    let encoded = tok(release, &[&["encode", "--offsets", "bytes", "../probes.txt"], &load, &lines, &jsonl]);
    let ids = tok(release, &[&["encode", "../probes.txt"], &load, &lines]);
    let decoded = tok(release, &[&["decode", "--text", &ids], &load, &lines, &jsonl]);
    format!("\"fingerprint\":{}\n{encoded}{decoded}", info["fingerprint"])
}

#[test]
fn tokenizers_give_the_fingerprint_ids_offsets_and_text_that_they_gave() {
    let folder = tempfile::tempdir().unwrap();
    for release in releases() {
        for path in entries(&release.join("tokenizers")) {
            let name = path.file_name().unwrap().to_str().unwrap();
            let expected = fs::read_to_string(release.join(format!("results/{name}.txt"))).unwrap();
            assert_eq!(results(&release, &path), expected, "{}", path.display());
            if name.ends_with(".tok") {
                let again = folder.path().join(name);
                tok::save(&tok::load(&path).unwrap(), &again).unwrap();
                assert_eq!(results(&release, &again), expected, "{}, saved again", path.display());
            }
        }
    }
}

/// Copies a folder, and dates its files back so that one that is written again shows.
fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for path in entries(from) {
        let target = to.join(path.file_name().unwrap());
        if path.is_dir() {
            copy(&path, &target);
        } else {
            fs::copy(&path, &target).unwrap();
            fs::File::options()
                .write(true)
                .open(target)
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH)
                .unwrap();
        }
    }
}

/// The bytes of each file but the manifest, by name.
fn shards(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = entries(folder).into_iter().filter(|path| path.is_file() && !path.ends_with("manifest.json"));
    files.map(|path| (path.file_name().unwrap().into(), fs::read(&path).unwrap())).collect()
}

#[test]
fn a_job_keeps_its_shards_and_ends_as_it_would_have() {
    for release in releases() {
        for (format, state) in
            ["npy", "megatron"].into_iter().flat_map(|it| [(it, "finished"), (it, "stopped")])
        {
            let [before, finished] =
                [state, "finished"].map(|state| release.join(format!("{format}-{state}")));
            let out = tempfile::tempdir().unwrap();
            copy(&before, out.path());
            let job = [
                "pack",
                "--tokenizer",
                "tokenizers/byte-bpe.tok",
                "--shard-tokens",
                "110",
                "../documents.jsonl",
            ];
            tok(
                &release,
                &[&job, &["--skip-bad-lines", "--format", format, "--out", out.path().to_str().unwrap()]],
            );

            assert_eq!(shards(out.path()), shards(&finished), "{}", before.display());
            let [mut ours, theirs] =
                [out.path(), &finished].map(|folder| serde_json::json!(Manifest::read(folder).unwrap()));
            // The first release didn't record the limits.
            for limit in ["max_line_bytes", "max_text_bytes"] {
                if theirs[limit].is_null() {
                    ours[limit].take();
                }
            }
            assert_eq!(ours, theirs);
            let kept = shards(&before);
            assert!(!kept.is_empty() && (kept.len() < shards(&finished).len()) == (state == "stopped"));
            for name in kept.keys() {
                let modified = out.path().join(name).metadata().unwrap().modified().unwrap();
                assert_eq!(
                    modified,
                    SystemTime::UNIX_EPOCH,
                    "{} was made again",
                    before.join(name).display()
                );
            }
        }
    }
}

#[test]
fn a_manifest_keeps_every_key() {
    for release in releases() {
        let folder = release.join("npy-finished");
        let stored: serde_json::Value =
            serde_json::from_slice(&fs::read(folder.join("manifest.json")).unwrap()).unwrap();
        let read = serde_json::to_value(Manifest::read(&folder).unwrap()).unwrap();
        for (key, value) in stored.as_object().unwrap() {
            assert_eq!(&read[key], value, "{key}");
        }
    }
}

/// `cargo xtask api` checks the flags that the help lists.
#[test]
fn hidden_spellings_of_flags_are_accepted() {
    for flags in [
        &["mutate", "--mutator", "flatten"][..],
        &["chat", "--add-generation-prompt"],
        &["pack", "--split-special-tokens"],
    ] {
        tok(Path::new("."), &[flags, &["--help"]]);
    }
}
