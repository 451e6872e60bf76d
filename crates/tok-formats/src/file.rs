//! Reads one file in whatever format it has, with its other half if the format is two files.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use crate::detect::{Content, detect};
use crate::error::{Error, InFile};
use crate::format::Format;
use crate::parsed::Parsed;
use crate::place::Place;
use crate::{gguf, json, native, ranks, sentencepiece, tekken, text, vocab_files};

/// What errors call content that has no file.
pub(crate) const BYTES: &str = "the tokenizer's bytes";

pub(crate) fn read(place: Place<'_>, path: &Path, pattern: Option<&str>) -> Result<Parsed, Error> {
    let whole = |bytes: &[u8]| read_bytes(bytes, Some((place, path)), pattern);
    let mut parsed = if let Place::Disk(_) = place {
        let mut file = text::open(path)?;
        // The weights that follow its tokenizer may take hundreds of gigabytes.
        if file.fill_buf().is_ok_and(|start| start.starts_with(gguf::MAGIC)) {
            Parsed::new(gguf::read(file, pattern).map_err(|fault| fault.in_file(path))?, Format::Gguf)
        } else {
            whole(&text::read_whole(file, path)?)?
        }
    } else {
        whole(&place.read(path)?)?
    };
    parsed.files.push(path.to_owned());
    Ok(parsed)
}

pub(crate) fn read_bytes(
    bytes: &[u8],
    file: Option<(Place<'_>, &Path)>,
    pattern: Option<&str>,
) -> Result<Parsed, Error> {
    let path = file.map_or(Path::new(BYTES), |(_, path)| path);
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
        (Content::VocabJson, Some((place, _))) => return around_vocab_json(place, path),
        (Content::Merges, Some((place, _))) => return around_merges(place, path),
        (Content::VocabJson | Content::Merges, None) => (
            Err("vocab.json and merges.txt make a tokenizer only together; give both files".into()),
            Format::VocabMerges,
        ),
    };
    Ok(Parsed::new(spec.in_file(path)?, format))
}

/// The files in `folder` with one of these extensions, in the order of their names.
pub(crate) fn files_with(folder: Place<'_>, extensions: &[&str]) -> Vec<PathBuf> {
    let has_extension = |path: &PathBuf| extensions.iter().any(|it| path.extension() == Some(it.as_ref()));
    // macOS leaves `._NAME` beside each file on some disks.
    let is_hidden =
        |path: &PathBuf| path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
    let mut paths = folder.list("").unwrap_or_default();
    paths.retain(|path| has_extension(path) && !is_hidden(path));
    paths
}

/// The one file in `folder` with one of these extensions, if there is just one.
pub(crate) fn only_file(folder: Place<'_>, extensions: &[&str]) -> Option<PathBuf> {
    let [only] = files_with(folder, extensions).try_into().ok()?;
    Some(only)
}

/// The file beside `path` that has the same name with `from` changed to `to`, or is called just `to`.
fn partner(place: Place<'_>, path: &Path, from: &str, to: &str) -> Option<PathBuf> {
    let name = path.file_name()?.to_string_lossy();
    let renamed = name.strip_suffix(from).map(|stem| path.with_file_name(format!("{stem}{to}")));
    renamed.into_iter().chain([path.with_file_name(to)]).find(|path| place.has(path))
}

fn around_vocab_json(place: Place<'_>, path: &Path) -> Result<Parsed, Error> {
    if let Some(merges) = partner(place, path, "vocab.json", "merges.txt")
        .or_else(|| partner(place, path, "encoder.json", "vocab.bpe"))
    {
        return vocab_and_merges(place, path, &merges);
    }
    let pieces = partner(place, path, "vocab.json", "source.spm").or_else(|| only_file(place, &["spm"]));
    let pieces = pieces
        .ok_or("a vocab.json needs its merges.txt, or Marian's source.spm, in the same folder")
        .in_file(path)?;
    let spec = sentencepiece::read(&place.read(&pieces)?).in_file(&pieces)?;
    let vocab = json::read_vocab(&place.read_text(path)?).in_file(path)?;
    let spec = vocab_files::marian(spec, vocab).in_file(path)?;
    Ok(Parsed { files: vec![pieces], ..Parsed::new(spec, Format::Marian) })
}

fn around_merges(place: Place<'_>, path: &Path) -> Result<Parsed, Error> {
    let vocab = partner(place, path, "merges.txt", "vocab.json")
        .or_else(|| partner(place, path, "vocab.bpe", "encoder.json"));
    vocab_and_merges(
        place,
        &vocab
            .ok_or("it looks like a merges.txt, which needs its vocab.json in the same folder")
            .in_file(path)?,
        path,
    )
}

fn vocab_and_merges(place: Place<'_>, vocab_path: &Path, merges_path: &Path) -> Result<Parsed, Error> {
    let vocab = json::read_vocab(&place.read_text(vocab_path)?).in_file(vocab_path)?;
    vocab_files::check_byte_level(&vocab).in_file(vocab_path)?;
    let spec = vocab_files::read_merges(vocab, &place.read_text(merges_path)?).in_file(merges_path)?;
    let files = vec![vocab_path.to_owned(), merges_path.to_owned()];
    Ok(Parsed { files, ..Parsed::new(spec, Format::VocabMerges) })
}
