//! Models' folders: which file and class they stand for, and that saving loses nothing of them.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tok_formats::{Error, Format, LoadOptions, from_bytes, from_files, load, load_with, save, to_bytes};
use tok_pipeline::spec::AddedToken;
use tok_pipeline::{Tokenizer, byte_level};

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, Value)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, content) in files {
            let text = content.as_str().map_or_else(|| content.to_string(), String::from);
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    fn load(&self, name: &str) -> Tokenizer {
        load(self.path(name)).unwrap()
    }
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn refusal<T>(result: Result<T, Error>) -> String {
    result.err().expect("it was accepted").to_string()
}

/// Each byte has its own value as its id. Then come `lo`, `<|endoftext|>` and `<end>`.
fn vocab() -> Value {
    let bytes = (0..=255).map(|byte| byte_level::encode(&[byte]));
    let tokens = bytes.chain(["lo", "<|endoftext|>", "<end>"].map(String::from));
    tokens.zip(0..).map(|(token, id)| (token, json!(id))).collect()
}

fn tokenizer_json() -> Value {
    json!({
        "truncation": {"max_length": 7, "stride": 1, "strategy": "OnlyFirst"},
        "added_tokens": [
            {"id": 257, "content": "<|endoftext|>", "special": true},
            {"id": 258, "content": "<end>", "special": true},
        ],
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
        "decoder": {"type": "ByteLevel"},
        "model": {"vocab": vocab(), "merges": ["l o"]},
    })
}

fn config() -> Value {
    json!({
        "tokenizer_class": "GPT2Tokenizer",
        "processor_class": "SomeProcessor",
        "auto_map": {"AutoProcessor": "processing_some.SomeProcessor"},
        "clean_up_tokenization_spaces": true,
        "eos_token": {"__type": "AddedToken", "content": "<end>", "lstrip": false},
        "unk_token": null,
        "chat_template": "{{ eos_token }}",
        "model_max_length": 99,
    })
}

fn model() -> Folder {
    Folder::with(&[
        ("tokenizer.json", tokenizer_json()),
        ("tokenizer_config.json", config()),
        ("special_tokens_map.json", json!({"eos_token": "<end>"})),
        ("vocab.json", vocab()),
        ("merges.txt", json!("#version: 0.2\nl o\n")),
        ("normalizer.json", json!({"colour": "color"})),
        ("preprocessor_config.json", json!({"size": 3})),
        ("processing_some.py", json!("pass\n")),
        ("model.safetensors", json!("weights")),
    ])
}

fn with_foo(tokenizer: &Tokenizer) -> Tokenizer {
    tokenizer.with_added_tokens([AddedToken::new("foo", 0)]).unwrap()
}

fn assert_has_the_model(folder: &Folder, within: &str) {
    let written = folder.json(&format!("{within}tokenizer_config.json"));
    for (key, value) in config().as_object().unwrap() {
        assert_eq!(&written[key], value, "{key}");
    }
    assert_eq!(folder.json(&format!("{within}normalizer.json")), json!({"colour": "color"}));
    let tokenizer = folder.load(within);
    assert_eq!(tokenizer.encode("lofoo<end>").unwrap(), [256, 259, 258]);
    assert_eq!(tokenizer.spec().end_id(), Some(258));
    assert_eq!(tokenizer.spec().metadata.chat_templates["default"], "{{ eos_token }}");
}

#[test]
fn a_new_folder_gets_the_class_the_keys_and_the_companions_even_by_way_of_a_tok_file() {
    let folder = model();
    let stored = to_bytes(&with_foo(&folder.load("")), Format::Native).unwrap();
    save(&from_bytes(&stored, &LoadOptions::new()).unwrap().tokenizer, folder.path("new/")).unwrap();
    assert_has_the_model(&folder, "new/");
    let companions = ["normalizer.json", "preprocessor_config.json", "processing_some.py"];
    let own = ["tokenizer.json", "tokenizer_config.json"];
    assert_eq!(names(&folder.path("new")), [&["chat_template.jinja"][..], &companions, &own].concat());
}

#[test]
fn a_folder_that_is_edited_loses_nothing() {
    for source in ["", "tokenizer.json"] {
        let folder = model();
        let before = names(&folder.path(""));
        save(&with_foo(&folder.load(source)), folder.path("")).unwrap();
        assert_has_the_model(&folder, "");
        assert_eq!(names(&folder.path(""))[1..], before, "only chat_template.jinja is new");
        assert_eq!(folder.json("tokenizer.json")["truncation"], tokenizer_json()["truncation"]);
    }
}

#[test]
fn a_file_that_is_edited_keeps_its_truncation() {
    let folder = model();
    let tokenizer = folder.load("tokenizer.json");
    for name in ["tokenizer.json", "new.json"] {
        save(&tokenizer, folder.path(name)).unwrap();
    }
    assert_eq!(folder.json("tokenizer.json")["truncation"], tokenizer_json()["truncation"]);
    assert_eq!(folder.json("new.json")["truncation"], Value::Null);
}

#[test]
fn a_lone_file_cannot_take_an_id_that_the_folder_has_given_away() {
    let mut config = config();
    config["pad_token"] = "<pad>".into();
    let folder = Folder::with(&[("tokenizer.json", tokenizer_json()), ("tokenizer_config.json", config)]);
    let message = refusal(save(&with_foo(&folder.load("tokenizer.json")), folder.path("")));
    assert!(message.contains("\"<pad>\" as id 259"), "{message}");
    assert_eq!(folder.json("tokenizer.json"), tokenizer_json());
}

#[test]
fn another_tokenizer_leaves_no_stale_file_and_erases_no_template() {
    let other = from_bytes(b"[UNK]\ntoken\n", &LoadOptions::new()).unwrap().tokenizer;
    let folder = model();
    assert!(refusal(save(&other, folder.path(""))).contains("chat template"));

    fs::write(folder.path("tokenizer_config.json"), "{}").unwrap();
    save(&other, folder.path("")).unwrap();
    assert!(!folder.path("vocab.json").exists() && !folder.path("merges.txt").exists());
    assert_eq!(folder.json("special_tokens_map.json"), json!({"eos_token": null, "unk_token": "[UNK]"}));
    assert!(folder.path("model.safetensors").exists());
}

#[test]
fn the_config_says_when_a_class_must_add_a_space() {
    let folder = model();
    save(&folder.load("").with_prefix_space(true).unwrap(), folder.path("new/")).unwrap();
    assert_eq!(folder.json("new/tokenizer_config.json")["add_prefix_space"], true);
}

#[test]
#[cfg(unix)]
fn saving_keeps_modes_and_links_and_spares_what_is_read_only_or_the_hubs() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let set_mode = |path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    let folder = model();
    let tokenizer = with_foo(&folder.load(""));

    set_mode(folder.path("tokenizer_config.json"), 0o444);
    assert!(refusal(save(&tokenizer, folder.path(""))).contains("read-only"));
    assert_eq!(folder.json("tokenizer.json"), tokenizer_json(), "no file has changed");

    set_mode(folder.path("tokenizer_config.json"), 0o600);
    save(&tokenizer, folder.path("")).unwrap();
    assert_eq!(
        fs::metadata(folder.path("tokenizer_config.json")).unwrap().permissions().mode() & 0o777,
        0o600
    );

    symlink("real.tok", folder.path("link.tok")).unwrap();
    save(&tokenizer, folder.path("link.tok")).unwrap();
    assert!(folder.path("link.tok").is_symlink() && folder.path("real.tok").is_file());

    fs::create_dir_all(folder.path("models--a--b/blobs")).unwrap();
    symlink("models--a--b/blobs/etag", folder.path("cached.json")).unwrap();
    assert!(refusal(save(&tokenizer, folder.path("cached.json"))).contains("hub's cache"));
}

