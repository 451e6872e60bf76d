//! Finds a tokenizer by path or name, and builds it.

use std::path::{Path, PathBuf};

use tok_pipeline::Tokenizer;

use crate::error::{Error, InFile};
use crate::folder::Setting;
use crate::format::Format;
use crate::parsed::Parsed;
use crate::place::{Files, Place};
use crate::{file, folder, known};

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

    /// The split pattern for a rank file, which holds none: `gpt2`, `cl100k`, `llama3`, `qwen`, `qwen3.5`,
    /// `o200k`, `tekken`, `kimi`, or a regular expression as tiktoken reads it. The well-known rank files are
    /// recognized without it. For a GGUF file's BPE, it takes the place of the pre-tokenizer that the file names.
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
    /// What a model's folder decided, and where each setting came from. Empty for a single file.
    pub settings: Vec<Setting>,
    /// The files that it came from, which a job that goes on to write files must not replace.
    pub files: Vec<PathBuf>,
}

impl Loaded {
    pub(crate) fn build(Parsed { spec, tables, format, files }: Parsed, path: &Path) -> Result<Self, Error> {
        Ok(Self {
            tokenizer: Tokenizer::with_tables(spec, tables).in_file(path)?,
            format,
            settings: Vec::new(),
            files,
        })
    }

    fn from_folder(place: Place<'_>, pattern: Option<&str>) -> Result<Self, Error> {
        let (parsed, settings) = folder::read(place, pattern)?;
        Ok(Self { settings, ..Self::build(parsed, place.name())? })
    }
}

/// Loads a tokenizer from a file in any format, or from a model's folder. If there is no such path, `source` is
/// the name of a built-in vocabulary such as `o200k_base` or of an OpenAI model such as `gpt-4o` (feature
/// `builtin`), or a hub id such as `google-bert/bert-base-uncased` or `gpt2@main` (feature `hub`).
///
/// # Errors
///
/// - [`Error::NotFound`] if `source` is none of those, or a folder with no tokenizer.
/// - [`Error::Io`] if a file can't be read, and [`Error::Hub`] if it can't be downloaded.
/// - [`Error::Invalid`] if a file is damaged or asks for something that isn't implemented, or if the files don't
///   decide the model's ids.
pub fn load(source: impl AsRef<Path>) -> Result<Tokenizer, Error> {
    load_with(source, &LoadOptions::new()).map(|loaded| loaded.tokenizer)
}

/// [`load`] with options, which also says what the format was.
///
/// # Errors
///
/// As [`load`], and [`Error::Invalid`] if the pattern is not a valid one.
pub fn load_with(source: impl AsRef<Path>, options: &LoadOptions) -> Result<Loaded, Error> {
    let (path, pattern) = (source.as_ref(), options.pattern.as_deref());
    match std::fs::metadata(path) {
        Ok(found) if found.is_dir() => Loaded::from_folder(Place::Disk(path), pattern),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            by_name(&path.to_string_lossy(), pattern)
        }
        _ => Loaded::build(file::read(Place::around(path), path, pattern)?, path),
    }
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
///
/// # Errors
///
/// [`Error::Invalid`] if the bytes are not a whole tokenizer, or ask for something that isn't implemented.
pub fn from_bytes(bytes: &[u8], options: &LoadOptions) -> Result<Loaded, Error> {
    Loaded::build(file::read_bytes(bytes, None, options.pattern.as_deref())?, Path::new(file::BYTES))
}

/// Loads a model's folder from memory. Each file comes with its path within the folder.
///
/// ```
/// use tok_formats::LoadOptions;
///
/// let config = br#"{"tokenizer_class": "BertTokenizer", "do_lower_case": false}"#;
/// let vocab = b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ntea\nTea\n";
/// let files = [("vocab.txt", &vocab[..]), ("tokenizer_config.json", &config[..])];
/// let loaded = tok_formats::from_files(files, &LoadOptions::new())?;
/// assert_eq!(loaded.tokenizer.encode("Tea")?, [2, 6, 3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// As [`load_with`] on a folder of those files.
pub fn from_files<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    options: &LoadOptions,
) -> Result<Loaded, Error> {
    let mut by_path = Files::new();
    by_path.extend(files.into_iter().map(|(name, bytes)| (Path::new(name.trim_start_matches("./")), bytes)));
    let loaded = Loaded::from_folder(Place::Memory(&by_path), options.pattern.as_deref())?;
    Ok(Loaded { files: Vec::new(), ..loaded })
}

#[cfg_attr(not(feature = "hub"), allow(unused_variables))]
fn by_name(name: &str, pattern: Option<&str>) -> Result<Loaded, Error> {
    let not_found = |reason: &str| Err(Error::NotFound { name: name.to_owned(), reason: reason.to_owned() });
    // A model's name can have any ending, but one like a path's or a hub id's is not meant as a name.
    if let Some(known) =
        known::by_name(name).filter(|_| !name.contains(['/', '\\', '@']) && !is_file_name(name))
    {
        #[cfg(feature = "builtin")]
        return Loaded::build(crate::builtin::read(known).in_file(Path::new(name))?, Path::new(name));
        #[cfg(not(feature = "builtin"))]
        return not_found(&format!("{} is built in only with the feature `builtin`", known.name));
    }
    let no_file = "no such file or folder; the built-in names are o200k_base, cl100k_base, p50k_base, r50k_base, \
                   o200k_harmony, p50k_edit and those of OpenAI's models, such as gpt-4o";
    if !is_hub_id(name) {
        return not_found(&format!("{no_file}, and a hub id looks like google-bert/bert-base-uncased"));
    }
    #[cfg(feature = "hub")]
    match crate::hub::fetch_tokenizer(name) {
        Ok(snapshot) => Loaded::from_folder(Place::Disk(&snapshot), pattern),
        // With no owner, the name is as likely a slip for a file's or a built-in one.
        Err(Error::Hub { reason, .. }) if !name.contains(['/', '@']) => {
            not_found(&format!("{no_file}; and as a hub id, {reason}"))
        }
        Err(error) => Err(error),
    }
    #[cfg(not(feature = "hub"))]
    not_found(&format!("{no_file}; and hub ids need the feature `hub`"))
}

fn is_file_name(name: &str) -> bool {
    Format::for_output(name).is_some() || name.ends_with(".txt") || name.ends_with(".gguf")
}

/// `owner/name` or `name`, perhaps with `@revision`, unless it is more likely a mistyped path, which must not be
/// sent to the hub.
fn is_hub_id(name: &str) -> bool {
    let id = name.split_once('@').map_or(name, |(id, _)| id);
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
    };
    match id.split_once('/') {
        Some((owner, model)) => is_part(owner) && is_part(model) && !is_file_name(id),
        None => is_part(id) && !id.contains('.'),
    }
}
