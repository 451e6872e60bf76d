//! A model that first matches the [blank tokens](crate::engine::blank_tokens) in each piece.

use std::ops::Range;
use std::sync::Arc;

use tok_models::{Model, Scratch, Token, TokenLists, Vocab, WordEnds};

use crate::engine::blank_tokens::{has_blank, is_blank};
use crate::engine::search::Search;
use crate::spec::AddedToken;
use crate::{Error, Mode};

pub(super) struct WithBlankTokens {
    inner: Arc<dyn Model>,
    search: Search,
    ids: Vec<u32>,
    /// Left to itself, the inner model would start a part inside one of the tokens.
    divides_tokens: bool,
}

impl WithBlankTokens {
    pub(super) fn new(inner: Arc<dyn Model>, tokens: &[AddedToken], mode: Mode) -> Result<Self, Error> {
        let texts: Vec<&str> = tokens.iter().map(|token| &*token.content).collect();
        let divides = |text: &&str| {
            let mut starts = Vec::new();
            inner.part_starts(text, 0, true, &mut starts);
            starts.len() > 1
        };
        Ok(Self {
            search: Search::new(&texts, mode)?,
            ids: tokens.iter().map(|token| token.id).collect(),
            divides_tokens: texts.iter().any(divides),
            inner,
        })
    }
}

impl Model for WithBlankTokens {
    fn vocab(&self) -> &Vocab {
        self.inner.vocab()
    }

    fn tokenize(
        &self,
        piece: &str,
        scratch: &mut Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), tok_models::Error> {
        let mut done = 0;
        while done < piece.len() {
            let found = self.search.find(piece, done..piece.len());
            let gap = done..found.as_ref().map_or(piece.len(), |(_, range)| range.start);
            let first = tokens.len();
            self.inner.tokenize(&piece[gap.clone()], scratch, tokens)?;
            for token in &mut tokens[first..] {
                token.start += done;
                token.end += done;
            }
            done = gap.end;
            if let Some((number, range)) = found {
                tokens.push(Token { id: self.ids[number], start: range.start, end: range.end });
                done = range.end;
            }
        }
        Ok(())
    }

    #[inline]
    fn part_starts(&self, piece: &str, base: usize, unsplit: bool, starts: &mut Vec<usize>) {
        let first = starts.len();
        self.inner.part_starts(piece, base, unsplit, starts);
        if self.divides_tokens {
            let is_among_blanks =
                |at: usize| at > 0 && piece.as_bytes()[at - 1..=at].iter().copied().all(is_blank);
            let found = starts.split_off(first);
            starts.extend(found.into_iter().filter(|start| !is_among_blanks(start - base)));
        }
    }

    fn tokenize_parts(
        &self,
        text: &str,
        parts: &[Range<usize>],
        scratch: &mut Scratch,
        lists: &mut TokenLists,
    ) {
        let is_ours = |part: &Range<usize>| has_blank(&text.as_bytes()[part.clone()]);
        for run in parts.split_inclusive(is_ours) {
            match run.split_last().filter(|(last, _)| is_ours(last)) {
                Some((last, before)) => {
                    self.inner.tokenize_parts(text, before, scratch, lists);
                    lists.push(last.start, |tokens| {
                        self.tokenize(&text[last.clone()], scratch, tokens).is_ok()
                    });
                }
                None => self.inner.tokenize_parts(text, run, scratch, lists),
            }
        }
    }

    fn divides_by_neighbours(&self) -> bool {
        self.inner.divides_by_neighbours()
    }

    fn whole_tokens(&self) -> Box<dyn Iterator<Item = (u32, &[u8])> + '_> {
        Box::new(self.inner.whole_tokens().filter(|(_, text)| !has_blank(text)))
    }

    fn word_ends(&self, marker: char) -> Option<WordEnds> {
        self.inner.word_ends(marker)
    }
}

impl std::fmt::Debug for WithBlankTokens {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("WithBlankTokens").field(&self.inner).finish()
    }
}
