//! The names of the files in a model's folder.

pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TEKKEN: &str = "tekken.json";
pub(crate) const RANKS: &str = "tiktoken.model";
pub(crate) const CONFIG: &str = "tokenizer_config.json";
pub(crate) const MODEL_CONFIG: &str = "config.json";
pub(crate) const SPECIAL_TOKENS: &str = "special_tokens_map.json";
pub(crate) const ADDED_TOKENS: &str = "added_tokens.json";
pub(crate) const CHAT_TEMPLATE: &str = "chat_template.jinja";
/// A folder of `NAME.jinja`.
pub(crate) const MORE_CHAT_TEMPLATES: &str = "additional_chat_templates";
/// Where a multimodal model's processor may keep a `chat_template`.
pub(crate) const PROCESSOR_TEMPLATES: [&str; 2] = ["chat_template.json", "processor_config.json"];

/// The files that can hold the tokenizer, in order of preference.
pub(crate) const MAIN: [&str; 11] = [
    TOKENIZER,
    "tokenizer.tok",
    TEKKEN,
    "vocab.json",
    "vocab.txt",
    "tokenizer.model",
    RANKS,
    "spiece.model",
    "sentencepiece.bpe.model",
    "sentencepiece.model",
    "spm.model",
];

const CONFIGS: [&str; 5] = [CONFIG, MODEL_CONFIG, SPECIAL_TOKENS, ADDED_TOKENS, CHAT_TEMPLATE];

/// What a tokenizer's class or its processor loads besides the vocabulary and the configs.
const COMPANIONS: [&str; 7] = [
    PROCESSOR_TEMPLATES[0],
    PROCESSOR_TEMPLATES[1],
    "audio_tokenizer_config.json",
    "entity_vocab.json",
    "normalizer.json",
    "preprocessor_config.json",
    "video_preprocessor_config.json",
];

/// Every file that can hold a vocabulary, or half of one.
pub(crate) fn vocabularies() -> impl Iterator<Item = &'static str> {
    MAIN.into_iter().chain(["merges.txt", "source.spm"])
}

/// Every fixed name that is read.
pub(crate) fn all() -> impl Iterator<Item = &'static str> {
    CONFIGS.into_iter().chain(vocabularies()).chain(COMPANIONS)
}

/// Whether a file goes with the tokenizer when that is saved: one of [`COMPANIONS`], or a processor's own code.
pub(crate) fn is_companion(name: &str) -> bool {
    let is_processor = name.contains("processing") || name.starts_with("feature_extraction");
    let is_plain = !name.contains(['/', '\\', ':']);
    COMPANIONS.contains(&name) || is_processor && is_plain && name.ends_with(".py")
}

/// Whether a model keeps something other than a whole tokenizer in a JSON file of this name.
#[cfg(feature = "save")]
pub(crate) fn is_reserved(name: &str) -> bool {
    let is_known = all().any(|known| known == name) || name == "generation_config.json";
    is_known && name.ends_with(".json") && name != TOKENIZER
}

/// Those of a model's files that it takes to read its folder.
#[cfg(feature = "hub")]
pub(crate) fn wanted(files: &[String]) -> Vec<&str> {
    let has_tokenizer = files.iter().any(|file| file == TOKENIZER);
    let is_wanted = |file: &&str| match file.split_once('/') {
        Some((folder, name)) => {
            folder == MORE_CHAT_TEMPLATES && name.ends_with(".jinja") && !name.contains('/')
        }
        None if CONFIGS.contains(file) || is_companion(file) => true,
        // Only these can win over a tokenizer.json.
        None if has_tokenizer => [TOKENIZER, TEKKEN, RANKS].contains(file),
        None => vocabularies().any(|name| name == *file),
    };
    files.iter().map(String::as_str).filter(is_wanted).collect()
}
