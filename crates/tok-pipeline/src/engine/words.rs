//! The stages that look words up in the cache, and run the rest of the pipeline only on a miss.

use std::ops::Range;

use tok_models::{Bpe, Model};
use tok_pretokenize::{Scanner, Splitter};

use super::AnyModel;
use super::misses::{Direct, Misses, wants_cuts};
use super::plan::Border;
use super::run::{Frame, ModelScratch, Run};
use super::stage::Stage;
use crate::Error;
use crate::cache::{Key, Keys, Kind, MAX_WORD, pack_span, unpack_span};

/// How many words have their slots prefetched together.
const BLOCK: usize = 256;

/// A block of words of one text.
pub(super) struct Block<'a> {
    pub(super) text: &'a str,
    pub(super) starts: &'a [usize],
    pub(super) ends: &'a [usize],
    pub(super) kind: Kind,
    border: &'a Border,
    /// Set where a miss goes all but straight to a BPE model, so that misses can be merged together.
    pub(super) merges_with: Option<Direct<'a>>,
}

/// Working memory for a block.
#[derive(Default)]
pub(super) struct Lookups {
    keys: Keys,
    misses: Misses,
}

impl<const SPANS: bool> Run<'_, '_, SPANS> {
    pub(super) fn scan_cached(
        &mut self,
        scanner: &Scanner,
        border: &Border,
        tail: &[Stage],
        frame: &mut Frame,
        deeper: &mut [Frame],
        text: &str,
    ) -> Result<(), Error> {
        let cuts_one_piece = matches!(border, Border::Marker(_));
        let has_running_sum =
            matches!(&*self.engine.model, AnyModel::Unigram(unigram) if unigram.has_running_sum());
        self.sum = (cuts_one_piece && has_running_sum).then_some(0.0);

        let merges_with = match (&*self.engine.model, tail) {
            _ if matches!(border, Border::Graphemes { .. }) => None,
            (AnyModel::Bpe(bpe), []) => Some(Direct { bpe, rewrite: None }),
            (AnyModel::Bpe(bpe), [Stage::Rewrite(rewrite)]) if !SPANS => {
                Some(Direct { bpe, rewrite: Some(rewrite) })
            }
            _ => None,
        };
        let (spans, first, mut at) = (frame.spans.get_or_insert_default(), self.out.ids.len(), 0);
        while at < text.len() {
            let scanned = scanner.scan(text, at, spans);
            let block = Block {
                text,
                starts: spans.starts(),
                ends: spans.ends(),
                kind: Kind::Word,
                merges_with,
                border,
            };
            let encoded = self.cached(block, &mut frame.lookups, |run, word| {
                let word = if border.holds(&text[word.clone()], tail)? {
                    word
                } else {
                    run.uncacheable += 1;
                    border.stretch(text, word)
                };
                run.piece(tail, deeper, text, word.clone(), 0)?;
                Ok(word.end)
            })?;
            at = scanned.max(encoded);
        }
        if SPANS && cuts_one_piece {
            self.out.words[first..].iter_mut().skip(1).for_each(|starts_word| *starts_word = 0);
        }
        Ok(())
    }

    pub(super) fn split_cached(
        &mut self,
        splitter: &Splitter,
        tail: &[Stage],
        frame: &mut Frame,
        deeper: &mut [Frame],
        text: &str,
    ) -> Result<(), Error> {
        frame.pieces.clear();
        splitter.split_into(text, &mut frame.pieces)?;
        for pieces in frame.pieces.chunks(BLOCK) {
            frame.cuts.clear();
            frame
                .cuts
                .extend(pieces.iter().map(|piece| piece.start).chain(pieces.iter().map(|piece| piece.end)));
            let (starts, ends) = frame.cuts.split_at(pieces.len());
            self.cached(
                Block { text, starts, ends, kind: Kind::Word, merges_with: None, border: &Border::Always },
                &mut frame.lookups,
                |run, word| run.piece(tail, deeper, text, word.clone(), 0).map(|()| word.end),
            )?;
        }
        Ok(())
    }

