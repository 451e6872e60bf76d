//! Each format on a small file written here: read, written, saved as people save files, and damaged.

use std::path::PathBuf;

use serde_json::{Value, json};
use tok_formats::{
    Error, Format, LoadOptions, SaveOptions, fingerprint, from_bytes, load, load_with, save, save_with,
    to_bytes,
};
use tok_pipeline::spec::{Decoder, Model, Normalizer, PieceKind, Pieces, Spec, Vocab};
use tok_pipeline::{Mode, Tokenizer, byte_level};

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, bytes)| std::fs::write(folder.path(name), bytes).unwrap());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}

const VOCAB_TXT: &str = "[UNK]\ntoken\n##ize\ntext\n[CLS]\n[SEP]\n[PAD]\n";
const MERGES_TXT: &str = "#version: 0.2\nl o\nlo w\nĠ low\n";

/// Each byte has its own value as its id, and then come `lo`, `low` and ` low`.
fn byte_vocab() -> Value {
    let tokens =
        (0..=255).map(|byte| byte_level::encode(&[byte])).chain(["lo", "low", "Ġlow"].map(String::from));
    tokens.zip(0..).map(|(token, id)| (token, json!(id))).collect()
}

fn byte_level_json() -> Value {
    json!({
        "added_tokens": [{"id": 7, "content": "<end>", "special": true}],
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
        "decoder": {"type": "ByteLevel"},
        "model": {"vocab": byte_vocab(), "merges": ["l o", "lo w", "Ġ low"]},
    })
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Tokenizer, Error> {
    from_bytes(bytes.as_ref(), &LoadOptions::new().pattern("gpt2")).map(|loaded| loaded.tokenizer)
}

fn sentencepiece() -> Tokenizer {
    let vocab = Vocab::from_tokens(["<unk>", "</s>", "▁", "a", "b", "▁a", "ab"]).unwrap();
    let kinds = [&[PieceKind::Unknown, PieceKind::Control][..], &[PieceKind::Normal; 5]].concat();
    let mut spec = Spec::new(Model::SentencePieceUnigram(Pieces {
        vocab,
        scores: vec![0.0, 0.0, -1.0, -3.0, -4.0, -2.0, -2.5],
        kinds,
    }));
    spec.normalizers.push(Normalizer::SentencePiece(Default::default()));
    spec.decoders = Some(vec![Decoder::SentencePiece { unknown_surface: "?".into() }]);
    Tokenizer::new(spec).unwrap()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, mentions: &[&str]) {
    let message = result.err().expect("it was accepted").to_string();
    assert!(mentions.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn an_untyped_json_gives_added_tokens_the_next_free_id() {
    let tokenizer = read(byte_level_json().to_string()).unwrap();
    assert_eq!(tokenizer.encode("lol low<end>").unwrap(), [256, 108, 258, 259]);
    assert_eq!(tokenizer.decode(&[256, 108, 258, 259]).unwrap(), "lol low<end>");
    assert!(tokenizer.decode(&[1, 260]).unwrap_err().to_string().contains("the id 260, at position 1"));
}

#[test]
fn scores_are_read_as_the_reference_reads_them() {
    // tokenizers 0.23.3 reads the first score one step off, as the assertion has it.
    let json = r#"{"model": {"vocab": [["a", -9.876543045043945], ["b", -2.5]]}}"#;
    let written = read(to_bytes(&read(json).unwrap(), Format::Json).unwrap()).unwrap();
    let Model::Unigram { scores, .. } = &written.spec().model else { panic!("it is a Unigram") };
    assert_eq!(scores, &[-9.876543045043944, -2.5]);
}

#[test]
fn text_files_as_people_save_them() {
    let ranks =
        String::from_utf8(to_bytes(&read(byte_level_json().to_string()).unwrap(), Format::Ranks).unwrap())
            .unwrap();
    let (vocab, json) = (byte_vocab().to_string(), format!("{:#}\n", byte_level_json()));
    let saves: [fn(&str) -> Vec<u8>; 6] = [
        |text| format!("\u{FEFF}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.trim_end().into(),
        |text| format!("{text}\n\n").into(),
        |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in saves {
        assert_eq!(read(save(VOCAB_TXT)).unwrap().encode("Tokenize text").unwrap(), [4, 1, 2, 3, 5]);
        let folder = Folder::with(&[("vocab.json", &save(&vocab)), ("merges.txt", &save(MERGES_TXT))]);
        for tokenizer in [
            read(save(&ranks)),
            read(save(&json)),
            load(folder.path("vocab.json")),
            load(folder.path("merges.txt")),
        ] {
            assert_eq!(tokenizer.unwrap().encode("lol low").unwrap(), [256, 108, 258]);
        }
    }
}

#[test]
fn a_folders_config_completes_a_bare_format() {
    let config = json!({"do_lower_case": false, "model_max_length": 8, "pad_token": {"content": "[PAD]"}, "chat_template": "x"}).to_string();
    let folder =
        Folder::with(&[("vocab.txt", VOCAB_TXT.as_bytes()), ("tokenizer_config.json", config.as_bytes())]);
    let loaded = load_with(folder.path(""), &LoadOptions::new()).unwrap();
    assert_eq!(
        (loaded.format, loaded.tokenizer.encode("Text text").unwrap()),
        (Format::VocabTxt, vec![4, 0, 3, 5])
    );
    let metadata = &loaded.tokenizer.spec().metadata;
    assert_eq!(
        (metadata.max_length, metadata.pad_id, &*metadata.chat_templates["default"]),
        (Some(8), Some(6), "x")
    );
}

#[test]
fn marian_cuts_with_one_file_and_numbers_with_the_other() {
    let pieces = to_bytes(&sentencepiece(), Format::SentencePiece).unwrap();
    let vocab = json!({"</s>": 0, "<unk>": 1, "ab": 2, "▁": 3, "c": 4, "<pad>": 5}).to_string();
    let folder = Folder::with(&[("source.spm", &pieces), ("vocab.json", vocab.as_bytes())]);
    let tokenizer = load(folder.path("")).unwrap();
    assert_eq!(tokenizer.encode("abc a").unwrap(), [3, 2, 4, 1, 0]);
    assert_eq!(tokenizer.decode(&[3, 2, 4, 3, 2]).unwrap(), "abc ab");
}

#[test]
fn what_is_not_a_tokenizer_is_called_what_it_is() {
    assert_refused(read(""), &["empty"]);
    assert_refused(read("version https://git-lfs.github.com/spec/v1\noid sha256:0\n"), &["Git LFS pointer"]);
    assert_refused(read("<!DOCTYPE html><html>"), &["HTML page"]);
    assert_refused(read(r#"{"model_type": "bert"}"#), &["not a tokenizer"]);
    assert_refused(read(r#"{"model_max_length": 1024}"#), &["not a tokenizer"]);
    assert_refused(read(r#"{"version": "3.0", "model": {}}"#), &["3.0", "not supported"]);
    assert_refused(read(r#"{"model": {"vocab": {"a": 4000000000}}}"#), &["4000000000", "limit"]);
    assert_refused(
        read(r#"{"model": {"vocab": {"a": 0}, "merges": ["a b"]}}"#),
        &["\"b\"", "not in the vocabulary"],
    );
    assert_refused(
        read(r#"{"normalizer": {"type": "Rot13"}, "model": {"vocab": {}}}"#),
        &["normalizer", "Rot13"],
    );
    assert_refused(from_bytes(b"YQ== 0\n", &LoadOptions::new()), &["pattern"]);
    assert_refused(load("no/such/tokenizer.json"), &["no/such/tokenizer.json"]);
}

#[test]
fn a_file_cut_anywhere_is_refused_and_a_changed_byte_never_panics() {
    let byte_level = read(byte_level_json().to_string()).unwrap();
    for (tokenizer, format) in [
        (&byte_level, Format::Json),
        (&byte_level, Format::Native),
        (&sentencepiece(), Format::SentencePiece),
    ] {
        let bytes = to_bytes(tokenizer, format).unwrap();
        assert_refused(read(&bytes[..bytes.len() / 2]), &["cut short"]);
        for at in (0..bytes.len()).step_by(bytes.len() / 150 + 1) {
            assert!(read(&bytes[..at]).is_err(), "{format} cut at {at}");
            let mut changed = bytes.clone();
            changed[at] ^= 1;
            let changed = read(changed).map(|tokenizer| tokenizer.encode("ab low"));
            assert!(changed.is_err() || format != Format::Native, "a change at {at} got past the checksum");
        }
    }
}

#[test]
fn saving_refuses_other_ids_unless_forced() {
    let (folder, tokenizer) = (Folder::with(&[]), read(byte_level_json().to_string()).unwrap());
    let path = folder.path("out.tiktoken");
    assert_refused(save(&tokenizer, &path), &["<end>", "no added or special tokens"]);
    assert!(!path.exists());
    assert_eq!(save_with(&tokenizer, &path, &SaveOptions::new().force(true)).unwrap().len(), 2);
    assert!(path.exists());
    assert_refused(save(&read(VOCAB_TXT).unwrap(), folder.path("out.model")), &["only Unigram"]);
}

#[test]
fn a_tok_file_keeps_the_fingerprint() {
    let all = [read(VOCAB_TXT).unwrap(), read(byte_level_json().to_string()).unwrap(), sentencepiece()];
    let prints = all.each_ref().map(|tokenizer| fingerprint(tokenizer).unwrap());
    for (tokenizer, print) in all.iter().zip(&prints) {
        assert_eq!(
            &fingerprint(&read(to_bytes(tokenizer, Format::Native).unwrap()).unwrap()).unwrap(),
            print
        );
        assert_eq!(prints.iter().filter(|other| *other == print).count(), 1);
    }
}

/// These were written by version 1 and must never be written again: they stand for the files that users have.
#[test]
fn version_1_files_open() {
    assert_eq!(
        read(include_bytes!("data/wordpiece-v1.tok")).unwrap().encode("Tokenize text").unwrap(),
        [4, 1, 2, 3, 5]
    );
    // The first has tables of a version that is no longer read, and the second those of version 2.
    for file in
        [&include_bytes!("data/sentencepiece-v1.tok")[..], include_bytes!("data/sentencepiece-v1-trie.tok")]
    {
        let unigram = read(file).unwrap();
        assert_eq!(unigram.encode(" ab  a c").unwrap(), [2, 6, 5, 2, 0]);
        assert_eq!(unigram.decode(&[2, 6, 5, 2, 0]).unwrap(), "ab a ?");
    }
}

/// The first release wrote these files and gave these results. Each has patterns that no other format is allowed.
#[test]
fn version_1_files_keep_patterns_that_are_now_refused() {
    let replace = json!({"type": "Replace", "pattern": {"Regex": r"(?i)(x)\1"}, "content": "c"});
    let split =
        json!({"type": "Split", "pattern": {"Regex": r"(\((?:\g<1>)*\))|\w"}, "behavior": "Isolated"});
    let decoder = json!({"type": "Replace", "pattern": {"Regex": r"\B.+\)"}, "content": "!"});
    for (key, stage) in [("normalizer", replace), ("pre_tokenizer", split), ("decoder", decoder)] {
        let file = json!({key: stage, "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}});
        let error = read(file.to_string().as_bytes()).unwrap_err().to_string();
        assert!(error.contains("not supported"), "{error}");
    }

    let stages = read(include_bytes!("data/refused-patterns-v1.tok")).unwrap();
    let saved_again = read(to_bytes(&stages, Format::Native).unwrap()).unwrap();
    for tokenizer in [stages.with_mode(Mode::Reference).unwrap(), stages, saved_again] {
        assert_eq!(tokenizer.encode("axXb(())x").unwrap(), [1, 3, 2, 8, 4]);
        assert_eq!(tokenizer.decode(&[1, 8, 2]).unwrap(), "a!b");
    }

    let ranks = read(include_bytes!("data/refused-rank-pattern-v1.tok")).unwrap();
    assert_eq!(ranks.encode("aba ab aaba ba").unwrap(), [258, 32, 97, 98, 32, 256, 259, 32, 98, 97]);
    let rank_file = to_bytes(&ranks, Format::Ranks).unwrap();
    let error = from_bytes(&rank_file, &LoadOptions::new().pattern("a+b?a+|(?s:.)")).unwrap_err().to_string();
    assert!(error.contains("not supported"), "{error}");
}

#[test]
fn a_json_with_sentencepieces_stages_converts_to_a_model() {
    let json = json!({
        "normalizer": {"type": "Sequence", "normalizers": [
            {"type": "Prepend", "prepend": "▁"},
            {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
        ]},
        "model": {
            "vocab": {"<unk>": 0, "▁a": 1, "▁ab": 2, "▁": 3, "a": 4, "b": 5},
            "merges": ["▁ a", "▁a b"],
            "unk_token": "<unk>",
            "fuse_unk": true,
        },
    });
    let folder = Folder::with(&[]);
    save(&read(json.to_string()).unwrap(), folder.path("out.model")).unwrap();
    let loaded = load_with(folder.path("out.model"), &LoadOptions::new()).unwrap();
    assert_eq!(loaded.format, Format::SentencePiece);
    assert_eq!(loaded.tokenizer.encode("ab ba a").unwrap(), [2, 3, 5, 4, 1]);
}

#[test]
fn a_sentencepiece_model_may_start_with_its_settings() {
    let bytes = to_bytes(&sentencepiece(), Format::SentencePiece).unwrap();
    // Each field is a tag, a length of one byte, and its content. The seven pieces come first.
    let end_of = |pieces| (0..pieces).fold(0, |at, _| at + 2 + usize::from(bytes[at + 1]));
    let with_pieces = |pieces| read([&bytes[end_of(7)..], &bytes[..end_of(pieces)]].concat());
    assert_eq!(with_pieces(7).unwrap().encode("ab a").unwrap(), [2, 6, 5]);
    assert_refused(with_pieces(6), &["cut short", "6 of its 7"]);
}

fn bert_with(files: &[(&str, &str)]) -> Folder {
    let files = files.iter().map(|&(name, text)| (name, text.as_bytes()));
    Folder::with(&files.chain([("vocab.txt", VOCAB_TXT.as_bytes())]).collect::<Vec<_>>())
}

const CHAT_CONFIG: &str = r#"{"eos_token": "<end>", "padding_side": "left", "max_len": 9, "chat_template": "x",
    "additional_special_tokens": ["<more>"], "extra_special_tokens": {"image_token": "<image>"}}"#;

#[test]
fn new_tokens_are_numbered_in_the_order_of_the_file() {
    let folder = bert_with(&[
        (
            "tokenizer_config.json",
            r#"{"z_token": "<z>", "a_token": "<a>", "add_bos_token": false, "eos_token": "<end>"}"#,
        ),
        ("added_tokens.json", r#"{"zorblat": 7}"#),
    ]);
    assert_eq!(load(folder.path("")).unwrap().encode("Zorblat<end><z><a>").unwrap(), [4, 7, 8, 9, 10, 5]);
}

#[test]
fn a_config_may_have_pythons_numbers() {
    let folder = bert_with(&[
        ("config.json", r#"{"model_type": "bert", "limit": [NaN, -Infinity]}"#),
        ("tokenizer_config.json", r#"{"model_max_length": Infinity, "chat_template": "\"NaN\\"}"#),
    ]);
    let metadata = load(folder.path("")).unwrap().spec().metadata.clone();
    assert_eq!((metadata.max_length, &*metadata.chat_templates["default"]), (None, "\"NaN\\"));
}

#[test]
fn a_config_that_cannot_be_followed_is_refused() {
    for (config, mention) in [
        (r#"{"tokenizer_class": "ZorblatTokenizer"}"#, "ZorblatTokenizer"),
        (r#"{"tokenizer_class": "T5Tokenizer", "extra_ids": 4000000000}"#, "limit"),
        (r#"{"tokenizer_class": "BertTokenizer", "cls_token": null}"#, "needs a cls_token"),
        (r#"{"padding_side": "up"}"#, "padding_side"),
        (r#"{"do_lower_case": "yes"}"#, "do_lower_case"),
        (r#"{"eos_token": 3}"#, "eos_token"),
        (r#"{"split_special_tokens": true}"#, "split_special_tokens"),
        (r#"{"eos_token": "#, "cut short"),
    ] {
        assert_refused(load(bert_with(&[("tokenizer_config.json", config)]).path("")), &[mention]);
    }
}

#[test]
fn a_folder_and_a_tok_file_keep_the_metadata_and_other_formats_say_what_they_lose() {
    let folder = bert_with(&[("tokenizer_config.json", CHAT_CONFIG)]);
    let source = load(folder.path("")).unwrap();
    let notes = |name| save_with(&source, folder.path(name), &SaveOptions::new()).unwrap().concat();
    for name in ["new/out/", "new/out", "out.tok"] {
        assert_eq!(notes(name), "");
        let written = load(folder.path(name)).unwrap();
        let mut metadata = written.spec().metadata.clone();
        // A written config has more keys.
        metadata.carried.clone_from(&source.spec().metadata.carried);
        assert_eq!(metadata, source.spec().metadata);
        assert_eq!(written.encode("text<end><image><more>").unwrap(), [4, 3, 7, 8, 9, 5]);
    }
    let note = notes("out.json");
    assert!(
        ["chat template", "ends a text", "maximum length", "sides"].iter().all(|it| note.contains(it)),
        "{note}"
    );

    assert_refused(
        save(&read(VOCAB_TXT).unwrap(), folder.path("new/out")),
        &["chat_template.jinja", "remove it"],
    );
    assert_eq!(std::fs::read_dir(folder.path("new/out")).unwrap().count(), 3);
}

#[test]
fn a_folder_whose_model_would_change_the_ids_is_not_written() {
    let folder = Folder::with(&[("config.json", br#"{"model_type": "siglip2"}"#)]);
    assert_refused(save(&read(VOCAB_TXT).unwrap(), folder.path("")), &["siglip2"]);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn version_2_is_restated_in_the_same_stages() {
    let mut file = json!({
        "version": "2.0",
        "role_to_token": {"eos_token": "<end>"},
        "added_tokens": [{"id": 259, "content": "<end>", "special": true, "control": false}],
        "piece_normalizer": {"type": "PrefixSpace"},
        "pre_tokenizer": {"type": "Split", "pattern": {"Regex": {"pattern": "^ l", "syntax": "fancy_regex"}}},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [{"seq": "A"}, {"ids": [259, 259]}],
            "pair": [{"seq": "A"}, {"seq": "B", "type_id": 1}],
        },
        "model": {"type": "BPE", "byte_level": true, "vocab": byte_vocab(), "merges": [["l", "o"], ["lo", "w"], ["Ġ", "low"]]},
    });
    let tokenizer = read(file.to_string()).unwrap();
    // Here `^` is the start of the text, and not of each line.
    assert_eq!(tokenizer.encode("low\n low").unwrap(), [32, 108, 111, 119, 10, 258, 259, 259]);
    assert_eq!(tokenizer.spec().end_id(), Some(259));

    file["piece_normalizer"] = json!({"type": "Metaspace", "replacement": "▁", "prepend": "never", "whitespace_match": "any_unicode"});
    assert_refused(read(file.to_string()), &["piece_normalizer", "any_unicode"]);
    file["pre_tokenizer"]["pattern"]["Regex"]["syntax"] = "pcre".into();
    assert_refused(read(file.to_string()), &["syntax"]);
}

#[test]
fn word_and_char_models_only_look_up() {
    // A later field of a protocol buffer overrules an earlier one. This is the trainer's model type.
    let as_type = |tokenizer: &Tokenizer, model_type: u8| {
        read([to_bytes(tokenizer, Format::SentencePiece).unwrap(), vec![0x12, 2, 0x18, model_type]].concat())
    };
    let words = as_type(&sentencepiece(), 3).unwrap();
    assert_eq!(words.encode("a ab b a").unwrap(), [5, 0, 5]);
    assert_eq!(words.decode(&[5, 0, 5]).unwrap(), "a? a");
    assert_eq!(words.encode_full("a ab a", &Default::default()).unwrap().offsets(), [0..1, 1..4, 4..6]);
    assert_refused(as_type(&sentencepiece(), 4), &["`char`", "▁a"]);

    let mut spec = sentencepiece().spec().clone();
    let Model::SentencePieceUnigram(pieces) = &mut spec.model else { unreachable!() };
    pieces.kinds[5..].copy_from_slice(&[PieceKind::Control, PieceKind::UserDefined]);
    let chars = as_type(&Tokenizer::new(spec).unwrap(), 4).unwrap();
    assert_eq!(chars.encode("aab xyb").unwrap(), [2, 3, 6, 2, 0, 4]);
}

#[cfg(feature = "builtin")]
#[test]
fn a_model_name_gives_its_vocabulary() {
    for (name, text, ids) in [
        ("gpt-4o-2024-08-06", "<|endoftext|>", &[199_999][..]),
        ("ft:gpt-4-0613:acme::x1", "<|endoftext|>", &[100_257]),
        ("gpt-oss-20b", "<|start|><|endofprompt|><|reserved_200018|>", &[200_006, 200_018, 200_018]),
        ("code-davinci-edit-001", "<|fim_middle|>", &[50_282]),
    ] {
        assert_eq!(load(name).unwrap().encode(text).unwrap(), ids, "{name}");
    }
    for path in ["gpt-4o-mini.json", "gpt-5/x/tokenizer", "gpt-oss-20b.gguf"] {
        assert_refused(load(path), &["no such file"]);
    }
}

#[test]
#[cfg(feature = "builtin")]
fn an_id_with_two_names_keeps_both_in_json() {
    let folder = Folder::with(&[]);
    save(&load("o200k_harmony").unwrap(), folder.path("out.json")).unwrap();
    let written = load(folder.path("out.json")).unwrap();
    // As tiktoken gives them.
    let ids = written.encode("<|start|>Hello<|endofprompt|><|reserved_200018|>").unwrap();
    assert_eq!(ids, [200_006, 13225, 200_018, 200_018]);
}
