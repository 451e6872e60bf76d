//! Strings that know the provenance of each byte, however they are cut, joined or rewritten.

use std::ops::{Deref, Range};
use std::rc::Rc;

use crate::budget::{self, ITEM};
use crate::error::{Result, fail};

const MAX_BYTES: usize = 256 << 20;

/// What a string is to the dialogue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// The template's own text, or a variable that the caller gave it.
    #[default]
    Template,
    /// A well-known role or type, out of which templates build tokens, as in `'<|' + role + '|>'`.
    Word,
    /// The tools or the documents.
    Shared,
    /// A field that describes a message, such as the speaker's name.
    Label,
    /// What a message says.
    Content,
    /// The key of a part of a content, which shows only if the template prints the list as it is.
    PartKey,
    /// What the assistant thinks before it answers.
    Reasoning,
    /// A part of a tool call.
    Call,
    /// A tool's result that is stored in the assistant's message, as in Gemma's `tool_responses`.
    Result,
}

/// Where in the dialogue a string is. The default is the template itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Source {
    /// What the string is to the dialogue.
    pub kind: Kind,
    /// The index of the message that holds the string.
    pub message: Option<u32>,
    /// Which of the message's parts or calls holds it, or which of the tools. The caller chooses the numbers.
    pub item: u16,
}

/// Where a byte of the output came from, and what wrote it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Provenance {
    /// The string that it was taken from.
    pub source: Source,
    /// The pass through a loop's body that wrote the byte, or 0. Passes are numbered as they start.
    pub pass: u32,
    /// Whether it was written inside `{% generation %}`.
    pub generated: bool,
}

/// A string that is being built.
#[derive(Clone, Debug, Default)]
pub struct Buffer {
    text: String,
    /// Where each run of bytes with one provenance ends. None is empty.
    runs: Vec<(usize, Provenance)>,
    /// Whether it is Jinja's `Markup`, which escapes what is added to it.
    pub markup: bool,
}

impl Buffer {
    pub fn with_capacity(bytes: usize, runs: usize) -> Self {
        Self {
            text: String::with_capacity(bytes.min(1 << 20)),
            runs: Vec::with_capacity(runs),
            markup: false,
        }
    }

    #[inline]
    pub fn push(&mut self, piece: &str, provenance: Provenance) -> Result<()> {
        if piece.is_empty() {
            return Ok(());
        }
        let open_run = self.runs.last_mut().filter(|(_, last)| *last == provenance);
        budget::spend(piece.len() + if open_run.is_some() { 0 } else { ITEM }, 1)?;
        let length = self.text.len() + piece.len();
        if length > MAX_BYTES {
            return too_long();
        }
        match open_run {
            Some((end, _)) => *end = length,
            None => self.runs.push((length, provenance)),
        }
        self.text.push_str(piece);
        Ok(())
    }

    /// Adds text of the template's own.
    pub fn literal(&mut self, piece: &str) -> Result<()> {
        self.push(piece, Provenance::default())
    }

    pub fn append(&mut self, text: &Text<'_>) -> Result<()> {
        self.append_part(text, 0..text.len())
    }

    pub fn append_part(&mut self, text: &Text<'_>, range: Range<usize>) -> Result<()> {
        text.each_run(range, |piece, provenance| self.push(piece, provenance))
    }

    /// Adds a text, with the pass that `stamp` chooses for each of its runs.
    pub fn append_in(&mut self, text: &Text<'_>, stamp: impl Fn(u32) -> u32) -> Result<()> {
        text.each_run(0..text.len(), |piece, provenance| {
            self.push(piece, Provenance { pass: stamp(provenance.pass), ..provenance })
        })
    }

    pub fn repeat(&mut self, text: &Text<'_>, count: usize) -> Result<()> {
        budget::afford(count, text.len())?;
        (0..if text.is_empty() { 0 } else { count }).try_for_each(|_| self.append(text))
    }

    pub fn mark_generated(&mut self) {
        self.runs.iter_mut().for_each(|(_, provenance)| provenance.generated = true);
    }

    /// Takes the bytes from `start` on.
    pub fn split_off(&mut self, start: usize) -> Result<Self> {
        let mut tail = Self::default();
        self.each_run(start..self.len(), |piece, provenance| tail.push(piece, provenance))?;
        self.truncate(start);
        Ok(tail)
    }

