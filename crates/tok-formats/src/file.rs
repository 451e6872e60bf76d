//! Reads one file in whatever format it has, with its other half if the format is two files.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use crate::detect::{Content, detect};
use crate::error::{Error, InFile};
use crate::format::Format;
use crate::parsed::Parsed;
use crate::{gguf, json, native, ranks, sentencepiece, tekken, text, vocab_files};

/// What errors call content that has no file.
pub(crate) const BYTES: &str = "the tokenizer's bytes";

pub(crate) fn read(path: &Path, pattern: Option<&str>) -> Result<Parsed, Error> {
    let mut file = text::open(path)?;
    // The weights that follow its tokenizer may take hundreds of gigabytes.
    let mut parsed = if file.fill_buf().is_ok_and(|start| start.starts_with(gguf::MAGIC)) {
        Parsed::new(gguf::read(file, pattern).map_err(|fault| fault.in_file(path))?, Format::Gguf)
    } else {
        read_bytes(&text::read_whole(file, path)?, Some(path), pattern)?
    };
    parsed.files.push(path.to_owned());
    Ok(parsed)
}

pub(crate) fn read_bytes(bytes: &[u8], file: Option<&Path>, pattern: Option<&str>) -> Result<Parsed, Error> {
    let path = file.unwrap_or(Path::new(BYTES));
    let (spec, format) = match (detect(bytes).in_file(path)?, file) {
        (Content::Native, _) => return native::read(bytes).in_file(path),
        (Content::Gguf, _) => {
            (Ok(gguf::read(bytes, pattern).map_err(|fault| fault.in_file(path))?), Format::Gguf)
        }
        (Content::SentencePiece, _) => (sentencepiece::read(bytes), Format::SentencePiece),
        (Content::Json(text), _) => (json::read(&text), Format::Json),
        (Content::Tekken(text), _) => (tekken::read(&text), Format::Tekken),
        (Content::Ranks(text), _) => {
            (Ok(ranks::read(&text, pattern).map_err(|fault| fault.in_file(path))?), Format::Ranks)
        }
        (Content::VocabTxt(text), _) => (vocab_files::read_wordpiece(&text), Format::VocabTxt),
        (Content::VocabJson, Some(path)) => return around_vocab_json(path),
        (Content::Merges, Some(path)) => return around_merges(path),
        (Content::VocabJson | Content::Merges, None) => (
            Err("vocab.json and merges.txt make a tokenizer only together; load them by path".into()),
            Format::VocabMerges,
        ),
    };
    Ok(Parsed::new(spec.in_file(path)?, format))
}

/// The files in `folder` with one of these extensions, in the order of their names.
pub(crate) fn files_with(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let has_extension = |path: &PathBuf| extensions.iter().any(|it| path.extension() == Some(it.as_ref()));
    // macOS leaves `._NAME` beside each file on some disks.
    let is_hidden =
        |path: &PathBuf| path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = paths.filter(|path| has_extension(path) && !is_hidden(path)).collect();
    found.sort();
    found
}

/// The one file in `folder` with one of these extensions, if there is just one.
pub(crate) fn only_file(folder: &Path, extensions: &[&str]) -> Option<PathBuf> {
    let [only] = files_with(folder, extensions).try_into().ok()?;
    Some(only)
}

/// The file beside `path` that has the same name with `from` changed to `to`, or is called just `to`.
fn partner(path: &Path, from: &str, to: &str) -> Option<PathBuf> {
    let name = path.file_name()?.to_string_lossy();
    let renamed = name.strip_suffix(from).map(|stem| path.with_file_name(format!("{stem}{to}")));
    renamed.into_iter().chain([path.with_file_name(to)]).find(|path| path.is_file())
}

fn around_vocab_json(path: &Path) -> Result<Parsed, Error> {
    if let Some(merges) =
        partner(path, "vocab.json", "merges.txt").or_else(|| partner(path, "encoder.json", "vocab.bpe"))
    {
        return vocab_and_merges(path, &merges);
    }
    let pieces =
        partner(path, "vocab.json", "source.spm").or_else(|| only_file(tok_files::parent(path), &["spm"]));
    let pieces = pieces
        .ok_or("a vocab.json needs its merges.txt, or Marian's source.spm, in the same folder")
        .in_file(path)?;
    let spec = sentencepiece::read(&text::read_file(&pieces)?).in_file(&pieces)?;
    let vocab = json::read_vocab(&text::read_text(path)?).in_file(path)?;
    let spec = vocab_files::marian(spec, vocab).in_file(path)?;
    Ok(Parsed { files: vec![pieces], ..Parsed::new(spec, Format::Marian) })
}

fn around_merges(path: &Path) -> Result<Parsed, Error> {
    let vocab =
        partner(path, "merges.txt", "vocab.json").or_else(|| partner(path, "vocab.bpe", "encoder.json"));
    vocab_and_merges(
        &vocab
            .ok_or("it looks like a merges.txt, which needs its vocab.json in the same folder")
            .in_file(path)?,
        path,
    )
}

fn vocab_and_merges(vocab_path: &Path, merges_path: &Path) -> Result<Parsed, Error> {
    let vocab = json::read_vocab(&text::read_text(vocab_path)?).in_file(vocab_path)?;
    vocab_files::check_byte_level(&vocab).in_file(vocab_path)?;
    let spec = vocab_files::read_merges(vocab, &text::read_text(merges_path)?).in_file(merges_path)?;
    let files = vec![vocab_path.to_owned(), merges_path.to_owned()];
    Ok(Parsed { files, ..Parsed::new(spec, Format::VocabMerges) })
}
