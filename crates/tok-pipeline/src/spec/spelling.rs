//! Tells an added token's text from a byte-level vocabulary's spelling of other text.
//!
//! Such a vocabulary spells the byte E9 as `é`, and the letter `é` as `Ã©`. An added token is plain text, whatever
//! it looks like.

use std::collections::BTreeSet;

use ahash::AHashSet;

use super::{AddedToken, Decoder, Model, Normalizer, Spec};
use crate::byte_level;

impl Spec {
    /// The bytes that `text` would stand for as a token of the model, if those are not its own.
    fn misread(&self, text: &str) -> Option<Vec<u8>> {
        let is_spelled = self.decoders.iter().flatten().any(|decoder| *decoder == Decoder::ByteLevel);
        let bytes = byte_level::decode(text.as_bytes()).filter(|_| is_spelled && !self.model.is_over_bytes());
        bytes.filter(|bytes| bytes != text.as_bytes())
    }

    /// The id that an added token with this text shares with a token of the model, if there is one.
    pub(crate) fn own_id(&self, text: &str) -> Option<u32> {
        let vocab = self.model.vocab();
        let id = vocab.id(text)?;
        if self.misread(text).is_some() { vocab.id(byte_level::encode(text.as_bytes())) } else { Some(id) }
    }

    /// The ids of the added tokens that [`Decoder::ByteLevel`] leaves as they are, even if they look like spellings.
    pub fn literal_ids(&self) -> BTreeSet<u32> {
        let spells_bytes = self.normalizers.iter().any(|it| matches!(it, Normalizer::ByteLevel));
        let mut merged: Option<AHashSet<u32>> = None;
        // A file may list an added token in the vocabulary only to fix its id. It is a spelling if the model gives it too.
        let mut is_spelling = |token: &AddedToken| {
            if self.model.vocab().token(token.id) != Some(token.content.as_bytes()) {
                return false;
            }
            let (Model::Bpe { merges, .. }, Some(bytes)) = (&self.model, self.misread(&token.content)) else {
                return true;
            };
            let all_merged = || merges.iter().map(|merge| merge.result).collect();
            bytes.len() == 1 || merged.get_or_insert_with(all_merged).contains(&token.id)
        };
        let as_written = self.added_tokens.iter().filter(|token| !(token.normalized && spells_bytes));
        as_written.filter(|token| !is_spelling(token)).map(|token| token.id).collect()
    }
}
