//! One call's walk through the stages.
//!
//! Each stage hands its pieces to the next, and the model appends tokens whose spans count from the start of its
//! piece. On the way back every stage moves the new spans into its own input's terms. With `SPANS` off all of that
//! is compiled out.

use std::ops::Range;
use std::sync::Arc;

use tok_models::{Sampler, Token};
use tok_normalize::{Normalizer, SourceMap};
use tok_pretokenize::Spans;

use super::added::{self, Matcher, Trust};
use super::misses::{Misses, Pieces};
use super::stage::Stage;
use super::words::{Behind, Caches, Shared};
use super::{AnyModel, Engine, Output};

use crate::{Error, Mode};

/// Working memory for one call at a time.
pub(crate) struct Scratch {
    /// One for each stage, and one for the model.
    frames: Vec<Frame>,

    shared: Arc<Shared>,
    model: ModelScratch,
}

#[derive(Default)]
pub(super) struct Frame {
    text: String,
    map: SourceMap,
    pub(super) pieces: Vec<Range<usize>>,
    pub(super) spans: Option<Box<Spans>>,
    pub(super) cuts: Vec<usize>,
    pub(super) misses: Misses,
    pub(super) caches: Caches,
}

#[derive(Default)]
pub(super) struct ModelScratch {
    pub(super) model: tok_models::Scratch,
    pub(super) tokens: Vec<Token>,
    pub(super) values: Vec<u32>,
}

impl Scratch {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self { frames: Vec::new(), shared, model: ModelScratch::default() }
    }
}

/// Takes the pieces in place of the model, each with the number of tokens before it.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(&str, usize) -> Result<(), Error>;

/// What a call asks for. A sampler and a visitor need an engine from [`Engine::general`].
pub(crate) struct Call<'a> {
    pub(crate) trust: Trust<'a>,
    pub(crate) markers: &'a [u32],
    pub(crate) sampler: Option<Sampler>,
    /// With how many of the stages run before it.
    pub(crate) visitor: Option<(Visitor<'a>, usize)>,
}

pub(super) struct Run<'a, 'c, const SPANS: bool> {
    pub(super) engine: &'a Engine,
    call: Call<'c>,
    pub(super) shared: &'a Shared,
    pub(super) scratch: &'a mut ModelScratch,
    pub(super) out: &'a mut Output,
    /// The caller's text, and the stretch between raw added tokens that is under way.
    source: &'a str,
    gap: Range<usize>,
    /// Goes up whenever a result must stay out of the cache.
    pub(super) uncacheable: usize,
    /// SentencePiece's running sum, while its text is being encoded word by word.
    pub(super) sum: Option<f32>,
    /// While this is set, it takes the pieces in place of the model.
    pub(super) put_off: Option<Pieces>,
}

/// A frame that a huge text has grown past this many bytes is let go after the call.
const LARGE_FRAME: usize = 1 << 22;

impl Engine {
    /// Appends the tokens of `text`, without the template. After an error `out` is as it was.
    pub(crate) fn run<const SPANS: bool>(
        &self,
        text: &str,
        call: Call<'_>,
        scratch: &mut Scratch,
        out: &mut Output,
    ) -> Result<(), Error> {
        let Scratch { frames, shared, model } = scratch;
        if frames.len() <= self.stages.len() {
            frames.resize_with(self.stages.len() + 1, Frame::default);
        }

        let first = out.ids.len();
        let stages =
            call.visitor.as_ref().and_then(|(_, depth)| self.stages.get(..*depth)).unwrap_or(&self.stages);
        let mut run = Run::<SPANS> {
            engine: self,
            call,
            shared,
            scratch: model,
            out,
            source: text,
            gap: 0..text.len(),
            uncacheable: 0,
            sum: None,
            put_off: None,
        };
        let result = run.added(&self.added.raw, stages, frames, text, 1);
        if result.is_err() {
            out.truncate(first);
        }
        if text.len() > LARGE_FRAME {
            for frame in frames {
                *frame = Frame { caches: std::mem::take(&mut frame.caches), ..Frame::default() };
            }
            *model = ModelScratch::default();
        }
        result
    }
}

