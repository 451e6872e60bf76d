//! Model folders as people have them: the forms that load, and the errors for those that can't.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tok_batch::generate::{LmAdapter, LmInput};
use tok_lm::{Error, Model};

/// Loads a copy of the tiny GPT-2 in which one file was changed.
fn load_edited(file: &str, edit: impl Fn(Vec<u8>) -> Vec<u8>) -> Result<Model, Error> {
    let (source, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tiny/gpt2"), tempfile::tempdir().unwrap());
    for name in ["config.json", "model.safetensors"] {
        let bytes = fs::read(source.join(name)).unwrap();
        fs::write(folder.path().join(name), if name == file { edit(bytes) } else { bytes }).unwrap();
    }
    Model::load(folder.path())
}

fn load_with(field: &str, value: Value) -> Result<Model, Error> {
    load_edited("config.json", |bytes| {
        let mut config: Value = serde_json::from_slice(&bytes).unwrap();
        config[field] = value.clone();
        config.to_string().into()
    })
}

#[test]
fn tensor_names_need_no_prefix() {
    let strip = |bytes: Vec<u8>| {
        let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap().tensors();
        let bare =
            tensors.into_iter().map(|(name, tensor)| (name["transformer.".len()..].to_owned(), tensor));
        safetensors::serialize(bare, None).unwrap()
    };
    assert_eq!(load_edited("model.safetensors", strip).unwrap().info().vocab_size, 24);
}

#[test]
fn end_tokens_are_one_id_a_list_or_none() {
    for (value, expected) in [(json!(5), vec![5]), (json!([3, 4]), vec![3, 4]), (json!(null), vec![])] {
        assert_eq!(load_with("eos_token_id", value).unwrap().info().end_tokens, expected);
    }
    let marked = load_edited("config.json", |bytes| [b"\xef\xbb\xbf", &bytes[..]].concat());
    assert_eq!(marked.unwrap().info().end_tokens, [1, 2]);
}

#[test]
fn a_bad_folder_gets_an_error_that_names_the_cause() {
    for (result, expected) in [
        (Model::load("no-such-folder"), "config.json"),
        (load_with("model_type", json!("bert")), "model_type is bert"),
        (load_with("activation_function", json!("mish")), "activation_function is mish"),
        (load_with("n_head", json!(3)), "n_head is 3"),
        (load_with("n_head", json!(0)), "nonzero"),
        (load_with("n_layer", json!(3)), "h.2.ln_1.bias is missing"),
        (load_with("vocab_size", json!(25)), "wte.weight has shape [24, 20]"),
        (load_edited("model.safetensors", |bytes| bytes[..bytes.len() - 1].to_vec()), "cut short"),
        (
            load_edited("model.safetensors", |_| b"version https://git-lfs.github.com".to_vec()),
            "Git LFS pointer",
        ),
        (load_edited("model.safetensors", |_| b"<!DOCTYPE html>".to_vec()), "HTML page"),
        (load_edited("config.json", |_| b"\n<html>".to_vec()), "HTML page"),
        (load_edited("model.safetensors", |_| Vec::new()), "not a safetensors file"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

/// The logits after a short prompt.
fn logits(mut model: Model) -> Vec<f32> {
    let mut input = LmInput::default();
    (input.rows, input.columns, input.ids, input.positions, input.mask) =
        (1, 3, &[3, 1, 4], &[0, 1, 2], &[1; 3]);
    model.forward(&input).unwrap().logits
}

/// Loads a copy of the tiny Llama with other keys in one of its JSON files.
fn llama_with(file: &str, keys: Value) -> Model {
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tiny/llama-bf16-shards"))
        .unwrap()
        .flatten()
    {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    let path = folder.path().join(file);
    let mut all: Value = fs::read(&path).map_or(json!({}), |bytes| serde_json::from_slice(&bytes).unwrap());
    all.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    fs::write(path, all.to_string()).unwrap();
    Model::load(folder.path()).unwrap()
}

#[test]
fn the_configuration_is_read_as_transformers_reads_it() {
    assert_eq!(
        llama_with("generation_config.json", json!({"eos_token_id": [7, 9]})).info().end_tokens,
        [7, 9]
    );
    let with = |keys| logits(llama_with("config.json", keys));
    assert_eq!(with(json!({"tie_word_embeddings": true})), with(json!({"tie_word_embeddings": false})));
    let (linear, plain) = (json!({"rope_type": "linear", "factor": 4.0}), json!({"rope_type": "default"}));
    let older_alone = with(json!({"rope_scaling": linear, "rope_parameters": null}));
    assert_eq!(with(json!({"rope_scaling": linear, "rope_parameters": plain})), older_alone);
    assert_ne!(with(json!({"rope_scaling": null, "rope_parameters": plain})), older_alone);
}
