//! Unigram: of all the ways to spell a piece in tokens, the one whose scores have the highest sum.
//!
//! tokenizer.json's Unigram adds in `f64`, a piece at a time. SentencePiece's adds in `f32` over the whole text.
//! They break ties differently, so both are here.

mod lattice;
mod viterbi;

use self::lattice::Lattice;
use self::viterbi::Node;
use crate::sentencepiece::Unmatched;
use crate::trie::Trie;
use crate::{Error, Model, PieceKind, Pieces, Sampler, Token, Vocab};

/// An unknown character scores this much below the worst token.
const UNKNOWN_PENALTY: f32 = 10.0;
/// On a path, a character that no token matches.
const UNMATCHED: u32 = u32::MAX;
/// SentencePiece restarts its running sum from zero once it is further from zero than this.
const RESTART: f32 = 1e5;

/// A unigram language model.
#[derive(Debug)]
pub struct Unigram {
    vocab: Vocab,
    trie: Trie,
    flavor: Flavor,
}

#[derive(Debug)]
enum Flavor {
    Json { scores: Scores<f64>, unknown: Option<u32>, fallback: Option<Box<[Option<u32>; 256]>> },
    SentencePiece { scores: Scores<f32>, kinds: Vec<PieceKind>, unmatched: Unmatched, largest: f32 },
}

#[derive(Debug)]
struct Scores<F> {
    tokens: Vec<F>,
    unmatched: F,
}

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    wide: Vec<Node<f64>>,
    narrow: Vec<Node<f32>>,
    path: Vec<Token>,
}

fn can_match(kind: PieceKind) -> bool {
    matches!(kind, PieceKind::Normal | PieceKind::UserDefined)
}

impl Unigram {
    /// As in tokenizer.json. Text with no token is spelled with `<0x00>` to `<0xFF>` if `byte_fallback` is on,
    /// or else becomes `unknown`.
    ///
    /// Building the trie takes most of the time. To skip that, pass what [`trie`](Self::trie) gave for the same
    /// vocabulary as `known`.
    pub fn new(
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
        Ok(Self {
            vocab,
            trie,
            flavor: Flavor::Json { scores: Scores { tokens: scores, unmatched }, unknown, fallback },
        })
    }

    /// As in SentencePiece. `known` is as for [`new`](Self::new).
    pub fn from_pieces(pieces: Pieces, known: Option<Vec<u8>>) -> Result<Self, Error> {
        let unmatched = pieces.check()?;
        let matching = pieces.vocab.iter().filter(|&(id, _)| can_match(pieces.kinds[id as usize]));
        let trie = known.map_or_else(|| Trie::new(matching), Trie::from_bytes)?;
        let worst = pieces
            .of_kind(PieceKind::Normal)
            .map(|(id, _)| pieces.scores[id as usize])
            .fold(f32::MAX, f32::min);
        let mut scores = Scores { tokens: pieces.scores.clone(), unmatched: worst - UNKNOWN_PENALTY };
        for (id, piece) in pieces.of_kind(PieceKind::UserDefined) {
            scores.tokens[id as usize] = (0.1 * (piece.len() - 1) as f64) as f32;
        }
        let largest =
            scores.tokens.iter().fold(scores.unmatched.abs(), |largest, score| largest.max(score.abs()));
        let Pieces { vocab, kinds, .. } = pieces;
        Ok(Self { vocab, trie, flavor: Flavor::SentencePiece { scores, kinds, unmatched, largest } })
    }

    /// The trie, as bytes to store and pass back to a constructor.
    pub fn trie(&self) -> &[u8] {
        self.trie.as_bytes()
    }

    /// Whether ties depend on the text before a piece, as they do in SentencePiece.
    pub fn has_running_sum(&self) -> bool {
        matches!(self.flavor, Flavor::SentencePiece { .. })
    }

    /// Tokenizes a word of a longer text, at whose borders no token crosses. `sum` is the running sum of the
    /// text so far, and is brought up to date. Returns whether the tokens would be the same after any text.
    pub fn tokenize_after(
        &self,
        word: &str,
        sum: &mut f32,
        scratch: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<bool, Error> {
        let (haystack, Scratch { wide, narrow, path }) =
            (Trie::haystack(word, &mut scratch.text), &mut scratch.unigram);
        let stable = match &self.flavor {
            Flavor::Json { scores, .. } => {
                viterbi::best_path(&self.trie, scores, word, haystack, 0.0, wide, path);
                true
            }
            Flavor::SentencePiece { scores, .. } => {
                let far_from_restart = self.stays_below_restart(*sum, word.len());
                let (total, margin) =
                    viterbi::best_path(&self.trie, scores, word, haystack, *sum, narrow, path);
                *sum = total;
                // Below 2¹⁷ each addition is off by at most 2⁻⁸. Two paths are compared, here and after any other text.
                let rounding = word.chars().count() as f32 / 64.0;
                far_from_restart && margin > rounding && path.iter().all(|token| token.id != UNMATCHED)
            }
        };
        self.finish(word, path, tokens)?;
        Ok(stable)
    }

    /// The running sum after a word of `len` bytes for which [`tokenize_after`](Self::tokenize_after) gave `ids`
    /// and `true`. It is `None` where the sum may restart inside the word, which must then be tokenized again.
    #[inline]
    pub fn sum_after(&self, sum: f32, ids: impl Iterator<Item = u32>, len: usize) -> Option<f32> {
        let Flavor::SentencePiece { scores, .. } = &self.flavor else { return Some(sum) };
        let add = |sum: f32, id: u32| Some(sum + scores.tokens.get(id as usize)?);
        self.stays_below_restart(sum, len).then(|| ids.into_iter().try_fold(sum, add))?
    }

    #[inline]
    fn stays_below_restart(&self, sum: f32, len: usize) -> bool {
        matches!(self.flavor, Flavor::SentencePiece { largest, .. } if sum.abs() + len as f32 * largest < RESTART)
    }

    /// The `n` best segmentations of `piece` with their scores, best first.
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
        self.tokenize_after(piece, &mut 0.0, scratch, tokens).map(drop)
    }

    fn tokenize_plain(
        &self,
        piece: &str,
        _: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), Error> {
        self.finish(piece, &Lattice::plain(self, piece).best(self.has_running_sum()), tokens)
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
}
