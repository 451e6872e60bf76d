//! The names of the files in a model's folder.

pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const CONFIG: &str = "tokenizer_config.json";
pub(crate) const MODEL_CONFIG: &str = "config.json";
pub(crate) const SPECIAL_TOKENS: &str = "special_tokens_map.json";
pub(crate) const ADDED_TOKENS: &str = "added_tokens.json";
pub(crate) const CHAT_TEMPLATE: &str = "chat_template.jinja";
/// A folder of `NAME.jinja`.
pub(crate) const MORE_CHAT_TEMPLATES: &str = "additional_chat_templates";

/// The files that can hold the tokenizer, in order of preference.
pub(crate) const MAIN: [&str; 11] = [
    TOKENIZER,
    "tokenizer.tok",
    "tekken.json",
    "vocab.json",
    "vocab.txt",
    "tokenizer.model",
    "tiktoken.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "sentencepiece.model",
    "spm.model",
];

#[cfg(feature = "hub")]
const CONFIGS: [&str; 5] = [CONFIG, MODEL_CONFIG, SPECIAL_TOKENS, ADDED_TOKENS, CHAT_TEMPLATE];

/// Every fixed name that is read.
#[cfg(feature = "hub")]
pub(crate) fn all() -> impl Iterator<Item = &'static str> {
    CONFIGS.into_iter().chain(MAIN).chain(["merges.txt", "source.spm"])
}

/// Those of a model's files that it takes to read its folder. A tokenizer.json makes the other vocabularies needless.
#[cfg(feature = "hub")]
pub(crate) fn wanted(files: &[String]) -> Vec<&str> {
    let has_tokenizer = files.iter().any(|file| file == TOKENIZER);
    let is_wanted = |file: &&str| match file.split_once('/') {
        Some((folder, name)) => {
            folder == MORE_CHAT_TEMPLATES && name.ends_with(".jinja") && !name.contains('/')
        }
        None if has_tokenizer => *file == TOKENIZER || CONFIGS.contains(file),
        None => all().any(|name| name == *file),
    };
    files.iter().map(String::as_str).filter(is_wanted).collect()
}
