//! Unigram: of all the ways to spell a piece in tokens, the one whose scores have the highest sum.
//!
//! tokenizer.json's Unigram adds in `f64`, a piece at a time. SentencePiece's adds in `f32` over the whole text.
//! They break ties differently, so both are here.

mod lattice;
mod rounding;
mod tables;
mod viterbi;

use std::ops::Range;

use self::lattice::Lattice;
pub use self::rounding::RunningSum;
pub use self::tables::Unigram;
use self::tables::{Flavor, can_match};
pub(crate) use self::viterbi::Scratch;
use self::viterbi::{Scores, UNMATCHED};
use crate::trie::Trie;
use crate::{Error, Model, PieceKind, Pieces, Sampler, Token, TokenLists, Vocab};

/// An unknown character scores this much below the worst token.
const UNKNOWN_PENALTY: f32 = 10.0;

impl Unigram {
    /// As in tokenizer.json. Text with no token is spelled with `<0x00>` to `<0xFF>` if `byte_fallback` is on,
    /// or else becomes `unknown`.
    ///
    /// # Errors
    /// If there isn't one finite score for each token, or `unknown` has no token.
    pub fn new(
        vocab: Vocab,
        scores: Vec<f64>,
        unknown: Option<u32>,
        byte_fallback: bool,
    ) -> Result<Self, Error> {
        Self::new_with(vocab, scores, unknown, byte_fallback, None)
    }

    /// [`new`](Self::new), most of whose time goes on building the trie. `known` is what [`trie`](Self::trie) gave for
    /// the same vocabulary, and skips that.
    ///
    /// # Errors
    /// As for `new`, and if `known` is no trie.
    pub fn new_with(
        vocab: Vocab,
        scores: Vec<f64>,
        unknown: Option<u32>,
        byte_fallback: bool,
        known: Option<Vec<u8>>,
    ) -> Result<Self, Error> {
        if scores.len() != vocab.len() {
            return Err(Error::Invalid(format!(
                "there are {} tokens and {} scores",
                vocab.len(),
                scores.len()
            )));
        }
        if let Some(id) = scores.iter().position(|score| !score.is_finite()) {
            return Err(Error::Invalid(format!("token {id} has the score {}", scores[id])));
        }
        if let Some(id) = unknown.filter(|&id| vocab.token(id).is_none()) {
            return Err(Error::Invalid(format!("the unknown token's id, {id}, is not in the vocabulary")));
        }
        let trie = known.map_or_else(|| Trie::new(vocab.iter()), Trie::from_bytes)?;
        let unmatched = scores.iter().copied().reduce(f64::min).unwrap_or(0.0) - f64::from(UNKNOWN_PENALTY);
        let fallback = byte_fallback.then(|| vocab.byte_tokens());
        let flavor = Flavor::Json { scores: Scores::new(scores, unmatched), unknown, fallback };
        let junctions = Some(rounding::junctions(&trie));
        Ok(Self { vocab, trie, flavor, junctions })
    }

    /// As in SentencePiece, with `known` as for [`new_with`](Self::new_with).
    ///
    /// # Errors
    /// If the pieces, scores and kinds don't fit together, there is neither an unknown piece nor byte fallback, or `known`
    /// is no trie.
    pub fn from_pieces(pieces: Pieces, known: Option<Vec<u8>>) -> Result<Self, Error> {
        let unmatched = pieces.check()?;
        let matching = pieces.vocab.iter().filter(|&(id, _)| can_match(pieces.kinds[id as usize]));
        let trie = known.map_or_else(|| Trie::new(matching), Trie::from_bytes)?;
        let worst = pieces
            .of_kind(PieceKind::Normal)
            .map(|(id, _)| pieces.scores[id as usize])
            .fold(f32::MAX, f32::min);
        let Pieces { vocab, kinds, mut scores } = pieces;
        for (id, piece) in vocab.iter().filter(|&(id, _)| kinds[id as usize] == PieceKind::UserDefined) {
            scores[id as usize] = (0.1 * (piece.len() - 1) as f64) as f32;
        }
        let flavor =
            Flavor::SentencePiece { scores: Scores::new(scores, worst - UNKNOWN_PENALTY), kinds, unmatched };
        Ok(Self { vocab, trie, flavor, junctions: None })
    }

