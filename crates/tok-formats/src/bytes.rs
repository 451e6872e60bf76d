//! A tokenizer as the content of one file.

use tok_pipeline::Tokenizer;

use crate::error::Error;
use crate::format::Format;
use crate::json::Batching;
use crate::{convert, json, native, ranks, sentencepiece};

/// A tokenizer as the content of a file, unchecked. Only [`Format::Native`] holds every tokenizer exactly.
///
/// # Errors
///
/// [`Error::Unwritable`] if the format is not one file that is written, or has no place for a stage or for the model.
pub fn to_bytes(tokenizer: &Tokenizer, format: Format) -> Result<Vec<u8>, Error> {
    let bytes = match format {
        Format::Native => native::write(tokenizer),
        Format::Json => {
            convert::for_json(tokenizer).and_then(|spec| json::write(&spec, &Batching::default()))
        }
        Format::SentencePiece => {
            convert::for_sentencepiece(tokenizer).and_then(|spec| sentencepiece::write(&spec))
        }
        Format::Ranks => convert::for_ranks(tokenizer).map(|spec| ranks::write(spec.model.vocab())),
        Format::Folder => Err("a folder is several files; save it to a path".into()),
        _ => Err("that format is only read".into()),
    };
    bytes.map_err(|reason| Error::Unwritable { format, reason })
}
