//! Folders, start ids, limits and shuffles.

use std::ops::ControlFlow;
use std::{fs, io};

use tok_corpus::pack::{Input, PackOptions, Packer, Phase, Progress, unwatched};

use crate::{Bytes, Scratch, WITH_TEMPLATE, contents, fails, on_threads, packer, stop_after, text};

#[test]
fn a_folder_gives_its_files_in_order_and_not_the_jobs_own() {
    let (scratch, packer) = (Scratch::new(), packer(|it| it.bos_id = Some(b'^'.into())));
    fs::create_dir_all(scratch.path("b/c")).unwrap();
    for (name, text) in
        [("d.txt", "4"), ("b/c/a.jsonl", "{\"text\":\"2\"}"), ("b/d", "3"), ("a", "1"), (".x", "no")]
    {
        scratch.write(name, text);
    }
    for _ in 0..2 {
        packer.pack([scratch.path("")], scratch.path("out"), &mut unwatched).unwrap();
        assert_eq!(text(&scratch.path("out")), "^1|^2|^3|^4|");
    }
    fails(crate::packer(|_| {}).pack([scratch.path("")], scratch.path("out"), &mut unwatched), "bos_id = 94");
}

#[test]
fn the_templates_start_comes_before_each_document_unless_another_or_none_is_chosen() {
    let scratch = Scratch::new();
    let input = [scratch.write("in.csv", "text\na\nb\n")];
    let pack = |out, bos_id, add_bos| {
        let mut options = PackOptions::default();
        options.eos_id = Some(256);
        options.bos_id = bos_id;
        options.add_bos = add_bos;
        Packer::new(Bytes(WITH_TEMPLATE), options)?.pack(&input, scratch.path(out), &mut unwatched)?;
        Ok(text(&scratch.path(out)))
    };
    assert_eq!(pack("default", None, true).unwrap(), "<>a|<>b|");
    assert_eq!(pack("chosen", Some(b'<'.into()), true).unwrap(), "<a|<b|");
    assert_eq!(pack("none", None, false).unwrap(), "a|b|");
    fails(pack("both", Some(1), false), "add_bos");
    fails(pack("none", None, true), "bos_id = null");
    fails(pack("chosen", None, true), "more_start_ids");
}

#[test]
fn a_limit_may_go_up_only_if_nothing_was_skipped() {
    let scratch = Scratch::new();
    let input = [scratch.write("in.txt", "a\nb\nc\nlong\nd\n")];
    let pack = |out, limit, skips| {
        let packer = packer(|it| {
            (it.shard_tokens, it.skip_bad_lines) = (2, skips);
            (it.input.layout, it.input.max_line_bytes) = (Some(tok_corpus::Layout::Lines), limit);
        });
        packer.pack(&input, scratch.path(out), &mut unwatched)
    };
    fails(pack("stopped", 3, false), "line 4 is longer");
    pack("stopped", 4, false).unwrap();
    assert_eq!(text(&scratch.path("stopped")), "a|b|c|long|d|");
    fails(pack("stopped", 3, true), "max_line_bytes = 4");

    pack("skipped", 3, true).unwrap();
    for _ in ["with the limits in the manifest", "as the first release wrote it"] {
        fails(pack("skipped", 4, true), "max_line_bytes = 3, which is now 4");
        pack("skipped", 3, true).unwrap();
        let path = scratch.path("skipped/manifest.json");
        let manifest = fs::read_to_string(&path).unwrap();
        fs::write(path, manifest.lines().filter(|line| !line.contains("\"max_")).collect::<String>())
            .unwrap();
    }
}

#[test]
fn a_job_that_skips_everything_fails_and_leaves_nothing() {
    let (scratch, packer) = (Scratch::new(), packer(|it| it.skip_bad_lines = true));
    let (input, out) = (scratch.write("in.jsonl", "{\"body\":\"a\"}\n{}"), scratch.path("out"));
    fails(packer.pack([&input], &out, &mut unwatched), "every record was skipped (2 in all)");
    assert!(contents(&out).is_empty());
    packer.begin_parts(1, &out).unwrap();
    packer.pack_part(0, &input, &out, &mut unwatched).unwrap();
    fails(packer.finish_parts(&out), "line 1: no field");
}

#[test]
fn a_shuffle_depends_on_its_seed_alone() {
    let scratch = Scratch::new();
    let inputs = scratch.corpus(false);
    let with = |seed| packer(|it| (it.shard_tokens, it.shuffle) = (700_000, seed));
    let [plain, one, two] = [("plain", None), ("one", Some(1)), ("two", Some(2))].map(|(name, seed)| {
        let manifest =
            on_threads(3, || with(seed).pack(&inputs, scratch.path(name), &mut unwatched)).unwrap();
        (text(&scratch.path(name)), manifest)
    });
    let sorted = |text: &str| {
        let mut documents: Vec<String> = text.split('|').map(String::from).collect();
        documents.sort();
        documents
    };
    assert!(one.0 != plain.0 && one.0 != two.0 && sorted(&one.0) == sorted(&plain.0));
    assert_eq!(one.1.inputs, plain.1.inputs);

    let (packer, out) = (with(Some(1)), scratch.path("stopped"));
    stop_after(&packer, &inputs, &out, 2);
    fails(with(None).pack(&inputs, &out, &mut unwatched), "shuffles");
    let mut stop = |it: Progress| {
        if it.phase == Phase::Shuffling { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    fails(packer.pack(&inputs, &out, &mut stop), "cancelled");
    assert!(out.join("00000.tokens.npy").exists());
    fails(with(Some(2)).pack(&inputs, &out, &mut unwatched), "shuffle = 1");
    packer.pack(&inputs, &out, &mut unwatched).unwrap();
    assert!(contents(&out) == contents(&scratch.path("one")) && !out.join(".unshuffled").exists());

    let out = scratch.path("parts");
    packer.begin_parts(3, &out).unwrap();
    (0..3).for_each(|part| packer.pack_part(part, &inputs[part], &out, &mut unwatched).unwrap());
    packer.finish_parts(&out).unwrap();
    assert!(contents(&out) == contents(&scratch.path("one")));
}

#[test]
fn a_programs_documents_are_packed_unless_they_end_in_an_error() {
    let scratch = Scratch::new();
    let pack = |out, skips, last: io::Result<Option<&'static str>>| {
        let documents = [Ok(Some("a\nb")), Ok(None), Ok(Some("")), last];
        let input = Input::documents("mine", documents.into_iter());
        packer(|it| it.skip_bad_lines = skips).pack([input], scratch.path(out), &mut unwatched)
    };
    assert_eq!(pack("whole", true, Ok(Some("c"))).unwrap().total.skipped, 1);
    assert_eq!(text(&scratch.path("whole")), "a\nb||c|");
    fails(pack("whole", true, Ok(Some("c"))), "can't be resumed");
    fails(pack("null", false, Ok(Some("c"))), "mine: line 2");
    fails(pack("broken", true, Err(io::Error::other("no more"))), "no more");
}