/// Each byte's id is its value plus 12, and `lo` is 268.
fn tekken() -> Value {
    let tokens = (0..=255).map(|byte| vec![byte]).chain([b"lo".to_vec()]).zip(0..);
    let vocab =
        tokens.map(|(token, rank)| json!({"rank": rank, "token_bytes": BASE64_STANDARD.encode(token)}));
    let config = json!({"pattern": r"\S+|\s+", "default_vocab_size": 269, "default_num_special_tokens": 12});
    json!({"config": config, "vocab": vocab.collect::<Value>()})
}

#[test]
fn a_mistral_folder_is_its_tekken_json_with_a_start_token() {
    let mut renamed = tokenizer_json();
    renamed["added_tokens"] = json!([{"id": 10, "content": "<|im_end|>", "special": true}]);
    let with_type = |name| {
        let files = [("tekken.json", tekken()), ("tokenizer.json", renamed.clone())];
        Folder::with(&[&files[..], &[("config.json", json!({"model_type": name}))]].concat())
    };
    let mistral = with_type("mistral");
    assert_eq!(mistral.load("").encode("lo<|im_end|>").unwrap(), [1, 268, 10]);
    assert_eq!(mistral.load("tekken.json").encode("lo").unwrap(), [268]);
    assert_eq!(with_type("llama").load("").encode("lo").unwrap(), [256]);

    assert!(refusal(save(&with_foo(&mistral.load("")), mistral.path(""))).contains("tekken.json"));
    save(&mistral.load(""), mistral.path("new/")).unwrap();
    assert_eq!(mistral.load("new").encode("lo").unwrap(), [1, 268]);
}

