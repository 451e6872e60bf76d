//! Writes a tokenizer, after checking that the file will give the same ids.

use std::path::Path;

use tok_pipeline::Tokenizer;
use tok_pipeline::spec::Splitter;

use crate::atomic::write_whole;
use crate::error::InFile;
use crate::{Error, Format, LoadOptions, check, convert, json, native, ranks, sentencepiece};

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
///
/// The result is first read back and compared on a probe text, and nothing is written if any id differs.
/// The file appears whole or not at all.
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
pub fn save(tokenizer: &Tokenizer, path: impl AsRef<Path>) -> Result<(), Error> {
    save_with(tokenizer, path, &SaveOptions::new()).map(drop)
}

/// [`save`] with options. Returns what the user should know about the file: how its ids differ if it was forced,
/// and what it needs in order to be loaded.
pub fn save_with(
    tokenizer: &Tokenizer,
    path: impl AsRef<Path>,
    options: &SaveOptions,
) -> Result<Vec<String>, Error> {
    let path = path.as_ref();
    let format = Format::for_output(path)
        .ok_or("the name must end in .json, .model, .tiktoken or .tok, which picks the format")
        .in_file(path)?;
    let bytes = to_bytes(tokenizer, format)?;

    let (mut notes, mut load_options) = (Vec::new(), LoadOptions::new());
    if format == Format::Ranks
        && crate::from_bytes(&bytes, &load_options).is_err()
        && let Ok(spec) = convert::for_ranks(tokenizer)
        && let [Splitter::Tiktoken(pattern)] = &spec.splitters[..]
    {
        notes.push(format!("a rank file holds no split pattern; load this one with the pattern {pattern}"));
        load_options = load_options.pattern(pattern);
    }
    let written = crate::from_bytes(&bytes, &load_options)
        .map_err(|error| Error::Unwritable { format, reason: error.to_string() })?;
    if let Some(reason) = check::difference(tokenizer, &written.tokenizer, format) {
        let error = Error::Inexact { format, reason };
        if !options.force {
            return Err(error);
        }
        notes.push(error.to_string());
    }
    write_whole(path, &bytes[..]).map_err(|error| Error::Io { path: path.to_owned(), error })?;
    Ok(notes)
}

/// A tokenizer as the content of a file, unchecked. Only [`Format::Native`] holds every tokenizer exactly.
pub fn to_bytes(tokenizer: &Tokenizer, format: Format) -> Result<Vec<u8>, Error> {
    let bytes = match format {
        Format::Native => native::write(tokenizer),
        Format::Json => convert::for_json(tokenizer).and_then(|spec| json::write(&spec)),
        Format::SentencePiece => {
            convert::for_sentencepiece(tokenizer).and_then(|spec| sentencepiece::write(&spec))
        }
        Format::Ranks => convert::for_ranks(tokenizer).map(|spec| ranks::write(spec.model.vocab())),
        _ => Err("that format is only read".into()),
    };
    bytes.map_err(|reason| Error::Unwritable { format, reason })
}