impl<const SPANS: bool> Run<'_, '_, SPANS> {
    /// Runs `text` through `stages` and the model. Its first `origin` bytes stem from the source's first character.
    pub(super) fn stages(
        &mut self,
        stages: &[Stage],
        frames: &mut [Frame],
        text: &str,
        origin: usize,
    ) -> Result<(), Error> {
        let [frame, deeper @ ..] = frames else {
            unreachable!("there is a frame for each stage and the model")
        };
        match stages {
            _ if text.is_empty() => Ok(()),
            [] => self.model(frame, text),
            [Stage::Rewrite(normalizer), rest @ ..] => {
                self.rewrite(normalizer, rest, frame, deeper, text, origin)
            }
            [Stage::Charsmap(charsmap), rest @ ..] => {
                let mut origin = origin;
                if origin > 0 && self.engine.tracks_origin {
                    let deletes = |c: char| {
                        charsmap.normalize(c.encode_utf8(&mut [0; 4])).is_ok_and(|text| text.is_empty())
                    };
                    origin += text.len() - text.trim_start_matches(deletes).len();
                }
                self.rewrite(charsmap, rest, frame, deeper, text, origin)
            }
            [Stage::Lead { prepend, unless, only_at_origin }, rest @ ..] => {
                if text.starts_with(*unless) || *only_at_origin && origin == 0 {
                    return self.stages(rest, deeper, text, origin);
                }
                self.rewrite(prepend, rest, frame, deeper, text, origin)
            }
            [Stage::Added, rest @ ..] => {
                self.added(&self.engine.added.normalized, rest, deeper, text, origin)
            }
            [Stage::Split(splitter), rest @ ..] => {
                frame.pieces.clear();
                splitter.split_into(text, &mut frame.pieces)?;
                frame
                    .pieces
                    .iter()
                    .try_for_each(|piece| self.piece(rest, deeper, text, piece.clone(), origin))
            }
            [Stage::SplitCached(splitter), rest @ ..] => {
                self.split_cached(splitter, rest, frame, deeper, text)
            }
            [Stage::ScanCached(scanner, border), rest @ ..] => {
                self.scan_cached(scanner, Behind { border, stages: rest }, frame, deeper, text)
            }
        }
    }

    /// Runs one piece of `text` through `stages`.
    #[inline]
    pub(super) fn piece(
        &mut self,
        stages: &[Stage],
        frames: &mut [Frame],
        text: &str,
        piece: Range<usize>,
        origin: usize,
    ) -> Result<(), Error> {
        let first = self.out.ids.len();
        self.stages(stages, frames, &text[piece.clone()], origin.saturating_sub(piece.start))?;
        self.shift(first, piece.start);
        Ok(())
    }

    #[inline]
    pub(super) fn shift(&mut self, first: usize, by: usize) {
        if SPANS && by > 0 {
            self.out.spans[first..].iter_mut().for_each(|span| *span = span.start + by..span.end + by);
        }
    }

    fn rewrite(
        &mut self,
        normalizer: &Normalizer,
        rest: &[Stage],
        frame: &mut Frame,
        deeper: &mut [Frame],
        text: &str,
        origin: usize,
    ) -> Result<(), Error> {
        let Frame { text: rewritten, map, .. } = frame;
        let follows_origin = origin > 0 && self.engine.tracks_origin && rest.iter().any(Stage::needs_origin);
        rewritten.clear();
        let changed = if SPANS || follows_origin {
            normalizer.normalize_mapped_into(text, rewritten, map)?
        } else {
            normalizer.normalize_into(text, rewritten)?
        };
        if !changed {
            return self.stages(rest, deeper, text, origin);
        }
        let is_later = |&(at, c): &(usize, char)| map.to_source(at..at + c.len_utf8()).start >= origin;
        let origin = if follows_origin {
            rewritten.char_indices().find(is_later).map_or(rewritten.len(), |(at, _)| at)
        } else {
            0
        };
        let first = self.out.ids.len();
        self.stages(rest, deeper, rewritten, origin)?;
        if SPANS {
            self.out.spans[first..].iter_mut().for_each(|span| *span = map.to_source(span.clone()));
        }
        Ok(())
    }

    /// Emits the added tokens that `matcher` finds, and runs what lies between them through `stages`.
    #[inline(always)]
    fn added(
        &mut self,
        matcher: &Matcher,
        stages: &[Stage],
        frames: &mut [Frame],
        text: &str,
        origin: usize,
    ) -> Result<(), Error> {
        match matcher.is_absent(text) {
            true => self.stages(stages, frames, text, origin),
            false => self.around_matches(matcher, stages, frames, text, origin),
        }
    }

