//! A text's walk through the stages. Each stage hands its pieces to the next, and the last hands them to a [`Sink`].
//!
//! The sink appends tokens whose spans count from the start of its piece. On the way back every stage moves the new
//! spans into its own input's terms. With `SPANS` off all of that is compiled out.
//!
//! Metaspace may put its marker only before the piece that starts the caller's text. So each text comes with its `lead`:
//! how many of its first bytes stem from the caller's first character. It is 0 for every later piece.

use std::ops::Range;

use tok_normalize::{Normalizer, SourceMap};

use super::added::{self, Added, Matcher, Trust};
use super::stage::{Prefix, Stage};
use crate::Error;
use crate::output::Output;

/// What a caller asks for.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) text: &'a str,
    pub(crate) trust: Trust<'a>,
    /// Added tokens that aren't special, and still must not match in untrusted text.
    pub(crate) markers: &'a [u32],
}

/// Where in a call the walk is.
pub(super) struct Place<'a> {
    pub(super) call: Call<'a>,
    pub(super) added: &'a Added,
    /// The stretch of the call's text, between raw added tokens, that is under way.
    pub(super) gap: Range<usize>,
}

impl Place<'_> {
    /// Whether any of the gap is untrusted.
    pub(super) fn is_untrusted(&self) -> bool {
        self.call.trust.overlap(&self.gap).is_some()
    }

    /// Whether a range of the normalized gap stems from untrusted text. `map` keeps the way back.
    #[cold]
    fn is_untrusted_in_source(&self, range: &Range<usize>, map: &mut Option<Option<SourceMap>>) -> bool {
        let mapped = || {
            self.added.normalizer.normalize_mapped(&self.call.text[self.gap.clone()]).ok().map(|(_, map)| map)
        };
        map.get_or_insert_with(mapped).as_ref().is_none_or(|map| {
            let source = map.to_source(range.clone());
            self.call.trust.overlap(&(self.gap.start + source.start..self.gap.start + source.end)).is_some()
        })
    }
}

/// Takes the pieces that come out of the last stage.
pub(super) trait Sink<const SPANS: bool> {
    /// `piece` is not empty.
    fn take(&mut self, piece: &str, place: &mut Place<'_>, out: &mut Output) -> Result<(), Error>;
}

/// Working memory for one stage.
#[derive(Default)]
pub(super) struct Frame {
    text: String,
    map: SourceMap,
    pieces: Vec<Range<usize>>,
}

/// `frames`, grown to one for each of `stages`.
#[inline]
pub(super) fn frames_for<'a>(stages: &[Stage], frames: &'a mut Vec<Frame>) -> &'a mut [Frame] {
    if frames.len() < stages.len() {
        frames.resize_with(stages.len(), Frame::default);
    }
    frames
}

pub(super) struct Walk<'a, 'p, K, const SPANS: bool> {
    pub(super) place: &'a mut Place<'p>,
    pub(super) sink: &'a mut K,
    pub(super) out: &'a mut Output,
}

impl<K: Sink<SPANS>, const SPANS: bool> Walk<'_, '_, K, SPANS> {
    /// Runs the call's whole text: the added tokens that `raw` finds, and `stages` on what lies between them.
    #[inline]
    pub(super) fn all(&mut self, raw: &Matcher, stages: &[Stage], frames: &mut [Frame]) -> Result<(), Error> {
        self.added(raw, stages, frames, self.place.call.text, 1)
    }

    /// Runs a range of `text` through `stages`.
    #[inline]
    pub(super) fn range(
        &mut self,
        stages: &[Stage],
        frames: &mut [Frame],
        text: &str,
        range: Range<usize>,
        lead: usize,
    ) -> Result<(), Error> {
        let first = self.out.ids.len();
        self.stages(stages, frames, &text[range.clone()], lead.saturating_sub(range.start))?;
        self.out.shift::<SPANS>(first, range.start);
        Ok(())
    }

    #[inline]
    fn stages(
        &mut self,
        stages: &[Stage],
        frames: &mut [Frame],
        text: &str,
        lead: usize,
    ) -> Result<(), Error> {
        match stages {
            _ if text.is_empty() => Ok(()),
            [] => self.sink.take(text, self.place, self.out),
            [stage, rest @ ..] => self.stage(stage, rest, frames, text, lead),
        }
    }

