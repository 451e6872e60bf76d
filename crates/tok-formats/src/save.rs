//! Writes a tokenizer, after checking that the file will give the same ids.

use std::path::{Path, PathBuf};

use tok_pipeline::Tokenizer;
use tok_pipeline::spec::Splitter;

use crate::bytes::to_bytes;
use crate::error::{Error, InFile};
use crate::folder::{self, Staged};
use crate::format::Format;
use crate::json::Batching;
use crate::load::{LoadOptions, from_bytes, load};
use crate::{check, convert, json};

/// How to save.
#[derive(Clone, Debug, Default)]
pub struct SaveOptions {
    force: bool,
}

impl SaveOptions {
    /// Refuses to write a file that gives other ids.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to write the file even if it gives other ids.
    #[must_use]
    pub fn force(self, force: bool) -> Self {
        Self { force }
    }
}

/// Writes a tokenizer in the format that the path's extension asks for: `.json`, `.model`, `.tiktoken` or `.tok`.
/// A path that ends in a slash gives a model's folder, which transformers' AutoTokenizer loads.
///
/// The result is first read back and compared on a probe text, and nothing is written if any id differs.
/// The file appears whole or not at all. A link is followed, and an earlier file's permissions are kept.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let folder = folder.path();
/// std::fs::write(folder.join("vocab.txt"), "[UNK]\ntoken\n##ize\n")?;
/// let tokenizer = tok_formats::load(folder.join("vocab.txt"))?;
/// tok_formats::save(&tokenizer, folder.join("tokenizer.json"))?;
/// assert_eq!(tok_formats::load(folder.join("tokenizer.json"))?.encode("Tokenize")?, [1, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// - [`Error::Invalid`] if the path asks for no format, and [`Error::Io`] if it can't be written.
/// - [`Error::Unwritable`] if the format has no place for a stage or for the model.
/// - [`Error::Inexact`] if the file would give other ids.
pub fn save(tokenizer: &Tokenizer, path: impl AsRef<Path>) -> Result<(), Error> {
    save_with(tokenizer, path, &SaveOptions::new()).map(drop)
}

/// [`save`] with options. Returns what the user should know about the file: how its ids differ if it was forced,
/// what it needs in order to be loaded, and what it doesn't hold, such as a chat template.
///
/// # Errors
///
/// As [`save`], but a forced file is never [`Error::Inexact`].
pub fn save_with(
    tokenizer: &Tokenizer,
    path: impl AsRef<Path>,
    options: &SaveOptions,
) -> Result<Vec<String>, Error> {
    let path = path.as_ref();
    let format = Format::for_output(path)
        .ok_or("the name must end in .json, .model, .tiktoken or .tok, which picks the format, or in / for a folder")
        .in_file(path)?;
    let io = |error| Error::Io { path: path.to_owned(), error };
    let unwritable = |reason| Error::Unwritable { format, reason };
    if format == Format::Folder {
        let staged = Staged::new(convert::for_json(tokenizer).map_err(unwritable)?, path)?;
        let written = load(staged.path()).map_err(|error| unwritable(error.to_string()))?;
        let mut notes = compare(tokenizer, &written, format, options)?;
        notes.extend(staged.persist()?);
        return Ok(notes);
    }
    folder::refuse_hub_cache(path)?;
    if folder::is_part_of_model(path) {
        return Err("the model in that folder has another use for this name; choose another").in_file(path);
    }
    let bytes = match format {
        Format::Json => {
            // A file that is edited in place keeps what it stored.
            let batching =
                Some(Batching::of_file(path)).filter(|it| it.agrees_with(&tokenizer.spec().metadata));
            let spec = convert::for_json(tokenizer).map_err(unwritable)?;
            json::write(&spec, &batching.unwrap_or_default()).map_err(unwritable)?
        }
        _ => to_bytes(tokenizer, format)?,
    };

    let (mut notes, mut load_options) = (Vec::new(), LoadOptions::new());
    if format == Format::Ranks
        && from_bytes(&bytes, &load_options).is_err()
        && let Ok(spec) = convert::for_ranks(tokenizer)
        && let [Splitter::Tiktoken(pattern)] = &spec.splitters[..]
    {
        notes.push(format!("a rank file holds no split pattern; load this one with the pattern {pattern}"));
        load_options = load_options.pattern(pattern);
    }
    let written = from_bytes(&bytes, &load_options).map_err(|error| unwritable(error.to_string()))?;
    notes.extend(compare(tokenizer, &written.tokenizer, format, options)?);
    tok_files::write(path, &bytes).map_err(io)?;
    Ok(notes)
}

/// The files that saving to `path` may replace or remove, whether they exist or not.
pub fn files_replaced(path: &Path) -> Vec<PathBuf> {
    match Format::for_output(path) {
        Some(Format::Folder) => folder::files_replaced(path),
        _ => vec![path.to_owned()],
    }
}

/// The notes on how `written` differs from its source.
fn compare(
    source: &Tokenizer,
    written: &Tokenizer,
    format: Format,
    options: &SaveOptions,
) -> Result<Vec<String>, Error> {
    match check::difference(source, written, format).map(|reason| Error::Inexact { format, reason }) {
        Some(error) if !options.force => Err(error),
        forced => {
            Ok(forced.iter().map(Error::to_string).chain(check::notes(source, written, format)).collect())
        }
    }
}
