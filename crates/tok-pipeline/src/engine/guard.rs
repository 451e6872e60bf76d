//! Keeps special tokens out of untrusted text.
//!
//! Not matching them as added tokens is not enough. A model may have them in its own vocabulary, as T5's has `</s>`,
//! and reach them from plain text. Such a result is never cached, since trusted and untrusted calls share the caches,
//! and for untrusted text the piece is tokenized again by a model that lacks them.

use std::collections::BTreeSet;
use std::ops::Range;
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
    /// The longest stretch of ids that has none of them. Nearly all tokens are in it.
    ordinary: Range<u32>,
    safe_model: OnceLock<BuiltModel>,
}

impl SpecialGuard {
    /// `fold`, `blank_tokens` and `mode` are as for the model.
    pub(super) fn new(spec: Arc<Spec>, fold: Fold, blank_tokens: Vec<AddedToken>, mode: Mode) -> Self {
        let vocab = spec.model.vocab();
        let unknown = spec.model.unknown();
        let special_ids = spec.added_tokens.iter().filter(|token| token.special).map(|token| token.id);
        let ids: BTreeSet<u32> =
            special_ids.filter(|&id| Some(id) != unknown && vocab.token(id).is_some()).collect();
        let mut specials = vec![0; vocab.len().div_ceil(64)];
        for id in &ids {
            specials[*id as usize / 64] |= 1 << (id % 64);
        }
        let starts = std::iter::once(0).chain(ids.iter().map(|id| id + 1));
        let stretches =
            starts.zip(ids.iter().copied().chain([vocab.len() as u32])).map(|(start, end)| start..end);
        let ordinary = stretches.max_by_key(ExactSizeIterator::len).unwrap_or_default();
        Self { spec, fold, blank_tokens, mode, specials, ordinary, safe_model: OnceLock::new() }
    }

    #[inline]
    pub(super) fn is_special(&self, id: u32) -> bool {
        !self.is_ordinary(id)
            && self.specials.get(id as usize / 64).is_some_and(|bits| bits >> (id % 64) & 1 == 1)
    }

    #[inline(always)]
    fn is_ordinary(&self, id: u32) -> bool {
        id.wrapping_sub(self.ordinary.start) < self.ordinary.end - self.ordinary.start
    }

    /// Whether any of `tokens` is special. It has no branch on their number while they are few.
    #[inline(always)]
    pub(super) fn has_special(&self, tokens: &[Token]) -> bool {
        let is_ordinary = |at: usize| self.is_ordinary(tokens[at.min(tokens.len() - 1)].id);
        let are_ordinary = (1..=4).contains(&tokens.len()) && (0..4).all(is_ordinary);
        !are_ordinary && tokens.iter().any(|token| self.is_special(token.id))
    }

    /// The model without those tokens. It is built when first needed, which for most tokenizers is never.
    pub(super) fn safe_model(&self) -> Result<&dyn Model, Error> {
        let build = || {
            let model = without(&self.spec.model, &|id| self.is_special(id))?;
            BuiltModel::new(&model, self.fold, self.mode, Tables::default())?
                .matching(&self.blank_tokens, self.mode)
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
