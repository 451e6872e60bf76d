//! A job that began under earlier defaults ends as its release would have ended it.
//!
//! The jobs in earlier_defaults/ were written by earlier_defaults/write.sh. Each of today's defaults would change them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tok_corpus::pack::{Manifest, PackOptions, unwatched};

const TOKENIZER: &str = "../released/6234821/tokenizers/wordpiece.tok";

fn jobs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/earlier_defaults")
}

/// The bytes of each file at any depth, by its path below the folder.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(contents(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

fn copy_of(job: &str) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for (path, bytes) in contents(&jobs().join(job)) {
        fs::create_dir_all(copy.path().join(&path).parent().unwrap()).unwrap();
        fs::write(copy.path().join(path), bytes).unwrap();
    }
    copy
}

/// The exit code and the messages.
fn pack(args: &str, out: &Path) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tok"));
    command.current_dir(jobs()).args(["pack", "-t", TOKENIZER, "--shard-tokens", "20", "--skip-bad-lines"]);
    let output = command.args(args.split(' ')).arg("-o").arg(out).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn the_same_command_gives_the_same_bytes() {
    for (job, args) in [
        ("folder", "corpus corpus/b.csv"),
        ("shuffled", "--shuffle corpus"),
        ("tsv", "--field text quotes.tsv"),
    ] {
        for state in ["stopped", "finished"] {
            let out = copy_of(&format!("{job}-{state}"));
            let (code, message) = pack(args, out.path());
            assert!(code == Some(0) && message.contains("an earlier release began"), "{message}");
            assert!(
                contents(out.path()) == contents(&jobs().join(format!("{job}-finished"))),
                "{job}, {state}"
            );
        }
    }
}

#[test]
fn a_start_id_that_is_given_makes_it_another_job() {
    let (code, message) = pack("--bos-id 2 corpus corpus/b.csv", copy_of("folder-stopped").path());
    assert!(code == Some(1) && message.contains("bos_id = null, which is now 2"), "{message}");
}

#[test]
fn a_new_job_has_the_templates_start_id_unless_that_is_turned_off() {
    for (args, start) in [("corpus/b.csv", "the start id 2"), ("--no-bos corpus/b.csv", "no start id")] {
        let (_, message) = pack(args, tempfile::tempdir().unwrap().path());
        assert!(message.contains("2 documents") && message.trim_end().ends_with(start), "{message}");
    }
}

/// Its plan is the settings of a manifest and the number of parts.
#[test]
fn a_job_in_parts_goes_on_as_it_was_planned() {
    let finished = Manifest::read(jobs().join("shuffled-finished")).unwrap();
    let mut plan = serde_json::to_value(&finished.settings).unwrap();
    plan["parts"] = finished.inputs.len().into();
    let out = tempfile::tempdir().unwrap();
    fs::create_dir_all(out.path().join(".unshuffled/.parts")).unwrap();
    fs::write(out.path().join(".unshuffled/.parts/plan.json"), plan.to_string()).unwrap();

    let mut options = PackOptions::default();
    options.shard_tokens = 20;
    options.skip_bad_lines = true;
    options.shuffle = Some(0);
    let packer = tok::packer(&tok::load(jobs().join(TOKENIZER)).unwrap(), options).unwrap();
    packer.pack_part(0, jobs().join(&finished.inputs[0].path), &out, &mut unwatched).unwrap();

    let files = packer.files([jobs().join("corpus")], &out).unwrap().inputs;
    packer.begin_parts(files.len(), &out).unwrap();
    for (part, file) in files.into_iter().enumerate() {
        packer.pack_part(part, file, &out, &mut unwatched).unwrap();
    }
    assert_eq!(packer.finish_parts(&out).unwrap().shards, finished.shards);
}

/// Release 6234821 took every `.json` file for JSON Lines, and so skipped the lines of an ordinary one.
#[test]
fn a_json_file_keeps_the_layout_that_it_was_given() {
    let out = copy_of("tsv-finished");
    let inputs = tempfile::tempdir().unwrap();
    let file = inputs.path().join("info.json");
    fs::write(&file, "{}").unwrap();
    let mut manifest = serde_json::json!(Manifest::read(&out).unwrap());
    manifest["inputs"].as_array_mut().unwrap().truncate(1);
    manifest["inputs"][0]["layout"] = "jsonl".into();
    manifest["inputs"][0]["bytes"] = 2.into();
    // From zlib.crc32(b"{}").
    manifest["inputs"][0]["crc32"] = 2_745_614_147_u32.into();
    fs::write(out.path().join("manifest.json"), manifest.to_string()).unwrap();
    let (code, message) = pack(file.to_str().unwrap(), out.path());
    assert_eq!(code, Some(0), "{message}");
}
