//! GGUF files written here. The expected ids are llama.cpp's for the same files.

mod samples;

use std::io::Write;

use tok_formats::{Error, Format, LoadOptions, from_bytes, load, to_bytes};
use tok_pipeline::{EncodeOptions, Tokenizer};

use self::samples::*;

fn read(bytes: &[u8]) -> Result<Tokenizer, Error> {
    from_bytes(bytes, &LoadOptions::new()).map(|loaded| loaded.tokenizer)
}

fn ids(entries: &Entries, text: &str) -> Vec<u32> {
    read(&file(entries)).unwrap().encode(text).unwrap()
}

fn with(mut entries: Entries, key: &'static str, value: Value) -> Entries {
    entries.retain(|entry| entry.0 != key);
    [entries, vec![(key, value)]].concat()
}

#[track_caller]
fn assert_refused(bytes: &[u8], mention: &str) {
    let message = read(bytes).expect_err("it was accepted").to_string();
    assert!(message.contains(mention), "{message}");
}

#[test]
fn the_pre_tokenizer_decides_the_splits_and_the_first_token() {
    assert_eq!(ids(&bpe("llama3"), "aba ab11<|im_end|>ö"), [0, 7, 4, 8, 9, 1, 2]);
    assert_eq!(ids(&bpe("qwen2"), "aba ab11<|im_end|>ö"), [7, 4, 8, 6, 6, 1, 2]);
    assert_eq!(ids(&with(bpe("llama3"), ".add_bos_token", Flag(false)), "a"), [4]);
    // `c` has no token.
    assert_eq!(ids(&bpe("qwen2"), "acb"), [4, 5]);
}

#[test]
fn each_other_kind_has_its_own_model_and_template() {
    assert_eq!(ids(&pieces("llama"), "ab</s>a"), [1, 3, 7, 2, 6]);
    assert_eq!(ids(&pieces("t5"), "ab</s>a??"), [6, 5, 2, 6, 0, 2]);
    assert_eq!(ids(&wordpiece(), "Ább! ac 한"), [1, 3, 4, 4, 5, 0, 6, 2]);
}

#[test]
fn special_tokens_templates_and_the_length_are_read() {
    let tokenizer = read(&file(&bpe("qwen2"))).unwrap();
    let (spec, metadata) = (tokenizer.spec(), &tokenizer.spec().metadata);
    assert_eq!((spec.role_id("bos_token"), spec.end_id(), metadata.max_length), (Some(0), Some(1), Some(64)));
    assert_eq!(metadata.chat_templates["default"], "{{ bos_token }}");
    assert_eq!(metadata.chat_templates["tool_use"], "tools");
    assert_eq!([0, 1, 2].map(|id| tokenizer.is_special(id)), [true, true, false]);
    assert_eq!(tokenizer.decode(&[2, 8]).unwrap(), "ö ab");
}

#[test]
fn each_kind_converts_to_tokenizer_json() {
    for bytes in all() {
        let tokenizer = read(&bytes).unwrap();
        let converted = read(&to_bytes(&tokenizer, Format::Json).unwrap()).unwrap();
        let text = "ab a<s>ö[SEP]<b>";
        assert_eq!(converted.encode(text).unwrap()[..3], tokenizer.encode(text).unwrap()[..3]);
        assert_eq!(converted.token_to_id("ö"), tokenizer.token_to_id("ö"));
        assert_eq!(converted.token_to_id("</s>"), tokenizer.token_to_id("</s>"));
    }
}

#[test]
fn an_unknown_pre_tokenizer_needs_a_pattern() {
    let bytes = file(&bpe("next-year"));
    assert_refused(&bytes, "next-year");
    assert!(matches!(read(&bytes), Err(tok_formats::Error::NoPattern { .. })));
    let loaded = from_bytes(&bytes, &LoadOptions::new().pattern("qwen")).unwrap();
    assert_eq!((loaded.format, loaded.tokenizer.encode("ab11").unwrap()), (Format::Gguf, vec![7, 6, 6]));
}

#[test]
fn the_weights_are_not_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.gguf");
    let mut model = std::fs::File::create(&path).unwrap();
    model.write_all(&file(&bpe("qwen2"))).unwrap();
    // Past the limit for a file that is read whole.
    model.set_len(600 << 20).unwrap();
    assert_eq!(load(&path).unwrap().encode("ab").unwrap(), [7]);
    assert_eq!(load(folder.path()).unwrap().encode("ab").unwrap(), [7]);
}

#[test]
fn what_cannot_be_read_is_named() {
    let changed = |key, value| file(&with(bpe("qwen2"), key, value));
    assert_refused(&file(&vec![("split.no", Number(1))]), "give the first");
    assert_refused(&changed(".model", Text("rwkv")), "\"rwkv\" is not supported");
    assert_refused(&changed(".tokens", Number(1)), "not an array of strings");
    assert_refused(&changed(".token_type", Integers(vec![1])), "only 1 types");
    assert_refused(&changed(".merges", Texts(vec!["b b"])), "\"bb\"");
    assert_refused(&file(&[bpe("qwen2"), bpe("qwen2")].concat()), "twice");

    let patched = |at: usize, patch: &[u8]| {
        let mut bytes = file(&vec![("k", Texts(vec!["a"]))]);
        bytes[at..at + patch.len()].copy_from_slice(patch);
        bytes
    };
    assert_refused(&patched(4, &[1]), "version 1");
    assert_refused(&patched(4, &[0, 0, 0, 3]), "big-endian");
    // The number of keys, the key's length, the number of strings and the string's length.
    for at in [16, 24, 41, 49] {
        assert_refused(&patched(at, &[0xFF; 8]), "limit");
    }
}

/// What the fuzz target does, on every cut and on changes to every byte.
#[test]
fn a_cut_file_is_refused_and_a_changed_one_never_panics() {
    for bytes in all() {
        (4..bytes.len()).for_each(|len| assert_refused(&bytes[..len], "cut short"));
        let mut accepted = 0;
        for (at, flip) in (0..bytes.len()).flat_map(|at| [(at, 1), (at, 0x80)]) {
            let mut changed = bytes.clone();
            changed[at] ^= flip;
            let Ok(tokenizer) = read(&changed) else { continue };
            let text = "<s>ab Á11<b>ö 한!";
            if let Ok(encoding) = tokenizer.encode_full(text, &EncodeOptions::new()) {
                assert!(encoding.offsets().iter().all(|range| text.get(range.clone()).is_some()));
                tokenizer.decode(encoding.ids()).unwrap();
                let saved = read(&to_bytes(&tokenizer, Format::Native).unwrap()).unwrap();
                assert_eq!(saved.encode(text).unwrap(), encoding.ids());
                accepted += 1;
            }
        }
        assert!(accepted > 0);
    }
}

#[test]
fn a_folder_stands_for_the_one_tokenizer_in_its_files() {
    let folder = tempfile::tempdir().unwrap();
    let write =
        |name: &str, entries: &Entries| std::fs::write(folder.path().join(name), file(entries)).unwrap();
    write("mmproj-f16.gguf", &vec![("general.architecture", Text("clip"))]);
    write("model-q4-00001-of-00002.gguf", &bpe("qwen2"));
    write("model-q4-00002-of-00002.gguf", &vec![("split.no", Number(1))]);
    write("model-q8.gguf", &bpe("qwen2"));
    assert_eq!(load(folder.path()).unwrap().encode("ab").unwrap(), [7]);
    write("other.gguf", &bpe("llama3"));
    assert!(load(folder.path()).unwrap_err().to_string().contains("other.gguf hold different tokenizers"));
}
