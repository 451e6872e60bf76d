//! Joins a tokenizer to tok-corpus, which knows no model.

use tok_batch::Part;
use tok_corpus::Error;
use tok_corpus::pack::{Encoder, PackOptions, Packer};

use crate::spec::Model;
use crate::{EncodeOptions, Sampling, Tokenizer};

/// A [`Packer`], which turns files of documents into shards of this tokenizer's ids.
///
/// ```
/// use tok::corpus::pack::{PackOptions, unwatched};
///
/// # #[cfg(feature = "builtin")] {
/// # let folder = tempfile::tempdir()?;
/// # let (corpus, out) = (folder.path().join("corpus.jsonl"), folder.path().join("shards"));
/// std::fs::write(&corpus, r#"{"text": "Hello, world"}"#)?;
/// let packer = tok::packer(&tok::load("o200k_base")?, PackOptions::default())?;
/// let manifest = packer.pack([&corpus], &out, &mut unwatched)?;
/// assert_eq!(manifest.total.tokens, 4); // with the end id
/// assert!(out.join("00000.tokens.npy").exists());
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// [`Error::NoEndToken`] if neither the tokenizer nor `options` has an end id. [`Error::Options`] if the tokenizer has
/// a custom stage, or an option is out of range.
pub fn packer(tokenizer: &Tokenizer, options: PackOptions) -> Result<Packer, Error> {
    let fingerprint = tok_formats::fingerprint(tokenizer).map_err(|error| {
        Error::Options(format!("{error}; implement `Encoder` for it, with a fingerprint of your own"))
    })?;
    Packer::new(Fingerprinted { tokenizer: tokenizer.clone(), fingerprint }, options)
}

struct Fingerprinted {
    tokenizer: Tokenizer,
    fingerprint: String,
}

impl Encoder for Fingerprinted {
    fn fingerprint(&self) -> String {
        self.fingerprint.clone()
    }

    fn vocab_size(&self) -> usize {
        self.tokenizer.vocab_size()
    }

    fn eos_id(&self) -> Option<u32> {
        self.tokenizer.spec().end_id()
    }

    fn start_ids(&self) -> Vec<u32> {
        let special = |part: &Part| if let Part::Special { id, .. } = *part { Some(id) } else { None };
        self.tokenizer.spec().template.single.iter().map_while(special).collect()
    }

    fn markers(&self) -> Vec<u32> {
        self.tokenizer.chat_markers().to_vec()
    }

    fn encode(&self, text: &str, untrusted: Option<&[u32]>, ids: &mut Vec<u32>) -> Result<(), String> {
        let options =
            EncodeOptions::new().add_special_tokens(false).split_special_tokens(untrusted.is_some());
        let options = options.chat_markers(false).markers(untrusted.unwrap_or_default().iter().copied());
        // A job must give the same bytes when it is resumed, so a stored dropout draws by the text alone.
        let options = match self.tokenizer.spec().model {
            Model::Bpe { dropout, .. } if dropout != 0.0 => options.sampling(Sampling::new(0, dropout)),
            _ => options,
        };
        self.tokenizer.encode_parallel_into(text, &options, ids).map_err(|error| error.to_string())
    }
}