    /// A run of ideographs seldom comes twice, but the parts between the borders that no merge crosses do.
    #[inline]
    pub(super) fn bpe(&mut self, bpe: &Bpe, frame: &mut Frame, piece: &str) -> Result<(), Error> {
        let cuts = &mut frame.cuts;
        cuts.clear();
        // A marker or a quotation mark may lead any word.
        if wants_cuts(piece.as_bytes().get(3..).unwrap_or_default(), self.engine.unsplit) {
            cuts.push(0);
            bpe.cuts(piece, cuts);
            cuts.push(piece.len());
        }
        if cuts.len() <= 2 {
            let ModelScratch { model, tokens, .. } = self.scratch;
            tokens.clear();
            bpe.tokenize(piece, model, tokens)?;
            self.emit(piece);
            return Ok(());
        }
        for (starts, ends) in cuts[..cuts.len() - 1].chunks(BLOCK).zip(cuts[1..].chunks(BLOCK)) {
            self.cached(
                Block {
                    text: piece,
                    starts,
                    ends,
                    kind: Kind::Part,
                    merges_with: Some(Direct { bpe, rewrite: None }),
                    border: &Border::Always,
                },
                &mut frame.lookups,
                |run, part| {
                    let first = run.out.ids.len();
                    run.merge(bpe, &piece[part.clone()]);
                    run.shift(first, part.start);
                    Ok(part.end)
                },
            )?;
        }
        Ok(())
    }

    #[inline]
    fn merge(&mut self, bpe: &Bpe, piece: &str) {
        let ModelScratch { model, tokens, .. } = self.scratch;
        tokens.clear();
        bpe.merge(piece, model, tokens);
        self.emit(piece);
    }

    /// Appends the tokens of a block. `miss` encodes a word that isn't cached, and says how far it got,
    /// which may be past later words. The result is the furthest that it got.
    #[inline]
    fn cached(
        &mut self,
        block: Block<'_>,
        Lookups { keys, misses }: &mut Lookups,
        mut miss: impl FnMut(&mut Self, Range<usize>) -> Result<usize, Error>,
    ) -> Result<usize, Error> {
        let Block { text, starts, ends, kind, merges_with, border } = block;
        misses.words.clear();
        self.cache.prepare(text.as_bytes(), starts, ends, kind, keys);
        let (mut at, mut encoded) = (0, 0);
        loop {
            if self.sum.is_none() {
                at = self.cache.copy_hits::<SPANS>(keys, starts, at, self.out);
            }
            let Some(&start) = starts.get(at) else { break };
            let (key, word) = (keys.get(at), &text.as_bytes()[start..ends[at]]);
            let found = self.recall(key, word, kind, start);
            if found.is_none()
                && merges_with.is_some()
                && !wants_cuts(word, self.engine.unsplit && kind == Kind::Word)
                && border.holds(&text[start..ends[at]], &[])?
            {
                misses.words.push((at, self.out.ids.len()));
            } else if found != Some(true) {
                let (first, uncacheable) = (self.out.ids.len(), self.uncacheable);
                encoded = miss(self, start..ends[at])?;
                if found.is_none() && self.uncacheable == uncacheable && word.len() <= MAX_WORD {
                    self.remember(key, word, kind, start, first);
                }
            }
            at += 1;
            while starts.get(at).is_some_and(|&start| start < encoded) {
                at += 1;
            }
        }
        if let Some(direct) = merges_with {
            self.merge_misses(direct, &block, keys, misses, &mut miss)?;
        }
        Ok(encoded)
    }

    /// Appends a cached word's tokens. It gives `None` if there are none, and `false` if they may not hold here.
    #[inline]
    fn recall(&mut self, key: Key, word: &[u8], kind: Kind, start: usize) -> Option<bool> {
        let (out, sum, model) = (&mut *self.out, &mut self.sum, &*self.engine.model);
        self.cache.get(key, word, kind, |values| {
            if let (Some(sum), AnyModel::Unigram(unigram)) = (sum, model) {
                let ids = values.iter().copied().step_by(1 + usize::from(SPANS));
                // Escaping makes a word at most three times as long.
                let Some(after) = unigram.sum_after(*sum, ids, 3 * word.len()) else { return false };
                *sum = after;
            }
            if SPANS {
                for token in values.chunks_exact(2) {
                    let (span, starts_word) = unpack_span(token[1], start);
                    out.ids.push(token[0]);
                    out.spans.push(span);
                    out.words.push(starts_word);
                }
            } else {
                out.ids.extend_from_slice(values);
            }
            true
        })
    }

    /// Caches the tokens from `first` on as those of the word at `start`.
    #[inline]
    pub(super) fn remember(&mut self, key: Key, word: &[u8], kind: Kind, start: usize, first: usize) {
        if !SPANS {
            return self.cache.insert(key, word, kind, &self.out.ids[first..]);
        }
        let values = &mut self.scratch.values;
        values.clear();
        for at in first..self.out.ids.len() {
            let span = &self.out.spans[at];
            values.extend([
                self.out.ids[at],
                pack_span(span.start - start..span.end - start, self.out.words[at]),
            ]);
        }
        self.cache.insert(key, word, kind, values);
    }
}