    pub fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        self.runs.truncate(if length == 0 { 0 } else { self.runs.partition_point(|run| run.0 < length) + 1 });
        self.runs.last_mut().into_iter().for_each(|(end, _)| *end = length);
    }

    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, Provenance)> {
        self.runs
            .iter()
            .scan(0, |start, &(end, provenance)| Some((std::mem::replace(start, end)..end, provenance)))
    }

    #[inline]
    fn each_run(
        &self,
        range: Range<usize>,
        mut visit: impl FnMut(&str, Provenance) -> Result<()>,
    ) -> Result<()> {
        let mut start = range.start;
        for &(end, provenance) in &self.runs[self.runs.partition_point(|run| run.0 <= range.start)..] {
            visit(&self[start..end.min(range.end)], provenance)?;
            if end >= range.end {
                break;
            }
            start = end;
        }
        Ok(())
    }

    pub fn into_string(self) -> String {
        self.text
    }
}

#[cold]
fn too_long() -> Result<()> {
    fail(format!("the text is over {} MiB", MAX_BYTES >> 20))
}

impl Deref for Buffer {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.text
    }
}

#[derive(Clone, Debug)]
pub enum Text<'a> {
    /// A stretch of the template or of the dialogue. Cutting it copies nothing.
    Borrowed(&'a str, Source),
    Built(Rc<Buffer>),
}

impl<'a> Text<'a> {
    pub fn build(fill: impl FnOnce(&mut Buffer) -> Result<()>) -> Result<Self> {
        let mut buffer = Buffer::default();
        fill(&mut buffer).and_then(|()| buffer.finish())
    }

    /// New text of the template's own, such as a number.
    pub fn owned(text: &str) -> Result<Self> {
        Self::build(|out| out.literal(text))
    }

    #[inline]
    pub fn is_markup(&self) -> bool {
        matches!(self, Self::Built(buffer) if buffer.markup)
    }

    /// The source of the first byte.
    pub fn source(&self) -> Source {
        match self {
            Self::Borrowed(_, source) => *source,
            Self::Built(buffer) => buffer.runs.first().map(|run| run.1.source).unwrap_or_default(),
        }
    }

    #[inline]
    pub fn each_run(
        &self,
        range: Range<usize>,
        mut visit: impl FnMut(&str, Provenance) -> Result<()>,
    ) -> Result<()> {
        match self {
            &Self::Borrowed(text, source) => {
                visit(&text[range], Provenance { source, ..Provenance::default() })
            }
            Self::Built(buffer) => buffer.each_run(range, visit),
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Result<Self> {
        match self {
            &Self::Borrowed(text, source) => Ok(Self::Borrowed(&text[range], source)),
            Self::Built(_) if range.len() == self.len() => Ok(self.clone()),
            Self::Built(whole) => Self::build(|out| {
                out.markup = whole.markup;
                out.append_part(self, range)
            }),
        }
    }

    /// The same as `part`, which must be a slice of this text, with its provenance.
    pub fn part(&self, part: &str) -> Result<Self> {
        let start = part.as_ptr().addr() - self.as_ptr().addr();
        self.slice(start..start + part.len())
    }

    /// Each character as `write` spells it, with that character's provenance. It is also told the character's place.
    pub fn rewrite(&self, mut write: impl FnMut(usize, char, &mut String)) -> Result<Self> {
        let (mut start, mut spelled) = (0, String::new());
        Self::build(|out| {
            self.each_run(0..self.len(), |piece, provenance| {
                for (at, c) in piece.char_indices() {
                    spelled.clear();
                    write(start + at, c, &mut spelled);
                    out.push(&spelled, provenance)?;
                }
                start += piece.len();
                Ok(())
            })
        })
    }

    /// The buffer to add to, which is this text's own if nothing else holds it.
    pub fn into_buffer(self) -> Result<Buffer> {
        let shared = match self {
            Self::Built(buffer) => match Rc::try_unwrap(buffer) {
                Ok(own) => return Ok(own),
                Err(shared) => Self::Built(shared),
            },
            borrowed => borrowed,
        };
        let mut copy = Buffer { markup: shared.is_markup(), ..Buffer::with_capacity(shared.len() + 64, 4) };
        copy.append(&shared).map(|()| copy)
    }
}

impl Buffer {
    pub fn finish<'a>(self) -> Result<Text<'a>> {
        budget::spend(2, ITEM).map(|()| Text::Built(Rc::new(self)))
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self::Borrowed(text, Source::default())
    }
}

impl Deref for Text<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text, _) => text,
            Self::Built(buffer) => buffer,
        }
    }
}

/// Where the character with this index starts, or else the end.
pub fn byte_of(text: &str, index: usize) -> Result<usize> {
    let at = text.char_indices().nth(index).map_or(text.len(), |(at, _)| at);
    budget::read(at).map(|()| at)
}