    fn stage(
        &mut self,
        stage: &Stage,
        rest: &[Stage],
        frames: &mut [Frame],
        text: &str,
        lead: usize,
    ) -> Result<(), Error> {
        let [frame, deeper @ ..] = frames else { unreachable!("there is a frame for each stage") };
        let is_lead_needed =
            lead > 0 && (stage.depends_on_place() || rest.iter().any(Stage::depends_on_place));
        let lead = if is_lead_needed { lead } else { 0 };
        match stage {
            Stage::Rewrite(normalizer) => self.rewrite(normalizer, rest, frame, deeper, text, lead),
            Stage::Charsmap(charsmap) => {
                let deletes = |c: char| {
                    charsmap.normalize(c.encode_utf8(&mut [0; 4])).is_ok_and(|text| text.is_empty())
                };
                let deleted = if lead > 0 { text.len() - text.trim_start_matches(deletes).len() } else { 0 };
                self.rewrite(charsmap, rest, frame, deeper, text, lead + deleted)
            }
            Stage::Prefix(Prefix { prepend, unless, only_first, .. }) => {
                if text.starts_with(&unless[..]) || *only_first && lead == 0 {
                    return self.stages(rest, deeper, text, lead);
                }
                self.rewrite(prepend, rest, frame, deeper, text, lead)
            }
            Stage::Added => self.added(&self.place.added.normalized, rest, deeper, text, lead),
            Stage::Split(splitter) => {
                frame.pieces.clear();
                splitter.split_into(text, &mut frame.pieces)?;
                frame.pieces.iter().try_for_each(|piece| self.range(rest, deeper, text, piece.clone(), lead))
            }
        }
    }

    fn rewrite(
        &mut self,
        normalizer: &Normalizer,
        rest: &[Stage],
        frame: &mut Frame,
        deeper: &mut [Frame],
        text: &str,
        lead: usize,
    ) -> Result<(), Error> {
        let Frame { text: rewritten, map, .. } = frame;
        let follows_lead = lead > 0 && rest.iter().any(Stage::depends_on_place);
        rewritten.clear();
        let changed = if SPANS || follows_lead {
            normalizer.normalize_mapped_into(text, rewritten, map)?
        } else {
            normalizer.normalize_into(text, rewritten)?
        };
        if !changed {
            return self.stages(rest, deeper, text, lead);
        }
        let is_later = |&(at, c): &(usize, char)| map.to_source(at..at + c.len_utf8()).start >= lead;
        let lead = if follows_lead {
            rewritten.char_indices().find(is_later).map_or(rewritten.len(), |(at, _)| at)
        } else {
            0
        };
        let first = self.out.ids.len();
        self.stages(rest, deeper, rewritten, lead)?;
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
        lead: usize,
    ) -> Result<(), Error> {
        match matcher.is_absent(text) {
            true => self.stages(stages, frames, text, lead),
            false => self.around_matches(matcher, stages, frames, text, lead),
        }
    }

    fn around_matches(
        &mut self,
        matcher: &Matcher,
        stages: &[Stage],
        frames: &mut [Frame],
        text: &str,
        lead: usize,
    ) -> Result<(), Error> {
        let is_raw = !std::ptr::eq(matcher, &self.place.added.normalized);
        // Where the search goes on, and where the last token ended with the whitespace that it took.
        let mut from = 0;
        let mut done = 0;
        let mut last_match_end = None;
        let mut map = None;
        loop {
            let found = matcher.next(text, &mut from, |token, range| match self.place.call.trust {
                _ if !token.special && !self.place.call.markers.contains(&token.id) => None,
                Trust::Except(_) if !is_raw => {
                    self.place.is_untrusted_in_source(range, &mut map).then(|| range.clone())
                }
                trust => trust.overlap(range),
            });
            if let Some((_, range)) = &found {
                // An empty match doesn't count straight after another.
                if last_match_end == Some(range.end) {
                    continue;
                }
                last_match_end = Some(range.end);
            }
            let found = found.map(|(token, range)| (token.id, added::widen(token, text, range, done)));
            let gap = done..found.as_ref().map_or(text.len(), |(_, range)| range.start);
            if !gap.is_empty() {
                if is_raw {
                    self.place.gap = gap.clone();
                }
                self.range(stages, frames, text, gap, lead)?;
            }
            let Some((id, range)) = found else { return Ok(()) };
            done = range.end;
            // A token whose text the one before has taken only ends the gap.
            if range.is_empty() {
                continue;
            }
            self.out.ids.push(id);
            if SPANS {
                self.out.spans.push(range);
                self.out.starts_piece.push(1);
            }
        }
    }
}

/// Takes the pieces in place of the model, each with the number of tokens before it.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(&str, usize) -> Result<(), Error>;

impl Sink<false> for Visitor<'_> {
    fn take(&mut self, piece: &str, _: &mut Place<'_>, out: &mut Output) -> Result<(), Error> {
        self(piece, out.ids.len())
    }
}