    fn around_matches(
        &mut self,
        matcher: &Matcher,
        stages: &[Stage],
        frames: &mut [Frame],
        text: &str,
        origin: usize,
    ) -> Result<(), Error> {
        let is_raw = std::ptr::eq(matcher, &self.engine.added.raw);
        let (mut from, mut done, mut matched_to, mut map) = (0, 0, None, None);
        loop {
            let found = matcher.next(text, &mut from, |token, range| match self.call.trust {
                _ if !token.special && !self.call.markers.contains(&token.id) => None,
                Trust::Except(_) if !is_raw => {
                    self.is_untrusted_in_source(range, &mut map).then(|| range.clone())
                }
                trust => trust.overlap(range),
            });
            if let Some((_, range)) = &found
                && matched_to.replace(range.end) == Some(range.end)
            {
                // An empty match doesn't count straight after another.
                continue;
            }
            let found = found.map(|(token, range)| (token.id, added::widen(token, text, range, done)));
            let gap = done..found.as_ref().map_or(text.len(), |(_, range)| range.start);
            if !gap.is_empty() {
                if is_raw {
                    self.gap = gap.clone();
                }
                self.piece(stages, frames, text, gap, origin)?;
            }
            let Some((id, range)) = found else { return Ok(()) };
            done = range.end;
            // A token whose text the one before has taken is only a cut.
            if range.is_empty() {
                continue;
            }
            self.out.ids.push(id);
            if SPANS {
                self.out.spans.push(range);
                self.out.words.push(1);
            }
        }
    }

    /// Whether a range of the normalized gap stems from untrusted text. `map` keeps the way back.
    #[cold]
    fn is_untrusted_in_source(&self, range: &Range<usize>, map: &mut Option<Option<SourceMap>>) -> bool {
        let mapped = || {
            self.engine
                .added
                .normalizer
                .normalize_mapped(&self.source[self.gap.clone()])
                .ok()
                .map(|(_, map)| map)
        };
        map.get_or_insert_with(mapped).as_ref().is_none_or(|map| {
            let source = map.to_source(range.clone());
            self.call.trust.overlap(&(self.gap.start + source.start..self.gap.start + source.end)).is_some()
        })
    }

    fn model(&mut self, frame: &mut Frame, piece: &str) -> Result<(), Error> {
        if let Some((visitor, _)) = &mut self.call.visitor {
            return visitor(piece, self.out.ids.len());
        }
        if let Some(pieces) = &mut self.put_off {
            pieces.push(piece);
            return Ok(());
        }
        let (first, uncacheable, sum) = (self.out.ids.len(), self.uncacheable, self.sum);
        match &*self.engine.model {
            AnyModel::Bpe(bpe) if self.engine.planned => self.bpe(bpe, frame, piece)?,
            model => self.tokenize(model, piece)?,
        }
        if self.uncacheable != uncacheable
            && self.call.trust.overlap(&self.gap).is_some()
            && self.out.ids[first..].iter().any(|&id| self.engine.is_model_special(id))
        {
            self.out.truncate(first);
            self.sum = sum;
            self.tokenize(self.engine.guarded()?, piece)?;
        }
        if SPANS && let Some(starts_word) = self.out.words.get_mut(first) {
            *starts_word = 1;
        }
        Ok(())
    }

    fn tokenize(&mut self, model: &AnyModel, piece: &str) -> Result<(), Error> {
        let ModelScratch { model: scratch, tokens, .. } = self.scratch;
        tokens.clear();
        match (model, &mut self.call.sampler, &mut self.sum) {
            (_, Some(sampler), _) => model.get().sample(piece, sampler, scratch, tokens)?,
            (AnyModel::Unigram(unigram), _, Some(sum)) => {
                self.uncacheable += usize::from(!unigram.tokenize_after(piece, sum, scratch, tokens)?);
            }
            _ if self.engine.mode == Mode::Reference => model.get().tokenize_plain(piece, scratch, tokens)?,
            _ => model.get().tokenize(piece, scratch, tokens)?,
        }
        self.emit(piece);
        Ok(())
    }

    /// Appends the scratch's tokens. Special ones stay out of the cache, where untrusted text would find them.
    #[inline]
    pub(super) fn emit(&mut self, piece: &str) {
        self.out.emit::<SPANS>(self.engine, piece, &self.scratch.tokens, &mut self.uncacheable);
    }
}