#[test]
fn a_folder_that_needs_its_own_code_is_refused() {
    let with = |class, map: &Value, model_type| {
        let config = json!({"tokenizer_class": class, "auto_map": map});
        let model = json!({"model_type": model_type});
        let files =
            [("tokenizer.json", tokenizer_json()), ("tokenizer_config.json", config), ("config.json", model)];
        load_with(Folder::with(&files).path(""), &LoadOptions::new())
    };
    let classes = json!(["tokenization_own.OwnTokenizer", null]);
    for map in [json!({"AutoTokenizer": classes}), classes] {
        let message = refusal(with("OwnTokenizer", &map, "own"));
        assert!(
            message.contains("tokenization_own.OwnTokenizer") && message.contains("tokenizer.json alone")
        );
        // transformers has a class for each of these, and takes it unless it is told to run the code.
        assert!(with("GPT2Tokenizer", &map, "own").is_ok() && with("OwnTokenizer", &map, "gpt2").is_ok());
    }
    let loaded = with("GPT2Tokenizer", &json!({"AutoProcessor": "processing.Own"}), "phi3_v").unwrap();
    let class = loaded.settings.iter().find(|setting| setting.name == "tokenizer_class").unwrap();
    assert_eq!(class.value, "TokenizersBackend");
}

#[test]
fn a_processors_template_and_a_models_own_roles_are_read() {
    let folder = Folder::with(&[
        ("tokenizer.json", tokenizer_json()),
        ("tokenizer_config.json", json!({"model_specific_special_tokens": {"image_token": "<image>"}})),
        ("chat_template.json", json!({"chat_template": "x"})),
    ]);
    let tokenizer = folder.load("");
    assert_eq!(tokenizer.encode("<image>").unwrap(), [259]);
    assert_eq!(tokenizer.spec().role_id("image_token"), Some(259));
    assert_eq!(tokenizer.spec().metadata.chat_templates["default"], "x");
}

#[test]
fn a_rank_file_may_have_a_token_of_no_bytes() {
    let lines = (0..=255).map(|byte| format!("{} {byte}\n", BASE64_STANDARD.encode([byte])));
    let ranks = lines.chain(["= 256\n".into(), "bG8= 257\n".into()]).collect::<String>();
    let tokenizer = from_bytes(ranks.as_bytes(), &LoadOptions::new().pattern("gpt2")).unwrap().tokenizer;
    assert_eq!(tokenizer.encode("lo").unwrap(), [257]);
    assert_eq!(tokenizer.decode(&[256, 257]).unwrap(), "lo");
    assert_eq!(to_bytes(&tokenizer, Format::Ranks).unwrap(), ranks.as_bytes());
}

#[test]
fn a_job_that_is_run_again_replaces_its_earlier_result() {
    let folder = model();
    let lone = folder.load("tokenizer.json");
    save(&with_foo(&lone), folder.path("new/")).unwrap();
    save(&lone.with_added_tokens([AddedToken::new("bar", 0)]).unwrap(), folder.path("new/")).unwrap();
    assert_eq!(folder.load("new").encode("bar").unwrap(), [259]);
}

#[test]
fn a_pattern_is_a_known_name_or_leaves_no_text_out() {
    let lines = (0..=255).map(|byte| format!("{} {byte}\n", BASE64_STANDARD.encode([byte])));
    let ranks: String = lines.collect();
    let with = |pattern| from_bytes(ranks.as_bytes(), &LoadOptions::new().pattern(pattern));
    assert_eq!(with("cl100k_base").unwrap().tokenizer.encode("a b").unwrap(), [97, 32, 98]);
    assert!(refusal(with("cl100k_bass")).contains("no pattern has that name"));
    assert!(refusal(with(r"\w+")).contains("unmatched"));
}

#[test]
fn files_in_memory_load_as_a_folder_does() {
    let vocab = vocab().to_string();
    let config = r#"{"tokenizer_class": "GPT2Tokenizer", "pad_token": "<end>", "model_max_length": 9}"#;
    let files = [
        ("vocab.json", &*vocab),
        ("./merges.txt", "#version: 0.2\nl o\n"),
        ("tokenizer_config.json", config),
        ("chat_template.jinja", "one"),
        ("additional_chat_templates/tools.jinja", "two"),
        ("README.md", "# A model"),
    ];
    let load = |files: &[(&str, &str)]| {
        from_files(files.iter().map(|(name, text)| (*name, text.as_bytes())), &LoadOptions::new())
    };
    let tokenizer = load(&files).unwrap().tokenizer;
    assert_eq!(tokenizer.encode("lo<end>").unwrap(), [256, 258]);
    let metadata = &tokenizer.spec().metadata;
    assert_eq!((metadata.pad_id, metadata.max_length), (Some(258), Some(9)));
    assert_eq!([&metadata.chat_templates["default"], &metadata.chat_templates["tools"]], ["one", "two"]);

    assert!(refusal(load(&files[..1])).starts_with("vocab.json: a vocab.json needs its merges.txt"));
    assert!(refusal(load(&files[2..])).contains("none of tokenizer.json"));
    assert!(refusal(load(&[files[0], files[1], ("config.json", "{")])).starts_with("config.json: "));
}
