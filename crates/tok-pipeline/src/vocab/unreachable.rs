//! Finds the tokens that no text can produce.

use tok_models::Scratch;

use super::{Affixes, byte_of, shape};
use crate::spec::{Model, PieceKind};
use crate::{Error, Tokenizer};

/// What may stand before a token's text, to keep it from being split or normalized away.
const BEFORE: [&str; 6] = ["", "a", "!", "0", "a ", "漢"];
const AFTER: [&str; 4] = ["", "a", " a", "!"];

impl Tokenizer {
    /// The ids that no text is encoded to, in order. Either the model always spells such a token's text another way, or
    /// the normalizers and splitters don't leave it whole in any of two dozen surroundings. A template may still add one.
    ///
    /// # Errors
    /// If a custom stage fails.
    pub fn unreachable_ids(&self) -> Result<Vec<u32>, Error> {
        let (model, parts) = (&self.spec().model, shape::parts(self));
        let (runner, unknown) = (self.inner.engine.general()?.model.get(), model.unknown());
        let has_bytes = model.vocab().id("<0x80>").is_some_and(|id| byte_of(model, id).is_some());
        let (mut scratch, mut tokens, mut found) = (Scratch::default(), Vec::new(), Vec::new());
        for (id, token) in model.vocab().iter().filter(|&(id, _)| self.inner.engine.added.get(id).is_none()) {
            let mut spells_itself = || {
                tokens.clear();
                let Ok(text) = str::from_utf8(token) else { return true };
                runner.tokenize(text, &mut scratch, &mut tokens).is_ok()
                    && tokens.iter().all(|it| it.id == id)
            };
            let mut is_made = || match model {
                Model::Bpe { options, .. } if !options.whole_piece_first => {
                    parts[id as usize].is_some() || shape::is_in_alphabet(model, id)
                }
                Model::Unigram { .. } | Model::SentencePieceUnigram(_) | Model::SentencePieceBpe(_) => {
                    spells_itself()
                }
                _ => true,
            };
            let is_reached =
                match (byte_of(model, id), model.pieces().map(|pieces| pieces.kinds[id as usize])) {
                    (Some(byte @ ..0x80), _) => {
                        model.vocab().id([byte]).is_none() && self.leaves_whole(id, &[byte])?
                    }
                    (Some(byte), _) => is_in_utf8(byte),
                    _ if Some(id) == unknown => !has_bytes,
                    (_, Some(PieceKind::Control | PieceKind::Unused)) => false,
                    _ => is_made() && self.leaves_whole(id, token)?,
                };
            found.extend((!is_reached).then_some(id));
        }
        Ok(found)
    }

    /// Whether the model is ever given a piece that has the token's text, in the place that its affixes say.
    fn leaves_whole(&self, id: u32, token: &[u8]) -> Result<bool, Error> {
        let (affixes, bytes) = (Affixes::of(&self.spec().model), self.token_bytes(id).unwrap_or(token));
        let ([prefix, own, suffix], is_word_level) =
            (affixes.split(token), matches!(self.spec().model, Model::WordLevel { .. }));
        let (Ok(own), Ok(decoded)) = (str::from_utf8(own), str::from_utf8(bytes)) else {
            return Ok(bytes.iter().copied().all(is_in_utf8));
        };
        let fits = |piece: &str| match (prefix.is_empty(), affixes.prefix.is_empty()) {
            _ if is_word_level => piece == own,
            _ if !suffix.is_empty() => piece.ends_with(own) || own == affixes.suffix,
            (false, _) => piece.rfind(own).is_some_and(|at| at > 0),
            (true, false) => piece.starts_with(own),
            (true, true) => piece.contains(own) || own == affixes.suffix,
        };
        let mut is_whole = false;
        for text in [decoded, own] {
            for (before, after) in BEFORE.into_iter().flat_map(|before| AFTER.map(|after| (before, after))) {
                self.for_each_piece(&[before, text, after].concat(), |piece| is_whole |= fits(piece))?;
                if is_whole {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

fn is_in_utf8(byte: u8) -> bool {
    !matches!(byte, 0xC0 | 0xC1 | 0xF5..)
}