    /// The trie, as bytes to store and pass back to a constructor.
    pub fn trie(&self) -> &[u8] {
        self.trie.as_bytes()
    }

    /// The `n` best segmentations of `piece` with their scores, best first.
    ///
    /// # Errors
    /// If one of them needs the unknown token, and there is none.
    pub fn nbest(&self, piece: &str, n: usize) -> Result<Vec<(Vec<Token>, f64)>, Error> {
        let paths = Lattice::new(self, piece).nbest(n).into_iter().map(|(path, score)| {
            let mut tokens = Vec::new();
            self.finish(piece, &path, &mut tokens)?;
            Ok((tokens, score))
        });
        paths.collect()
    }

    /// Appends the tokens of `path`, with its unmatched characters dealt with.
    fn finish(&self, piece: &str, path: &[Token], tokens: &mut Vec<Token>) -> Result<(), Error> {
        let (piece, first) = (piece.as_bytes(), tokens.len());
        match &self.flavor {
            Flavor::SentencePiece { unmatched, .. } => {
                for &token in path {
                    match token.id {
                        UNMATCHED => unmatched.push(piece, token.start, token.end, first, tokens),
                        _ => tokens.push(token),
                    }
                }
            }
            Flavor::Json { unknown, fallback, .. } => {
                let is_unknown = |token: &Token| token.id == UNMATCHED || Some(token.id) == *unknown;
                for run in path.chunk_by(|a, b| is_unknown(a) && is_unknown(b)) {
                    if let [token] = run
                        && token.id != UNMATCHED
                    {
                        tokens.push(*token);
                        continue;
                    }
                    let (start, end) = (run[0].start, run[run.len() - 1].end);
                    let id = unknown.ok_or_else(|| Error::no_token(&piece[start..end]))?;
                    let bytes =
                        fallback.as_ref().map(|ids| (start..end).map(|at| ids[usize::from(piece[at])]));
                    match bytes.filter(|bytes| bytes.clone().all(|id| id.is_some())) {
                        Some(ids) => tokens.extend(ids.flatten().zip(start..).map(|(id, at)| Token {
                            id,
                            start: at,
                            end: at + 1,
                        })),
                        None => tokens.push(Token { id, start, end }),
                    }
                }
            }
        }
        Ok(())
    }
}

impl Model for Unigram {
    fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    fn tokenize(
        &self,
        piece: &str,
        scratch: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), Error> {
        let Scratch { wide, narrow, path } = &mut scratch.unigram;
        match &self.flavor {
            Flavor::Json { scores, .. } => _ = viterbi::best_path(&self.trie, scores, piece, 0.0, wide, path),
            Flavor::SentencePiece { scores, .. } => {
                viterbi::best_path(&self.trie, scores, piece, 0.0, narrow, path);
            }
        }
        self.finish(piece, path, tokens)
    }

    fn tokenize_plain(
        &self,
        piece: &str,
        _: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), Error> {
        self.finish(piece, &Lattice::plain(self, piece).best(self.running_sum().is_some()), tokens)
    }

    fn sample(
        &self,
        piece: &str,
        sampler: &mut Sampler,
        _: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), Error> {
        self.finish(piece, &Lattice::new(self, piece).sample(sampler), tokens)
    }

    #[inline]
    fn part_starts(&self, piece: &str, base: usize, _: bool, starts: &mut Vec<usize>) {
        self.divide(piece, base, starts);
    }

    fn tokenize_parts(
        &self,
        text: &str,
        parts: &[Range<usize>],
        scratch: &mut crate::Scratch,
        lists: &mut TokenLists,
    ) {
        for part in parts {
            lists.push(part.start, |tokens| self.tokenize_part(&text[part.clone()], scratch, tokens));
        }
    }

    #[inline]
    fn running_sum(&self) -> Option<RunningSum<'_>> {
        let Flavor::SentencePiece { scores, kinds, .. } = &self.flavor else { return None };
        Some(RunningSum { unigram: self, scores, kinds })
    }
}
