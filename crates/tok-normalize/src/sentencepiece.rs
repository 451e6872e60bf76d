//! SentencePiece's own normalizer: longest-match replacement and its treatment of spaces, in one pass.

use std::ops::Range;
use std::sync::Arc;

use crate::charsmap::{Charsmap, REPLACED, STARTS_KEY};
use crate::memo::char_at;
use crate::source_map::Recorder;
use crate::writer::Writer;
use crate::{Edits, Error, Normalize, Scope};

/// The settings of [`Normalizer::sentencepiece`](crate::Normalizer::sentencepiece), with SentencePiece's
/// defaults.
#[derive(Clone, Debug)]
pub struct SentencePieceOptions {
    /// The replacement rules. The longest key wins.
    pub charsmap: Option<Charsmap>,
    /// Adds a space before the text, so that its first word looks like the others. On by default.
    pub add_dummy_prefix: bool,
    /// Drops spaces at both ends, and all but the first of a run. On by default.
    pub remove_extra_whitespaces: bool,
    /// Writes a space as `▁`. On by default.
    pub escape_whitespaces: bool,
    /// Puts the added space after the text instead.
    pub whitespace_as_suffix: bool,
    /// Strings that the charsmap must leave alone.
    pub user_defined: Vec<String>,
}

impl Default for SentencePieceOptions {
    fn default() -> Self {
        Self {
            charsmap: None,
            add_dummy_prefix: true,
            remove_extra_whitespaces: true,
            escape_whitespaces: true,
            whitespace_as_suffix: false,
            user_defined: Vec::new(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct SentencePiece {
    /// With `user_defined` sorted.
    options: SentencePieceOptions,
    /// The bytes that start a space or a user-defined string.
    stops: [bool; 256],
    /// The bytes that can be copied without a look at the charsmap, if the next is ASCII.
    inert: [bool; 256],
    /// Whether a space is always a unit by itself, and stays a space.
    lone_spaces: bool,
}

impl SentencePiece {
    pub(crate) fn new(mut options: SentencePieceOptions) -> Self {
        options.user_defined.sort_unstable();
        options.user_defined.dedup();
        let mut stops = [false; 256];
        for byte in options.user_defined.iter().filter_map(|symbol| symbol.bytes().next()).chain([b' ']) {
            stops[usize::from(byte)] = true;
        }
        let mut inert = stops.map(|stop| !stop);
        if let Some(map) = &options.charsmap {
            let ascii_follows = (0..128).any(|byte| map.follows(byte));
            let active = if ascii_follows { REPLACED | STARTS_KEY } else { REPLACED };
            for byte in 0..=255 {
                inert[usize::from(byte)] &= map.byte_traits(byte) & active == 0;
            }
        }
        let lone_spaces = !options.user_defined.iter().any(|symbol| symbol.starts_with(' '))
            && options.charsmap.as_ref().is_none_or(|map| map.byte_traits(b' ') & STARTS_KEY == 0);
        Self { options, stops, inert, lone_spaces }
    }

    pub(crate) fn scope(&self) -> Scope {
        let SentencePieceOptions { charsmap, user_defined, .. } = &self.options;
        match charsmap {
            _ if user_defined.iter().any(|symbol| symbol.contains(' ')) => Scope::Text,
            Some(map) if map.joins(b' ') => Scope::Text,
            Some(_) => Scope::Word,
            None => Scope::Spacing,
        }
    }

    /// All that it does before it writes spaces as `▁`: a run with other options, and then an edit of the text's ends.
    pub(crate) fn before_escaping(&self) -> Option<(Option<SentencePieceOptions>, Option<Edit>)> {
        let options = &self.options;
        if !options.escape_whitespaces || options.whitespace_as_suffix {
            return None;
        }
        Some(if options.charsmap.is_none() && !options.remove_extra_whitespaces {
            (None, options.add_dummy_prefix.then(|| Arc::new(DummyPrefix) as _))
        } else {
            let unescaped = SentencePieceOptions { escape_whitespaces: false, ..options.clone() };
            (Some(unescaped), options.remove_extra_whitespaces.then(|| Arc::new(TrimMarkers) as _))
        })
    }

    /// With `skip` off this is the plain twin, which looks up every position.
    pub(crate) fn apply(&self, skip: bool, writer: &mut Writer<'_, impl Recorder>) {
        let text = writer.source();
        let squeeze = self.options.remove_extra_whitespaces;
        let space = if self.options.escape_whitespaces { '▁' } else { ' ' };
        let dummy = self.options.add_dummy_prefix.then_some(space);
        let (prefix, suffix) = if self.options.whitespace_as_suffix { (None, dummy) } else { (dummy, None) };

        let mut position = 0;
        let mut skipped = if skip { self.skip_inert(text) } else { 0 };
        while squeeze
            && skipped == 0
            && let Some((len, " ")) = self.next_unit(&text[position..])
        {
            writer.replace_with(position..position + len, |_| {});
            position += len;
        }
        if position == text.len() {
            return;
        }
        if let Some(prefix) = prefix {
            writer.replace_with(position..position, |out| out.push(prefix));
        }

        let mut after_space = squeeze;
        loop {
            position += skipped;
            after_space &= skipped == 0;
            if skip && self.lone_spaces && text.as_bytes().get(position) == Some(&b' ') {
                if after_space {
                    writer.replace_with(position..position + 1, |_| {});
                } else if self.options.escape_whitespaces {
                    writer.replace_with(position..position + 1, |out| out.push('▁'));
                }
                after_space = squeeze;
                position += 1;
            } else if let Some((len, unit)) = self.next_unit(&text[position..]) {
                let unit = if after_space { unit.trim_start_matches(' ') } else { unit };
                if !unit.is_empty() {
                    after_space = squeeze && unit.ends_with(' ');
                }
                self.write_unit(position..position + len, unit, writer);
                position += len;
            } else {
                break;
            }
            skipped = if skip { self.skip_inert(&text[position..]) } else { 0 };
        }
        writer.replace_tail(squeeze.then_some(space), suffix);
    }

    fn write_unit(&self, range: Range<usize>, unit: &str, writer: &mut Writer<'_, impl Recorder>) {
        if self.options.escape_whitespaces && unit.bytes().any(|byte| byte == b' ') {
            writer
                .replace_with(range, |out| out.extend(unit.chars().map(|c| if c == ' ' { '▁' } else { c })));
        } else {
            writer.replace(range, unit);
        }
    }

    /// How much of `text` goes together, and what it becomes.
    #[inline]
    fn next_unit<'a>(&'a self, text: &'a str) -> Option<(usize, &'a str)> {
        let first = text.chars().next()?.len_utf8();
        Some(match self.user_defined_prefix(text) {
            Some(len) => (len, &text[..len]),
            None => {
                let replaced = self.options.charsmap.as_ref().and_then(|map| map.longest(text));
                replaced.unwrap_or((first, &text[..first]))
            }
        })
    }

    /// The length of the longest user-defined string that starts `text`, by narrowing the sorted list.
    #[inline]
    fn user_defined_prefix(&self, text: &str) -> Option<usize> {
        let mut candidates = &self.options.user_defined[..];
        let mut longest = None;
        for (i, byte) in text.as_bytes().iter().enumerate() {
            candidates = &candidates[candidates.partition_point(|s| s.as_bytes().get(i) < Some(byte))..];
            candidates = &candidates[..candidates.partition_point(|s| s.as_bytes().get(i) == Some(byte))];
            match candidates.first() {
                Some(shortest) if shortest.len() == i + 1 => longest = Some(i + 1),
                Some(_) => {}
                None => break,
            }
        }
        longest
    }

    /// How many bytes at the start of `text` certainly stay as they are, with no space among them.
    #[inline]
    fn skip_inert(&self, text: &str) -> usize {
        let bytes = text.as_bytes();
        let Some(map) = &self.options.charsmap else {
            return bytes.iter().position(|&byte| self.stops[usize::from(byte)]).unwrap_or(bytes.len());
        };
        let mut position = 0;
        while let Some(&byte) = bytes.get(position) {
            if self.inert[usize::from(byte)] && bytes.get(position + 1).is_none_or(u8::is_ascii) {
                position += 1;
                continue;
            }
            let Some(c) = char_at(text, position).filter(|_| !self.stops[usize::from(byte)]) else { break };
            let traits = map.traits(c);
            let end = position + c.len_utf8();
            let may_go_on = || bytes.get(end).is_some_and(|&next| map.follows(next));
            if traits & REPLACED != 0
                || (traits & STARTS_KEY != 0 && may_go_on() && map.longest(&text[position..]).is_some())
            {
                break;
            }
            position = end;
        }
        position
    }
}

type Edit = Arc<dyn Normalize>;

/// All that SentencePiece's normalizer does, escaping aside, when it has no rules and keeps extra spaces.
struct DummyPrefix;

impl Normalize for DummyPrefix {
    fn normalize(&self, text: &str, edits: &mut Edits<'_>) -> Result<(), Error> {
        if text.is_empty() { Ok(()) } else { edits.replace(0..0, " ") }
    }
}

/// SentencePiece trims the text's end after escaping, and so also takes a `▁` that the text had to begin with.
struct TrimMarkers;

impl Normalize for TrimMarkers {
    fn normalize(&self, text: &str, edits: &mut Edits<'_>) -> Result<(), Error> {
        edits.replace(text.trim_end_matches([' ', '▁']).len()..text.len(), "")
    }
}
