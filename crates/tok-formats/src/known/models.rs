//! OpenAI's model names, as tiktoken 0.14.0 maps them to vocabularies.

/// A name that ends in `*` stands for all that start so. The first that fits counts.
const MODELS: [(&str, &str); 6] = [
    ("o200k_harmony", "gpt-oss-*"),
    (
        "o200k_base",
        "o1 o1-* o3 o3-* o4-mini o4-mini-* gpt-5 gpt-5* gpt-4.5-* gpt-4.1 gpt-4.1-* gpt-4o gpt-4o-* chatgpt-4o-* ft:gpt-4o*",
    ),
    (
        "cl100k_base",
        "gpt-4 gpt-4-* gpt-3.5 gpt-3.5-turbo gpt-3.5-turbo-* gpt-35-turbo gpt-35-turbo-* davinci-002 babbage-002 \
         text-embedding-ada-002 text-embedding-3-small text-embedding-3-large \
         ft:gpt-4* ft:gpt-3.5-turbo* ft:davinci-002* ft:babbage-002*",
    ),
    (
        "p50k_base",
        "text-davinci-003 text-davinci-002 code-davinci-002 code-davinci-001 code-cushman-002 code-cushman-001 \
         davinci-codex cushman-codex",
    ),
    ("p50k_edit", "text-davinci-edit-001 code-davinci-edit-001"),
    (
        "r50k_base",
        "gpt-2 davinci curie babbage ada text-davinci-001 text-curie-001 text-babbage-001 text-ada-001 \
         text-similarity-davinci-001 text-similarity-curie-001 text-similarity-babbage-001 text-similarity-ada-001 \
         text-search-davinci-doc-001 text-search-curie-doc-001 text-search-babbage-doc-001 text-search-ada-doc-001 \
         code-search-babbage-code-001 code-search-ada-code-001",
    ),
];

/// Each model with its vocabulary.
pub(crate) fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    MODELS.iter().flat_map(|&(vocabulary, names)| names.split(' ').map(move |name| (name, vocabulary)))
}

/// The name of a model's vocabulary.
pub(super) fn vocabulary(model: &str) -> Option<&'static str> {
    // With the hub, this is the id of a folder that gives the same ids.
    if model == "gpt2" && !cfg!(feature = "hub") {
        return Some("r50k_base");
    }
    let fits = |name: &str| name.strip_suffix('*').map_or(name == model, |start| model.starts_with(start));
    all().find(|(name, _)| fits(name)).map(|(_, vocabulary)| vocabulary)
}
