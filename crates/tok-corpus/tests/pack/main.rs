//! Pack jobs with an encoder whose ids can be worked out by hand.

mod options;
mod shards;

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tok_corpus::pack::{Encoder, Format, Input, Manifest, PackOptions, Packer, Phase, unwatched};
use tok_corpus::{Error, Layout};

/// Each byte is its id, and the last id ends a document. It refuses a text that starts with `!`.
struct Bytes(usize);

/// With this many ids, it puts `<>` before a text.
const WITH_TEMPLATE: usize = 258;

impl Encoder for Bytes {
    fn fingerprint(&self) -> String {
        format!("bytes-{}", self.0)
    }

    fn vocab_size(&self) -> usize {
        self.0
    }

    fn eos_id(&self) -> Option<u32> {
        Some(self.0 as u32 - 1)
    }

    fn start_ids(&self) -> Vec<u32> {
        if self.0 == WITH_TEMPLATE { vec![b'<'.into(), b'>'.into()] } else { Vec::new() }
    }

    fn encode(&self, text: &str, _: Option<&[u32]>, ids: &mut Vec<u32>) -> Result<(), String> {
        ids.extend(text.bytes().map(u32::from));
        if text.starts_with('!') { Err("no token".into()) } else { Ok(()) }
    }
}

fn packer(change: impl FnOnce(&mut PackOptions)) -> Packer {
    let mut options = PackOptions::default();
    change(&mut options);
    Packer::new(Bytes(257), options).unwrap()
}

struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    /// Several rounds' worth in three files, of which one is empty. With `faults`, some lines are bad.
    fn corpus(&self, faults: bool) -> Vec<PathBuf> {
        let line = |at: usize| match at % 701 {
            5 if faults => "{\"text\": 5}\n".to_owned(),
            9 if faults => "x".repeat(5000) + "\r\n",
            _ => format!("{{\"text\": \"{}\"}}\n", format!("{at} ").repeat(at % 400)),
        };
        let file =
            |name, lines: std::ops::Range<usize>| self.write(name, lines.map(line).collect::<String>());
        vec![file("a.jsonl", 0..3000), file("b.jsonl", 0..0), file("c.json", 3000..9000)]
    }
}

/// Everything in a folder, with no content for a folder in it.
fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entry =
        |it: fs::DirEntry| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap_or_default());
    fs::read_dir(folder).unwrap().map(Result::unwrap).map(entry).collect()
}

/// The entry of each shard's `data` or `index` file, as manifest.json has it.
fn shard_files(manifest: &Manifest, kind: &str) -> Vec<Value> {
    manifest.shards.iter().map(|shard| json!(shard)[kind].clone()).collect()
}

fn name(file: &Value) -> &str {
    file["name"].as_str().unwrap()
}

