//! Finds the tokenizer in a model's folder, and the other half of a format that is two files.

use std::path::{Path, PathBuf};

use crate::error::InFile;
use crate::load::{Read, read_file};
use crate::{Error, Format, LoadOptions, config, json, sentencepiece, text, vocab_files};

/// The files that can hold a folder's tokenizer, in order of preference.
pub(crate) const MAIN_FILES: [&str; 10] = [
    "tokenizer.json",
    "tokenizer.tok",
    "tekken.json",
    "vocab.json",
    "vocab.txt",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "sentencepiece.model",
    "spm.model",
];

pub(crate) fn read(folder: &Path, options: &LoadOptions) -> Result<Read, Error> {
    let usual = MAIN_FILES.iter().map(|name| folder.join(name)).find(|path| path.is_file());
    let main =
        usual.or_else(|| only_file(folder, &["tok", "model", "spm", "tiktoken"])).ok_or_else(|| {
            Error::NotFound {
                name: folder.display().to_string(),
                reason: format!("the folder has none of {}", MAIN_FILES.join(", ")),
            }
        })?;
    let mut read = read_file(&main, options)?;
    config::apply(folder, &mut read)?;
    Ok(read)
}

/// The one file in `folder` with one of these extensions, if there is just one.
fn only_file(folder: &Path, extensions: &[&str]) -> Option<PathBuf> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let paths = std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    let mut found = paths.filter(|path| {
        path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
    });
    found.next().filter(|_| found.next().is_none())
}

/// The file beside `path` that has the same name with `from` changed to `to`, or is called just `to`.
fn partner(path: &Path, from: &str, to: &str) -> Option<PathBuf> {
    let name = path.file_name()?.to_string_lossy();
    let renamed = name.strip_suffix(from).map(|stem| path.with_file_name(format!("{stem}{to}")));
    renamed.into_iter().chain([path.with_file_name(to)]).find(|path| path.is_file())
}

pub(crate) fn around_vocab_json(path: &Path) -> Result<Read, Error> {
    if let Some(merges) =
        partner(path, "vocab.json", "merges.txt").or_else(|| partner(path, "encoder.json", "vocab.bpe"))
    {
        return vocab_and_merges(path, &merges);
    }
    let pieces = partner(path, "vocab.json", "source.spm").or_else(|| only_file(path.parent()?, &["spm"]));
    let pieces = pieces
        .ok_or("a vocab.json needs its merges.txt, or Marian's source.spm, in the same folder")
        .in_file(path)?;
    let spec = sentencepiece::read(&text::read_file(&pieces)?).in_file(&pieces)?;
    let vocab = json::read_vocab(&text::read_text(path)?).in_file(path)?;
    Ok(Read::new(vocab_files::marian(spec, vocab).in_file(path)?, Format::Marian))
}

pub(crate) fn around_merges(path: &Path) -> Result<Read, Error> {
    let vocab =
        partner(path, "merges.txt", "vocab.json").or_else(|| partner(path, "vocab.bpe", "encoder.json"));
    vocab_and_merges(
        &vocab
            .ok_or("it looks like a merges.txt, which needs its vocab.json in the same folder")
            .in_file(path)?,
        path,
    )
}

fn vocab_and_merges(vocab_path: &Path, merges_path: &Path) -> Result<Read, Error> {
    let vocab = json::read_vocab(&text::read_text(vocab_path)?).in_file(vocab_path)?;
    vocab_files::check_byte_level(&vocab).in_file(vocab_path)?;
    let spec = vocab_files::read_merges(vocab, &text::read_text(merges_path)?).in_file(merges_path)?;
    Ok(Read::new(spec, Format::VocabMerges))
}
