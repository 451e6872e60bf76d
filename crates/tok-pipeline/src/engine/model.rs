//! Builds the model that a spec describes. The engine then knows it only through the `Model` trait.

mod bare;
mod checked;
mod renumbered;
mod with_blank_tokens;

use std::sync::Arc;

use tok_models::{Bpe, BpeOptions, Model, Pieces, Unigram, Vocab, WordLevel, WordPiece};

use self::bare::Bare;
use self::checked::Checked;
use self::renumbered::Renumbered;
use self::with_blank_tokens::WithBlankTokens;
use super::agreement;
use super::fold::Fold;
use super::report::Reason;
use crate::spec::{self, AddedToken, Merge};
use crate::{Error, Mode, Tables};

pub(crate) struct BuiltModel {
    runner: Arc<dyn Model>,
    pub(crate) kind: Kind,
    /// Why the model's own shortcuts are off, if they are.
    pub(super) disagreement: Option<Reason>,
}

/// The model under its own type, for what is no part of encoding: tables to store, and Unigram's n best.
pub(crate) enum Kind {
    Bpe(Arc<Bpe>),
    Unigram(Arc<Unigram>),
    Other(Arc<dyn Model>),
}

impl BuiltModel {
    pub(super) fn new(spec: &spec::Model, fold: Fold, mode: Mode, tables: Tables) -> Result<Self, Error> {
        let kind = Kind::new(spec, fold, mode, tables)?;
        let model: Arc<dyn Model> = match &kind {
            Kind::Bpe(bpe) => bpe.clone(),
            Kind::Unigram(unigram) => unigram.clone(),
            Kind::Other(model) => model.clone(),
        };
        let is_plain = mode == Mode::Reference;
        // A user's own model has only the shortcuts that its author wrote, and may not expect just any piece.
        let needs_check = !is_plain && !matches!(spec, spec::Model::Custom(_));
        let disagreement = needs_check.then(|| agreement::check(&*model).err()).flatten();
        let runner =
            if is_plain || disagreement.is_some() { Arc::new(Bare { model, is_plain }) } else { model };
        Ok(Self { runner, kind, disagreement })
    }

    /// The same model, which first matches these [blank tokens](super::blank_tokens) in each piece.
    pub(super) fn matching(mut self, blank_tokens: &[AddedToken], mode: Mode) -> Result<Self, Error> {
        if !blank_tokens.is_empty() {
            self.runner = Arc::new(WithBlankTokens::new(self.runner, blank_tokens, mode)?);
        }
        Ok(self)
    }

    #[inline]
    pub(crate) fn get(&self) -> &dyn Model {
        &*self.runner
    }

    /// Whether its ties depend on all the text before. That stays so when its shortcuts are off.
    pub(super) fn remembers(&self) -> bool {
        matches!(&self.kind, Kind::Unigram(unigram) if unigram.running_sum().is_some())
            || self.runner.running_sum().is_some()
    }
}

impl Kind {
    fn new(spec: &spec::Model, fold: Fold, mode: Mode, tables: Tables) -> Result<Self, Error> {
        let bpe = |bpe: Bpe| Self::Bpe(Arc::new(if mode == Mode::Portable { bpe.portable() } else { bpe }));
        let unigram = |unigram: Unigram| Self::Unigram(Arc::new(unigram));
        let vocab = spec.vocab().clone();
        if let Some(id) = spec.unknown().filter(|&id| vocab.token(id).is_none()) {
            return Err(Error::Spec(format!("the unknown token's id, {id}, is not in the vocabulary")));
        }
        Ok(match spec {
            spec::Model::Bpe { merges, options, .. } if fold == Fold::Bytes => {
                bpe(over_bytes(&vocab, merges, options)?)
            }
            spec::Model::Bpe { merges, options, .. } => {
                bpe(Bpe::from_merges(fold.vocab(&vocab)?, merges, options)?)
            }
            spec::Model::Ranks(_) => bpe(Bpe::from_ranks(vocab, tables.merges)?),
            spec::Model::SentencePieceBpe(pieces) => {
                let pieces = Pieces { vocab: fold.vocab(&vocab)?, ..pieces.clone() };
                bpe(Bpe::from_pieces(pieces, tables.merges)?)
            }
            spec::Model::Unigram { scores, unknown, byte_fallback, .. } => {
                unigram(Unigram::new_with(vocab, scores.clone(), *unknown, *byte_fallback, tables.trie)?)
            }
            spec::Model::SentencePieceUnigram(pieces) => {
                unigram(Unigram::from_pieces(pieces.clone(), tables.trie)?)
            }
            spec::Model::WordPiece { prefix, unknown, max_chars, .. } => {
                Self::Other(Arc::new(WordPiece::new(vocab, prefix, *unknown, *max_chars)?))
            }
            spec::Model::WordLevel { unknown, .. } => Self::Other(Arc::new(WordLevel::new(vocab, *unknown))),
            spec::Model::Renumbered { model, unknown, .. } => {
                let inner = BuiltModel::new(model, Fold::Nothing, mode, Tables::default())?.runner;
                Self::Other(Arc::new(Renumbered { inner, vocab, unknown: *unknown }))
            }
            spec::Model::Custom(custom) => Self::Other(Arc::new(Checked(custom.0.clone()))),
        })
    }
}

/// The BPE over the bytes that tokens in GPT-2's alphabet spell.
fn over_bytes(vocab: &Vocab, merges: &[Merge], options: &BpeOptions) -> Result<Bpe, Error> {
    let bytes = Fold::Bytes.vocab(vocab)?;
    // A merge that makes a token outside the alphabet can never happen. A bad id is left for `Bpe` to name.
    let is_possible =
        |merge: &&Merge| bytes.token(merge.result).is_some() || vocab.token(merge.result).is_none();
    let merges: Vec<Merge> = merges.iter().filter(is_possible).copied().collect();
    let mut options = options.clone();
    options.bytes = true;
    Ok(Bpe::from_merges(bytes, &merges, &options)?)
}