/// The text of all shards of 16-bit ids, with `|` for the end id.
fn text(folder: &Path) -> String {
    let files = shard_files(&Manifest::read(folder).unwrap(), "data");
    let bytes = files.iter().flat_map(|file| fs::read(folder.join(name(file))).unwrap().split_off(128));
    let bytes: Vec<u8> = bytes.collect();
    String::from_utf8(bytes.chunks(2).map(|id| if id == [0, 1] { b'|' } else { id[0] }).collect()).unwrap()
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Runs a job on one thread, and stops it after so many rounds.
fn stop_after(packer: &Packer, inputs: &[PathBuf], out: &Path, mut rounds: usize) {
    let mut monitor = move |progress: tok_corpus::pack::Progress| {
        rounds -= usize::from(progress.phase == Phase::Packing);
        if rounds == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let outcome = on_threads(1, || packer.pack(inputs, out, &mut monitor));
    assert!(matches!(outcome, Err(Error::Cancelled)), "{outcome:?}");
}

#[track_caller]
fn fails<T: std::fmt::Debug>(outcome: Result<T, Error>, mention: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(mention), "{message}");
}

fn longs(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

#[test]
fn npy_files_follow_numpys_format() {
    let scratch = Scratch::new();
    let input = scratch
        .write("in.jsonl", "{\"text\":\"ab\"}\n{\"text\":\"\"}\n{\"text\":\"cdefg\"}\n{\"text\":\"h\"}");
    let manifest =
        packer(|it| it.shard_tokens = 4).pack([input], scratch.path("out"), &mut unwatched).unwrap();
    let sizes: Vec<_> = manifest.shards.iter().map(|shard| (shard.documents, shard.tokens)).collect();
    assert_eq!(sizes, [(2, 4), (1, 6), (1, 2)]);

    let npy = |literal: &str, body: &[u8]| {
        [b"\x93NUMPY\x01\0v\0", format!("{literal:117}\n").as_bytes(), body].concat()
    };
    let files = contents(&scratch.path("out"));
    assert_eq!(files.len(), 7);
    let tokens = npy("{'descr': '<u2', 'fortran_order': False, 'shape': (4,), }", b"a\0b\0\0\x01\0\x01");
    assert_eq!(files["00000.tokens.npy"], tokens);
    let boundaries = npy("{'descr': '<i8', 'fortran_order': False, 'shape': (3,), }", &longs(&[0, 3, 4]));
    assert_eq!(files["00000.boundaries.npy"], boundaries);
    for file in ["data", "index"].map(|kind| shard_files(&manifest, kind)).concat() {
        assert_eq!(file["bytes"], files[name(&file)].len());
        assert_eq!(file["crc32"], crc32fast::hash(&files[name(&file)]));
    }
    assert_eq!(files["manifest.json"], format!("{manifest}\n").as_bytes());
}

#[test]
fn megatron_files_take_int32_for_a_large_vocabulary() {
    for (vocab_size, code, data) in [(65_536, 8, &b"a\0\xFF\xFF"[..]), (65_537, 4, b"a\0\0\0\0\0\x01\0")] {
        let (scratch, mut options) = (Scratch::new(), PackOptions::default());
        options.format = Format::Megatron;
        let inputs = [scratch.write("a.txt", "a"), scratch.write("b.txt", "")];
        Packer::new(Bytes(vocab_size), options)
            .unwrap()
            .pack(inputs, scratch.path("out"), &mut unwatched)
            .unwrap();
        let files = contents(&scratch.path("out"));
        assert_eq!(files["00000.bin"], [data, &data[data.len() / 2..]].concat());
        let header = [&b"MMIDIDX\0\0"[..], &longs(&[1]), &[code], &longs(&[2, 3])].concat();
        let tables = [&[2, 0, 0, 0, 1, 0, 0, 0][..], &longs(&[0, data.len() as u64, 0, 1, 2])].concat();
        assert_eq!(files["00000.idx"], [header, tables].concat());
    }
}

#[test]
fn neither_threads_nor_stops_change_the_bytes() {
    let scratch = Scratch::new();
    let inputs = scratch.corpus(true);
    let packer =
        packer(|it| (it.shard_tokens, it.skip_bad_lines, it.input.max_line_bytes) = (700_000, true, 4000));
    let manifest = on_threads(3, || packer.pack(&inputs, scratch.path("whole"), &mut unwatched)).unwrap();
    assert_eq!((manifest.total.documents, manifest.total.skipped), (9000 - 26, 26));
    assert_eq!(json!(manifest.inputs[2])["crc32"], crc32fast::hash(&fs::read(&inputs[2]).unwrap()));

    let out = scratch.path("stopped");
    for _ in 0..3 {
        stop_after(&packer, &inputs, &out, 2);
        assert!(out.join("00000.tokens.npy").exists() && !out.join("manifest.json").exists());
        // What a kill may leave: half a line of the journal, and a file that has no name yet.
        let journal = out.join(".progress/journal");
        fs::write(&journal, [fs::read(&journal).unwrap(), b"{\"shard\":".into()].concat()).unwrap();
        fs::write(out.join(".progress/.tmp"), "").unwrap();
    }
    let modified = || fs::metadata(out.join("00000.tokens.npy")).unwrap().modified().unwrap();
    let before = modified();
    packer.pack(&inputs, &out, &mut unwatched).unwrap();
    assert_eq!(modified(), before);
    assert!(contents(&out) == contents(&scratch.path("whole")));
}

#[test]
fn a_damaged_shard_is_made_again() {
    let (scratch, packer) = (Scratch::new(), packer(|it| it.shard_tokens = 700_000));
    let (inputs, out) = (scratch.corpus(false), scratch.path("out"));
    packer.pack(&inputs, scratch.path("whole"), &mut unwatched).unwrap();
    stop_after(&packer, &inputs, &out, 3);
    // First in an unfinished job, and then in a finished one.
    for _ in 0..2 {
        let mut bytes = fs::read(out.join("00001.tokens.npy")).unwrap();
        bytes[500] ^= 1;
        fs::write(out.join("00001.tokens.npy"), bytes).unwrap();
        packer.pack(&inputs, &out, &mut unwatched).unwrap();
        assert!(contents(&out) == contents(&scratch.path("whole")));
    }
}

#[test]
fn a_different_job_is_refused() {
    let (scratch, same) = (Scratch::new(), packer(|it| it.shard_tokens = 700_000));
    let (inputs, out) = (scratch.corpus(false), scratch.path("out"));
    stop_after(&same, &inputs, &out, 2);
    for _ in ["unfinished", "finished"] {
        let before = contents(&out);
        let other = Packer::new(Bytes(300), PackOptions::default()).unwrap();
        fails(other.pack(&inputs, &out, &mut unwatched), "another tokenizer");
        fails(packer(|_| {}).pack(&inputs, &out, &mut unwatched), "shard_tokens = 700000");
        fails(same.pack(&inputs[..2], &out, &mut unwatched), "3 inputs");
        let by_lines = packer(|it| (it.shard_tokens, it.input.layout) = (700_000, Some(Layout::Lines)));
        fails(by_lines.pack(&inputs, &out, &mut unwatched), "read as jsonl");

        let original = fs::read_to_string(&inputs[2]).unwrap();
        fs::write(&inputs[2], original.replace("8999", "9998")).unwrap();
        fails(same.pack(&inputs, &out, &mut unwatched), "c.json, which has changed");
        assert!(contents(&out) == before);
        // A newer file with the same content is the same input.
        fs::write(&inputs[2], original).unwrap();
        same.pack(&inputs, &out, &mut unwatched).unwrap();
    }
    fs::remove_file(out.join("manifest.json")).unwrap();
    fails(same.pack(&inputs, &out, &mut unwatched), "no record of the job");
}

#[test]
fn a_second_job_and_a_changing_input_are_noticed() {
    let (scratch, packer) = (Scratch::new(), packer(|_| {}));
    let (inputs, out) = (scratch.corpus(false), scratch.path("out"));
    let mut meddle = |progress: tok_corpus::pack::Progress| {
        if progress.phase == Phase::Packing {
            fails(packer.pack(&inputs[..1], &out, &mut unwatched), "another job is writing");
            fs::write(&inputs[2], "").unwrap();
        }
        ControlFlow::Continue(())
    };
    fails(on_threads(1, || packer.pack(&inputs, &out, &mut meddle)), "c.json: it changed while");
    assert!(contents(&out).is_empty());
}

#[test]
fn bad_records_stop_the_job_or_are_counted() {
    let long = "long".repeat(9);
    let faults: [(&[u8], _); 4] = [
        (b"{\"text\":\"!\"}", "no token"),
        (b"\xFF", "UTF-8"),
        (b"{", "invalid JSON"),
        (long.as_bytes(), "limit"),
    ];
    for ((bad, cause), end) in
        faults.into_iter().flat_map(|fault| ["\n", "\r\n", "\r"].map(|end| (fault, end)))
    {
        let scratch = Scratch::new();
        let lines = [b"{\"text\":\"a\"}", bad, b"{\"text\":\"b\"}", bad, bad, b"{\"text\":\"c\"}", bad];
        let (inputs, out) = ([scratch.write("in.jsonl", lines.join(end.as_bytes()))], scratch.path("out"));
        let strict = packer(|it| it.input.max_line_bytes = 14);
        fails(strict.pack(&inputs, &out, &mut unwatched), "in.jsonl: line 2");

        let lenient = packer(|it| (it.input.max_line_bytes, it.skip_bad_lines) = (14, true));
        let manifest = lenient.pack(&inputs, &out, &mut unwatched).unwrap();
        assert_eq!((text(&out).as_str(), manifest.total.skipped), ("a|b|c|", 4));
        let first = manifest.inputs[0].first_skipped.as_ref().unwrap();
        assert!(first.starts_with("line 2") && first.contains(cause), "{first}");
        fails(strict.pack(&inputs, &out, &mut unwatched), "bad lines were skipped");
    }
}

#[test]
fn a_stream_is_packed_and_never_resumed() {
    let (scratch, packer) = (Scratch::new(), packer(|_| {}));
    let pack = || packer.pack([Input::stream("in", &b"text"[..])], scratch.path("out"), &mut unwatched);
    assert_eq!(json!(pack().unwrap().inputs[0])["crc32"], Value::Null);
    assert_eq!(text(&scratch.path("out")), "text|");
    fails(pack(), "can't be resumed");
}

#[test]
fn parts_give_the_same_documents_however_often_they_run() {
    let (scratch, same) = (Scratch::new(), packer(|it| it.shard_tokens = 3_000_000));
    let (inputs, out) = (scratch.corpus(false), scratch.path("out"));
    let whole = same.pack(&inputs, scratch.path("whole"), &mut unwatched).unwrap();
    fails(same.begin_parts(3, scratch.path("whole")), "wasn't run in parts");
    fails(same.pack_part(0, &inputs[0], &out, &mut unwatched), "no job was begun");

    same.begin_parts(3, &out).unwrap();
    std::thread::scope(|scope| {
        for part in [2, 0, 2, 2] {
            let (same, input, out) = (&same, &inputs[part], &out);
            scope.spawn(move || same.pack_part(part, input, out, &mut unwatched).unwrap());
        }
    });
    fails(same.finish_parts(&out), "part 1 isn't finished");
    fails(same.begin_parts(2, &out), "3 inputs");
    fails(packer(|_| {}).begin_parts(3, &out), "shard_tokens");
    fails(same.pack(&inputs, &out, &mut unwatched), "run in parts");
    same.pack_part(1, &inputs[1], &out, &mut unwatched).unwrap();
    assert_eq!(same.finish_parts(&out).unwrap().inputs, whole.inputs);
    assert!(text(&out) == text(&scratch.path("whole")));
}

/// Version 1 wrote this for "Hello, world" with r50k_base. It stands for the manifests that users have, so it must
/// never be written again.
#[test]
fn a_version_1_manifest_opens() {
    let manifest = Manifest::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data")).unwrap();
    assert_eq!((json!(manifest)["format"].as_str(), manifest.settings.eos_id), (Some("npy"), 50256));
    assert_eq!((manifest.total.documents, manifest.total.tokens), (1, 4));
    assert_eq!(
        (&*manifest.inputs[0].path, json!(manifest.inputs[0])["bytes"].as_u64()),
        ("hello.jsonl", Some(25))
    );
    // numpy's header of 128 bytes, and four ids of two.
    let data = &shard_files(&manifest, "data")[0];
    assert_eq!((name(data), data["bytes"].as_u64()), ("00000.tokens.npy", Some(136)));
}
