//! A user's model, whose tokens are checked before the engine relies on them.

use std::ops::Range;
use std::sync::Arc;

use tok_models::{Model, RunningSum, Sampler, Scratch, Token, TokenLists, Vocab, WordEnds};

type Outcome = Result<(), tok_models::Error>;

#[derive(Debug)]
pub(super) struct Checked(pub(super) Arc<dyn Model>);

impl Checked {
    fn fits(&self, token: &Token, piece: &Range<usize>) -> bool {
        self.vocab().token(token.id).is_some() && [piece.start, token.start, token.end, piece.end].is_sorted()
    }

    /// A list that doesn't fit its range is left empty, which sends its piece to `tokenize`.
    fn keep_sound(&self, ranges: &[Range<usize>], found: &TokenLists, lists: &mut TokenLists) {
        for (at, range) in ranges.iter().enumerate() {
            lists.push(0, |tokens| {
                tokens.extend(found.get(at));
                found.get(at).iter().all(|token| self.fits(token, range))
            });
        }
    }

    fn check(&self, piece: &str, tokens: &[Token]) -> Outcome {
        match tokens.iter().find(|token| !self.fits(token, &(0..piece.len()))) {
            Some(token) => Err(tok_models::Error::Invalid(format!(
                "a custom model gave {token:?}, which is outside its vocabulary or {piece:?}"
            ))),
            None => Ok(()),
        }
    }
}

impl Model for Checked {
    fn vocab(&self) -> &Vocab {
        self.0.vocab()
    }

    fn tokenize(&self, piece: &str, scratch: &mut Scratch, tokens: &mut Vec<Token>) -> Outcome {
        self.0.tokenize(piece, scratch, tokens).and_then(|()| self.check(piece, tokens))
    }

    fn tokenize_plain(&self, piece: &str, scratch: &mut Scratch, tokens: &mut Vec<Token>) -> Outcome {
        self.0.tokenize_plain(piece, scratch, tokens).and_then(|()| self.check(piece, tokens))
    }

    fn sample(
        &self,
        piece: &str,
        sampler: &mut Sampler,
        scratch: &mut Scratch,
        tokens: &mut Vec<Token>,
    ) -> Outcome {
        self.0.sample(piece, sampler, scratch, tokens).and_then(|()| self.check(piece, tokens))
    }

    fn tokenize_all(
        &self,
        text: &str,
        pieces: &[Range<usize>],
        scratch: &mut Scratch,
        lists: &mut TokenLists,
    ) {
        let mut found = TokenLists::default();
        self.0.tokenize_all(text, pieces, scratch, &mut found);
        self.keep_sound(pieces, &found, lists);
    }

    fn part_starts(&self, piece: &str, base: usize, unsplit: bool, starts: &mut Vec<usize>) {
        let mut found = Vec::new();
        self.0.part_starts(piece, 0, unsplit, &mut found);
        let is_inside = |&at: &usize| at < piece.len() && piece.is_char_boundary(at);
        if found.first() == Some(&0) && found.is_sorted_by(|a, b| a < b) && found.iter().all(is_inside) {
            starts.extend(found.iter().map(|at| base + at));
        }
    }

    fn tokenize_parts(
        &self,
        text: &str,
        parts: &[Range<usize>],
        scratch: &mut Scratch,
        lists: &mut TokenLists,
    ) {
        let mut found = TokenLists::default();
        self.0.tokenize_parts(text, parts, scratch, &mut found);
        self.keep_sound(parts, &found, lists);
    }

    fn divides_by_neighbours(&self) -> bool {
        self.0.divides_by_neighbours()
    }

    fn whole_tokens(&self) -> Box<dyn Iterator<Item = (u32, &[u8])> + '_> {
        Box::new(self.0.whole_tokens().filter(|&(id, _)| self.vocab().token(id).is_some()))
    }

    fn word_ends(&self, marker: char) -> Option<WordEnds> {
        self.0.word_ends(marker)
    }

    /// Only a built-in model can make one, so its tokens need no check if it has this vocabulary.
    fn running_sum(&self) -> Option<RunningSum<'_>> {
        self.0.running_sum()
    }
}
