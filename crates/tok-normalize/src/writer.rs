//! Turns a stage's edits into its output. Nothing is copied until the first edit.

use std::ops::Range;

use crate::source_map::Recorder;

pub(crate) struct Writer<'a, R> {
    source: &'a str,
    out: &'a mut String,
    recorder: &'a mut R,
    /// The length of `out` before this stage.
    base: usize,
    /// The source up to here is accounted for.
    done: usize,
    changed: bool,
}

impl<'a, R: Recorder> Writer<'a, R> {
    #[inline]
    pub(crate) fn new(source: &'a str, out: &'a mut String, recorder: &'a mut R) -> Self {
        Self { source, base: out.len(), out, recorder, done: 0, changed: false }
    }

    #[inline]
    pub(crate) fn source(&self) -> &'a str {
        self.source
    }

    /// Replaces `range` by what `write` appends. Ranges may overlap, but neither bound may decrease.
    #[inline(always)]
    pub(crate) fn replace_with(&mut self, range: Range<usize>, write: impl FnOnce(&mut String)) {
        self.copy_up_to(range.start);
        let start = self.out.len() - self.base;
        write(self.out);
        self.done = range.end;
        self.recorder.edit(range, start..self.out.len() - self.base);
    }

    /// Replaces `range` by `text`, unless that changes nothing.
    #[inline]
    pub(crate) fn replace(&mut self, range: Range<usize>, text: &str) {
        if range.start < self.done || self.source[range.clone()] != *text {
            self.replace_with(range, |out| out.push_str(text));
        }
    }

    /// Replaces one ASCII character by another, which moves nothing and so needs no record.
    #[inline(always)]
    pub(crate) fn replace_ascii(&mut self, position: usize, byte: u8) {
        self.copy_up_to(position);
        self.out.push(char::from(byte & 0x7F));
        self.done = position + 1;
    }

    /// As a last edit, takes every `trim` off the end of the output and then appends `suffix`.
    #[inline]
    pub(crate) fn replace_tail(&mut self, trim: Option<char>, suffix: Option<char>) {
        let is_trimmed = |c| Some(c) == trim;
        if !self.changed && suffix.is_none() && !self.source.ends_with(is_trimmed) {
            return;
        }
        self.copy_up_to(self.source.len());
        let len = self.out[self.base..].trim_end_matches(is_trimmed).len();
        self.out.truncate(self.base + len);
        self.out.extend(suffix);
        self.recorder.replace_tail(len, suffix.map_or(0, char::len_utf8));
    }

    /// Completes the output, and tells whether there is any.
    #[inline]
    pub(crate) fn finish(mut self) -> bool {
        if self.changed {
            self.copy_up_to(self.source.len());
            self.recorder.finish_stage();
        }
        self.changed
    }

    /// Takes back every edit.
    pub(crate) fn discard(self) {
        self.out.truncate(self.base);
        self.recorder.discard_stage();
    }

    #[inline(always)]
    fn copy_up_to(&mut self, position: usize) {
        if self.done < position {
            self.out.push_str(&self.source[self.done..position]);
            self.done = position;
        }
        self.changed = true;
    }
}
