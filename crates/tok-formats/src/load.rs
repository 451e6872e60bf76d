//! Finds a tokenizer by path or name, and builds it.

use std::path::Path;

use tok_pipeline::spec::Spec;
use tok_pipeline::{Tables, Tokenizer};

use crate::detect::{Content, detect};
use crate::error::InFile;
use crate::{Error, Format, folder, json, known, native, ranks, sentencepiece, tekken, text, vocab_files};

/// What a file leaves unsaid.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    pub(crate) pattern: Option<String>,
}

impl LoadOptions {
    /// No pattern.
    pub fn new() -> Self {
        Self::default()
    }

    /// The split pattern for a rank file, which holds none: `gpt2`, `cl100k`, `llama3`, `qwen`, `o200k`, `tekken`,
    /// or a regular expression as tiktoken reads it. The well-known rank files are recognized without it.
    #[must_use]
    pub fn pattern(self, pattern: &str) -> Self {
        Self { pattern: Some(pattern.to_owned()) }
    }
}

/// A tokenizer, and what it was read from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The tokenizer.
    pub tokenizer: Tokenizer,
    /// The format of its file.
    pub format: Format,
}

/// A tokenizer that has been read and not yet built.
pub(crate) struct Read {
    pub(crate) spec: Spec,
    pub(crate) tables: Tables,
    pub(crate) format: Format,
}

impl Read {
    pub(crate) fn new(spec: Spec, format: Format) -> Self {
        Self { spec, tables: Tables::default(), format }
    }

    pub(crate) fn build(self, path: &Path) -> Result<Loaded, Error> {
        Ok(Loaded {
            tokenizer: Tokenizer::with_tables(self.spec, self.tables).in_file(path)?,
            format: self.format,
        })
    }
}

/// Loads a tokenizer from a file in any format, or from a model's folder. If there is no such path, `source` is
/// the name of a built-in vocabulary such as `o200k_base` (feature `builtin`), or a hub id such as
/// `google-bert/bert-base-uncased` (feature `hub`).
pub fn load(source: impl AsRef<Path>) -> Result<Tokenizer, Error> {
    load_with(source, &LoadOptions::new()).map(|loaded| loaded.tokenizer)
}

/// [`load`] with options, which also says what the format was.
pub fn load_with(source: impl AsRef<Path>, options: &LoadOptions) -> Result<Loaded, Error> {
    let path = source.as_ref();
    let read = match std::fs::metadata(path) {
        Ok(found) if found.is_dir() => folder::read(path, options)?,
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            by_name(&path.to_string_lossy(), options)?
        }
        _ => read_file(path, options)?,
    };
    read.build(path)
}

/// Loads a tokenizer from the content of a file, in any format that is one file.
///
/// ```
/// use tok_formats::{Format, LoadOptions};
///
/// let loaded = tok_formats::from_bytes(b"[UNK]\ntoken\n##ize\n", &LoadOptions::new())?;
/// assert_eq!(loaded.format, Format::VocabTxt);
/// assert_eq!(loaded.tokenizer.encode("Tokenize")?, [1, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn from_bytes(bytes: &[u8], options: &LoadOptions) -> Result<Loaded, Error> {
    let path = Path::new("the tokenizer's bytes");
    read_bytes(bytes, None, options).and_then(|read| read.build(path))
}

pub(crate) fn read_file(path: &Path, options: &LoadOptions) -> Result<Read, Error> {
    read_bytes(&text::read_file(path)?, Some(path), options)
}

fn read_bytes(bytes: &[u8], file: Option<&Path>, options: &LoadOptions) -> Result<Read, Error> {
    let path = file.unwrap_or(Path::new("the tokenizer's bytes"));
    let (spec, format) = match (detect(bytes).in_file(path)?, file) {
        (Content::Native, _) => return native::read(bytes).in_file(path),
        (Content::SentencePiece, _) => (sentencepiece::read(bytes), Format::SentencePiece),
        (Content::Json(text), _) => (json::read(&text), Format::Json),
        (Content::Tekken(text), _) => (tekken::read(&text), Format::Tekken),
        (Content::Ranks(text), _) => (ranks::read(&text, options.pattern.as_deref()), Format::Ranks),
        (Content::VocabTxt(text), _) => (vocab_files::read_wordpiece(&text), Format::VocabTxt),
        (Content::VocabJson, Some(path)) => return folder::around_vocab_json(path),
        (Content::Merges, Some(path)) => return folder::around_merges(path),
        (Content::VocabJson | Content::Merges, None) => (
            Err("vocab.json and merges.txt make a tokenizer only together; load them by path".into()),
            Format::VocabMerges,
        ),
    };
    Ok(Read::new(spec.in_file(path)?, format))
}

fn by_name(name: &str, options: &LoadOptions) -> Result<Read, Error> {
    let not_found = |reason: &str| Err(Error::NotFound { name: name.to_owned(), reason: reason.to_owned() });
    if let Some(known) = known::by_name(name) {
        #[cfg(feature = "builtin")]
        return crate::builtin::read(known).in_file(Path::new(name));
        #[cfg(not(feature = "builtin"))]
        return not_found(&format!("{} is built in only with the feature `builtin`", known.name));
    }
    if is_hub_id(name) {
        #[cfg(feature = "hub")]
        return folder::read(&crate::hub::fetch_tokenizer(name)?, options);
        #[cfg(not(feature = "hub"))]
        return not_found("no such file or folder, and hub ids need the feature `hub`");
    }
    let _ = options;
    not_found(
        "no such file or folder; the built-in names are o200k_base, cl100k_base, p50k_base and r50k_base, \
         and a hub id looks like google-bert/bert-base-uncased",
    )
}

/// `owner/name`, unless it is more likely a mistyped path, which must not be sent to the hub.
fn is_hub_id(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
    };
    let is_file_name = Format::for_output(name).is_some() || name.ends_with(".txt");
    !is_file_name && name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}
