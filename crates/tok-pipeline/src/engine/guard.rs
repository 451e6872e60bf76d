//! Keeps special tokens out of untrusted text.
//!
//! Not matching them as added tokens is not enough. A model may have them in its own vocabulary, as T5's has `</s>`,
//! and reach them from plain text. Such a result is never cached, since trusted and untrusted calls share the caches,
//! and for untrusted text the piece is tokenized again by a model that lacks them.

use std::sync::{Arc, OnceLock};

use tok_models::{Model, Token, Vocab};

use super::fold::Fold;
use super::lazy::get_or_try;
use super::model::BuiltModel;
use crate::spec::{self, AddedToken, PieceKind, Spec};
use crate::{Error, Mode, Tables};

pub(super) struct SpecialGuard {
    spec: Arc<Spec>,
    fold: Fold,
    blank_tokens: Vec<AddedToken>,
    mode: Mode,
    /// The special tokens that the model itself might give, as a bit set. The unknown token is not among them.
    specials: Vec<u64>,
    safe_model: OnceLock<BuiltModel>,
}

impl SpecialGuard {
    /// `fold`, `blank_tokens` and `mode` are as for the model.
    pub(super) fn new(spec: Arc<Spec>, fold: Fold, blank_tokens: Vec<AddedToken>, mode: Mode) -> Self {
        let vocab = spec.model.vocab();
        let unknown = spec.model.unknown();
        let mut specials = vec![0; vocab.len().div_ceil(64)];
        for token in spec.added_tokens.iter().filter(|token| token.special && Some(token.id) != unknown) {
            if vocab.token(token.id).is_some() {
                specials[token.id as usize / 64] |= 1 << (token.id % 64);
            }
        }
        // Most have none, or only the first few ids, and then no token has to wait for its bit to be read.
        specials.truncate(specials.iter().rposition(|&bits| bits != 0).map_or(0, |last| last + 1));
        Self { spec, fold, blank_tokens, mode, specials, safe_model: OnceLock::new() }
    }

    #[inline]
    pub(super) fn is_special(&self, id: u32) -> bool {
        self.specials.get(id as usize / 64).is_some_and(|bits| bits >> (id % 64) & 1 == 1)
    }

    /// Whether any of `tokens` is special. It has no branch on their number while they are few.
    #[inline(always)]
    pub(super) fn has_special(&self, tokens: &[Token]) -> bool {
        let is_special = |token: &Token| self.is_special(token.id);
        match tokens.len() {
            _ if self.specials.is_empty() => false,
            len @ 1..=4 => (0..4).fold(false, |any, at| any | is_special(&tokens[at.min(len - 1)])),
            _ => tokens.iter().any(is_special),
        }
    }

    /// The model without those tokens. It is built when first needed, which for most tokenizers is never.
    pub(super) fn safe_model(&self) -> Result<&dyn Model, Error> {
        let build = || {
            let model = without(&self.spec.model, &|id| self.is_special(id))?;
            BuiltModel::new(&model, self.fold, self.mode, Tables::default())?.matching(&self.blank_tokens, self.mode)
        };
        get_or_try(&self.safe_model, build).map(BuiltModel::get)
    }
}

/// `model` without the tokens that are `banned`. Every other token keeps its id.
fn without(model: &spec::Model, banned: &dyn Fn(u32) -> bool) -> Result<spec::Model, Error> {
    let mut model = model.clone();
    if let spec::Model::Bpe { merges, .. } = &mut model {
        merges.retain(|merge| ![merge.left, merge.right, merge.result].into_iter().any(banned));
    }
    match &mut model {
        spec::Model::Bpe { vocab, .. }
        | spec::Model::Ranks(vocab)
        | spec::Model::WordPiece { vocab, .. }
        | spec::Model::WordLevel { vocab, .. }
        | spec::Model::Unigram { vocab, .. }
        | spec::Model::Renumbered { vocab, .. } => {
            *vocab =
                Vocab::with_holes((0..vocab.len() as u32).map(|id| vocab.token(id).filter(|_| !banned(id))))?;
        }
        spec::Model::SentencePieceUnigram(pieces) | spec::Model::SentencePieceBpe(pieces) => {
            (0..)
                .zip(&mut pieces.kinds)
                .filter(|(id, _)| banned(*id))
                .for_each(|(_, kind)| *kind = PieceKind::Control);
        }
        spec::Model::Custom(_) => {
            return Err(Error::Options("a custom model gave a special token for untrusted text".into()));
        }
    }
    Ok(model)
}
