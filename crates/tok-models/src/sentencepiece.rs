//! SentencePiece's table of pieces, which its Unigram and its BPE both start from.

use crate::{Error, Token, Vocab};

/// The part that a SentencePiece piece plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PieceKind {
    /// An ordinary piece.
    Normal,
    /// Stands for text that has no piece.
    Unknown,
    /// Never matches text, such as `<s>`.
    Control,
    /// Always matches as a whole.
    UserDefined,
    /// Switched off.
    Unused,
    /// One of `<0x00>` to `<0xFF>`. With all 256, text that has no piece is spelled in bytes.
    Byte,
}

/// A SentencePiece vocabulary, with a score and a kind for each id.
#[derive(Clone, Debug, PartialEq)]
pub struct Pieces {
    /// The pieces.
    pub vocab: Vocab,
    /// Unigram's log probabilities, or BPE's merge priorities. Higher is better.
    pub scores: Vec<f32>,
    /// What each piece is for.
    pub kinds: Vec<PieceKind>,
}

impl Pieces {
    /// The pieces of one kind, by rising id.
    pub fn of_kind(&self, kind: PieceKind) -> impl Iterator<Item = (u32, &[u8])> {
        let ids = (0..).zip(&self.kinds).filter(move |(_, found)| **found == kind);
        ids.filter_map(|(id, _)| Some((id, self.vocab.token(id)?)))
    }

    /// Checks the table, and says what becomes of text that has no piece.
    pub(crate) fn check(&self) -> Result<Unmatched, Error> {
        let (len, scores, kinds) = (self.vocab.len(), self.scores.len(), self.kinds.len());
        if scores != len || kinds != len {
            return Err(Error::Invalid(format!("there are {len} pieces, {scores} scores and {kinds} kinds")));
        }
        if let Some(id) = self.scores.iter().position(|score| !score.is_finite()) {
            return Err(Error::Invalid(format!("piece {id} has the score {}", self.scores[id])));
        }
        if let Some((id, _)) = self.vocab.iter().find(|(_, piece)| piece.is_empty()) {
            return Err(Error::Invalid(format!("piece {id} is empty")));
        }
        if self.kinds.contains(&PieceKind::Byte) {
            let ids: Option<Vec<u32>> = self.vocab.byte_tokens().into_iter().collect();
            let incomplete =
                || Error::Invalid("byte fallback needs all 256 pieces from <0x00> to <0xFF>".into());
            return ids.map(Unmatched::Bytes).ok_or_else(incomplete);
        }
        let unknown = self.of_kind(PieceKind::Unknown).next().map(|(id, _)| Unmatched::Unknown(id));
        unknown.ok_or_else(|| Error::Invalid("there is neither an unknown piece nor byte fallback".into()))
    }
}

/// What SentencePiece gives for text that has no piece.
#[derive(Clone, Debug)]
pub(crate) enum Unmatched {
    Unknown(u32),
    Bytes(Vec<u32>),
}

impl Unmatched {
    /// Appends the tokens for `piece[start..end]`. A run of unknowns within `tokens[first..]` is one token.
    pub(crate) fn push(&self, piece: &[u8], start: usize, end: usize, first: usize, tokens: &mut Vec<Token>) {
        match self {
            Self::Bytes(ids) => {
                tokens.extend((start..end).map(|at| Token {
                    id: ids[usize::from(piece[at])],
                    start: at,
                    end: at + 1,
                }));
            }
            Self::Unknown(id) => match tokens[first..].last_mut() {
                Some(last) if last.id == *id => last.end = end,
                _ => tokens.push(Token { id: *id, start, end }),
            },
        }
    }
}
