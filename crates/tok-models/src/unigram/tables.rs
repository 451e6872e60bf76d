//! What a Unigram model holds.

use super::viterbi::Scores;
use crate::junctions::Junctions;
use crate::sentencepiece::Unmatched;
use crate::trie::Trie;
use crate::{PieceKind, Vocab};

/// A unigram language model.
///
/// ```
/// use tok_models::{Model, Scratch, Unigram, Vocab};
///
/// let vocab = Vocab::from_tokens(["un", "unb", "bear", "ear"])?;
/// let model = Unigram::new(vocab, vec![-2.0, -9.0, -5.0, -5.0], None, false)?;
/// let mut tokens = Vec::new();
/// model.tokenize("unbear", &mut Scratch::default(), &mut tokens)?;
/// // un + bear scores -7, and unb + ear scores -14.
/// assert_eq!(tokens.iter().map(|token| token.id).collect::<Vec<_>>(), [0, 2]);
/// # Ok::<(), tok_models::Error>(())
/// ```
#[derive(Debug)]
pub struct Unigram {
    pub(super) vocab: Vocab,
    pub(super) trie: Trie,
    pub(super) flavor: Flavor,
    /// SentencePiece's has none, since its running sum goes on from part to part.
    pub(super) junctions: Option<Junctions>,
}

#[derive(Debug)]
pub(super) enum Flavor {
    Json { scores: Scores<f64>, unknown: Option<u32>, fallback: Option<Box<[Option<u32>; 256]>> },
    SentencePiece { scores: Scores<f32>, kinds: Vec<PieceKind>, unmatched: Unmatched },
}

pub(super) fn can_match(kind: PieceKind) -> bool {
    matches!(kind, PieceKind::Normal | PieceKind::UserDefined)
}
