//! From ids to a text in which only a tag's own token can match as that tag.
//!
//! Where ordinary tokens spell out a tag, a [`MARK`] goes after its first character, so that no pattern matches it.
//! [`unmarked`] takes the marks out of whatever becomes a part of the message.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use tok_pipeline::{DecodeOptions, DecodeStream, Tokenizer};

use crate::markup::Markup;

/// A noncharacter. One that a reply really has is doubled.
const MARK: char = '\u{FDD2}';

pub fn unmarked(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(MARK) {
        return text.into();
    }
    let pieces = text.split("\u{FDD2}\u{FDD2}").map(|piece| piece.replace(MARK, ""));
    Vec::from_iter(pieces).join("\u{FDD2}").into()
}

/// The tags that have tokens.
pub struct Vocabulary {
    by_id: Vec<(u32, String)>,
    /// In order, and without any that starts with another.
    shortest: Vec<String>,
    first_bytes: [bool; 256],
}

impl Vocabulary {
    pub fn new(markup: &Markup) -> Self {
        let mut by_id = Vec::from_iter(markup.tags.iter().map(|tag| (tag.id, tag.text.clone())));
        by_id.sort_unstable();
        // A mark can't go inside a single character.
        let mut shortest =
            Vec::from_iter(by_id.iter().map(|(_, text)| text.clone()).filter(|it| it.chars().count() > 1));
        shortest.sort_unstable();
        shortest.dedup_by(|later, earlier| later.starts_with(&**earlier));
        let mut first_bytes = [false; 256];
        first_bytes[0xEF] = true;
        shortest.iter().for_each(|text| first_bytes[usize::from(text.as_bytes()[0])] = true);
        Self { by_id, shortest, first_bytes }
    }

    fn tag(&self, id: u32) -> Option<&str> {
        let at = self.by_id.binary_search_by_key(&id, |(id, _)| *id).ok()?;
        Some(&self.by_id[at].1)
    }

    fn starts_with_tag(&self, text: &str) -> bool {
        let before = &self.shortest[..self.shortest.partition_point(|tag| **tag <= *text)];
        before.last().is_some_and(|tag| text.starts_with(tag))
    }

    fn may_become_tag(&self, text: &str) -> bool {
        let next = self.shortest.get(self.shortest.partition_point(|tag| **tag <= *text));
        next.is_some_and(|tag| tag.starts_with(text))
    }

    /// Whether a marked text has one of the tokens.
    pub fn is_in(&self, text: &str) -> bool {
        text.char_indices().any(|(at, _)| self.starts_with_tag(&text[at..]))
    }
}

pub struct Decoder {
    stream: DecodeStream,
    marker: Marker,
    stops: Option<Stops>,
}

/// A second stream, which tells how much of the first one's text comes before any stop string.
struct Stops {
    stream: DecodeStream,
    /// Each token that isn't known to come before one, with its text.
    waiting: VecDeque<(Option<u32>, String)>,
    /// How many bytes of those are.
    certain: usize,
}

struct Marker {
    vocabulary: Arc<Vocabulary>,
    /// The end of the text so far, if it may yet spell a tag.
    held: String,
}

impl Decoder {
    pub fn new(tokenizer: &Tokenizer, vocabulary: Arc<Vocabulary>, prompt: &[u32]) -> Self {
        // After a tag the reply is a text of its own, from whose start a decoder may strip a space.
        let context =
            if prompt.last().is_some_and(|&id| vocabulary.tag(id).is_some()) { &[] } else { prompt };
        let stream = tokenizer.decode_stream(context, &DecodeOptions::new().skip_unknown_ids(true));
        Self { stream, marker: Marker { vocabulary, held: String::new() }, stops: None }
    }

    pub fn stop_at(self, strings: Vec<String>) -> Result<Self, tok_pipeline::Error> {
        if strings.is_empty() {
            return Ok(self);
        }
        let stream = self.stream.clone().stop_at(strings)?;
        Ok(Self { stops: Some(Stops { stream, waiting: VecDeque::new(), certain: 0 }), ..self })
    }

    pub fn stopped_by(&self) -> Option<&str> {
        self.stops.as_ref()?.stream.stopped_by()
    }

    pub fn push(&mut self, id: u32, out: &mut String) {
        match &mut self.stops {
            None => self.marker.push(Some(id), self.stream.push(id), out),
            Some(stops) if stops.stream.stopped_by().is_some() => {}
            Some(stops) => {
                stops.waiting.push_back((Some(id), self.stream.push(id).to_owned()));
                stops.certain += stops.stream.push(id).len();
                stops.release(&mut self.marker, out);
            }
        }
    }

    pub fn finish(&mut self, out: &mut String) {
        match &mut self.stops {
            None => self.marker.push(None, self.stream.flush(), out),
            Some(stops) => {
                stops.waiting.push_back((None, self.stream.flush().to_owned()));
                stops.certain += stops.stream.flush().len();
                stops.release(&mut self.marker, out);
            }
        }
        self.marker.release(true, out);
    }
}

impl Stops {
    fn release(&mut self, marker: &mut Marker, out: &mut String) {
        while let Some((id, text)) = self.waiting.pop_front() {
            if text.len() <= self.certain {
                self.certain -= text.len();
                marker.push(id, &text, out);
            } else if self.stream.stopped_by().is_some() {
                marker.push(None, &text[..std::mem::take(&mut self.certain)], out);
                self.waiting.clear();
            } else {
                return self.waiting.push_front((id, text));
            }
        }
    }
}

impl Marker {
    /// `text` is what the stream gave for the token.
    #[inline]
    fn push(&mut self, id: Option<u32>, text: &str, out: &mut String) {
        if let Some(id) = id.filter(|&id| self.vocabulary.tag(id).is_some()) {
            return self.push_tag(id, text, out);
        }
        if self.held.is_empty() && !text.bytes().any(|byte| self.vocabulary.first_bytes[usize::from(byte)]) {
            return out.push_str(text);
        }
        self.held.push_str(text);
        self.release(false, out);
    }

    fn push_tag(&mut self, id: u32, text: &str, out: &mut String) {
        let vocabulary = self.vocabulary.clone();
        let tag = vocabulary.tag(id).unwrap_or_default();
        // Some decoders write nothing for a control token, and some rewrite it.
        let before = text.strip_suffix(tag).or(text.is_empty().then_some(""));
        self.held.push_str(before.unwrap_or(text));
        self.release(true, out);
        out.extend(before.map(|_| tag));
    }

    fn release(&mut self, is_last: bool, out: &mut String) {
        let mut done = self.held.len();
        for (at, c) in self.held.char_indices() {
            let rest = &self.held[at..];
            let may_start = self.vocabulary.first_bytes[usize::from(rest.as_bytes()[0])];
            if may_start && !is_last && self.vocabulary.may_become_tag(rest) {
                done = at;
                break;
            }
            out.push(c);
            if c == MARK || may_start && self.vocabulary.starts_with_tag(rest) {
                out.push(MARK);
            }
        }
        self.held.drain(..done);
    }
}
