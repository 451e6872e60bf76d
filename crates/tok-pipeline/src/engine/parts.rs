//! The usual strategy: the model's fast algorithms, with a cache for the parts of a piece.
//!
//! A run of ideographs, or a word with the punctuation around it, seldom comes twice. Its parts do.

use std::ops::Range;

use tok_models::{Token, TokenLists};

use super::caches::{BLOCK, Caches};
use super::guard::SpecialGuard;
use super::model::AnyModel;
use super::strategy::{ModelScratch, Strategy};
use crate::Error;
use crate::cache::{Block, Cache, pack_span};
use crate::output::{Output, whole_chars};

/// Working memory for parts.
#[derive(Default)]
pub(super) struct PartScratch {
    bounds: Vec<usize>,
    missing: Vec<usize>,
    ranges: Vec<Range<usize>>,
    lists: TokenLists,
    values: Vec<u32>,
}

/// It needs a model that gives a piece the same tokens wherever the piece stands. The model says where parts start.
pub(super) struct ByParts<'a, const SPANS: bool> {
    pub(super) model: &'a AnyModel,
    pub(super) guard: &'a SpecialGuard,
    /// No splitter has cut the pieces at punctuation.
    pub(super) unsplit: bool,
    pub(super) caches: &'a mut Caches,
    pub(super) scratch: &'a mut ModelScratch,
    pub(super) parts: &'a mut PartScratch,
}

/// Appends `tokens` of `text` in the cache's form, with spans that count from `base`. It returns whether they may be
/// cached: there must be some, since an empty list stands for a failure, and none may be special.
#[inline]
pub(super) fn to_values<const SPANS: bool>(
    guard: &SpecialGuard,
    text: &str,
    tokens: &[Token],
    base: usize,
    values: &mut Vec<u32>,
) -> bool {
    let mut refused = tokens.is_empty();
    if !SPANS {
        values.extend(tokens.iter().map(|token| token.id).inspect(|&id| refused |= guard.is_special(id)));
        return !refused;
    }
    for token in tokens {
        refused |= guard.is_special(token.id);
        let span = whole_chars(text, token);
        values.extend([token.id, pack_span(span.start - base..span.end - base, 0)]);
    }
    !refused
}

impl PartScratch {
    /// Looks a block of parts up, and fills in those of the missing ones that `may_cache` accepts with their values.
    pub(super) fn look_up<const SPANS: bool>(
        &mut self,
        cache: &mut Cache,
        block: Block<'_>,
        model: &AnyModel,
        guard: &SpecialGuard,
        scratch: &mut ModelScratch,
        may_cache: impl Fn(&str, &[u32]) -> bool,
    ) {
        let Self { missing, ranges, lists, values, .. } = self;
        cache.look_up(block, |_| false, missing);
        if missing.is_empty() {
            return;
        }
        ranges.clear();
        ranges.extend(missing.iter().map(|&at| block.range(at)));
        lists.clear();
        model.get().tokenize_parts(block.text, ranges, &mut scratch.model, lists);
        for (list, &at) in missing.iter().enumerate() {
            values.clear();
            if to_values::<SPANS>(guard, block.text, lists.get(list), block.starts[at], values)
                && may_cache(block.text.get(block.range(at)).unwrap_or_default(), values)
            {
                cache.fill(block, at, values);
            }
        }
    }
}

impl<const SPANS: bool> ByParts<'_, SPANS> {
    /// The cache of parts, with as many of a block's as can be had.
    pub(super) fn look_up(&mut self, block: Block<'_>) -> &Cache {
        let cache = self.caches.get::<SPANS>();
        self.parts.look_up::<SPANS>(cache, block, self.model, self.guard, self.scratch, |_, _| true);
        cache
    }

    /// Appends the tokens of the parts of `piece` between `bounds`. It returns `false` if the model refuses one.
    fn encode_parts(&mut self, piece: &str, bounds: &[usize], out: &mut Output) -> bool {
        for (starts, ends) in bounds[..bounds.len() - 1].chunks(BLOCK).zip(bounds[1..].chunks(BLOCK)) {
            let block = Block { text: piece, starts, ends };
            let mut at = self.look_up(block).copy::<SPANS>(block, 0, out);
            while at < starts.len() {
                // This part is too long for the cache, or has a special token.
                let lists = &mut self.parts.lists;
                lists.clear();
                self.model.get().tokenize_parts(piece, &[block.range(at)], &mut self.scratch.model, lists);
                if lists.get(0).is_empty() {
                    return false;
                }
                out.extend::<SPANS>(piece, lists.get(0));
                at = self.caches.get::<SPANS>().copy::<SPANS>(block, at + 1, out);
            }
        }
        true
    }
}

impl<const SPANS: bool> Strategy<SPANS> for ByParts<'_, SPANS> {
    fn encode(&mut self, piece: &str, out: &mut Output) -> Result<bool, Error> {
        let (mut bounds, first) = (std::mem::take(&mut self.parts.bounds), out.ids.len());
        bounds.clear();
        self.model.part_starts(piece, 0, self.unsplit, &mut bounds);
        bounds.push(piece.len());
        let done = bounds.len() > 1 && self.encode_parts(piece, &bounds, out);
        self.parts.bounds = bounds;
        if !done {
            out.truncate(first);
            self.scratch.emit::<SPANS, _>(piece, out, |scratch, tokens| {
                self.model.get().tokenize(piece, scratch, tokens)
            })?;
        }
        Ok(true)
    }

    fn encode_safely(&mut self, guard: &SpecialGuard, piece: &str, out: &mut Output) -> Result<(), Error> {
        let model = guard.safe_model()?.get();
        self.scratch.emit::<SPANS, _>(piece, out, |scratch, tokens| model.tokenize(piece, scratch, tokens))
    }
}
