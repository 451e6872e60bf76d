//! Finds how much text fits, and moves the cut back from there to a good place.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::options::{Chunk, ChunkOptions, joined};
use super::outline::Outline;
use super::places::{best_end, floor, starts_grapheme};
use crate::{Encoding, Error, Tokenizer};

pub(super) struct Cutter<'a> {
    tokenizer: &'a Tokenizer,
    text: &'a str,
    options: &'a ChunkOptions,
    /// It is empty if there is no structure to follow.
    outline: Outline,
    /// Whether each block fits, once that has been asked.
    fits: Vec<Option<bool>>,
    /// The most tokens of its own that a chunk's text may have.
    room: usize,
    /// A guess at how many bytes are a little more than fits, kept from chunk to chunk.
    window: usize,
    /// Of the range that was last encoded.
    encoding: Encoding,
    /// Where the next chunk starts, and where its new text does.
    start: usize,
    covered: usize,
    /// What goes before the next chunk.
    header: Range<usize>,
    /// The start of a grapheme, not after `start`.
    known: usize,
}

impl<'a> Cutter<'a> {
    pub fn new(tokenizer: &'a Tokenizer, text: &'a str, options: &'a ChunkOptions, room: usize) -> Self {
        let outline = options.structure.map(|it| it.outline(text)).unwrap_or_default();
        let (fits, window, encoding) =
            (vec![None; outline.blocks.len()], room.saturating_mul(5), Encoding::default());
        Self {
            tokenizer,
            text,
            options,
            outline,
            fits,
            room,
            window,
            encoding,
            start: 0,
            covered: 0,
            header: 0..0,
            known: 0,
        }
    }

    pub fn chunks(mut self) -> Result<Vec<Chunk>, Error> {
        let mut chunks = Vec::new();
        while self.covered < self.text.len() {
            let Some(end) = self.end()? else {
                // The overlap, or else the header, takes the room of something that would fit. This chunk goes without.
                let had_overlap = std::mem::replace(&mut self.start, self.covered) < self.covered;
                self.header = if had_overlap { self.table_header()? } else { 0..0 };
                continue;
            };
            let first_word = end - self.text[self.covered..end].trim_start().len();
            let headings = self.outline.headings(first_word.min(end - 1));
            let header = self.header.clone();
            chunks.push(Chunk { range: self.start..end, count: self.encoding.len(), headings, header });
            (self.start, self.covered) = (self.overlap_start(end), end);
            self.header = self.table_header()?;
            if self.starts_grapheme(self.start) {
                self.known = self.start;
            }
        }
        Ok(chunks)
    }

    /// The header for the next chunk. One that would take over half of each chunk is not repeated.
    fn table_header(&self) -> Result<Range<usize>, Error> {
        let header = self.outline.table_header(self.start).filter(|_| self.options.table_headers);
        let Some(header) = header else { return Ok(0..0) };
        let most = self.options.max_tokens - self.room / 2;
        let first =
            self.tokenizer.encode_first(&self.text[header.clone()], most + 1, &self.options.encode)?;
        Ok(if first.len() <= most { header } else { 0..0 })
    }

    /// Whether the next chunk starts with text that an earlier one has.
    fn repeats(&self) -> bool {
        self.start < self.covered || !self.header.is_empty()
    }

    fn starts_grapheme(&self, at: usize) -> bool {
        starts_grapheme(self.text, self.known, at)
    }

    /// Encodes the chunk that would end there, and tells whether it fits.
    fn try_end(&mut self, end: usize) -> Result<bool, Error> {
        let text = joined(&self.text[self.header.clone()], &self.text[self.start..end]);
        self.tokenizer.encode_full_into(&text, &self.options.encode, &mut self.encoding)?;
        Ok(self.encoding.len() <= self.options.max_tokens)
    }

    /// The offsets of the text's own tokens in the last encoding, which count from the start of its header.
    fn own_offsets(&self) -> &[Range<usize>] {
        let own = self.encoding.laid().find(|(_, part)| part.text.is_some());
        own.map_or(&[], |(tokens, _)| &self.encoding.offsets()[tokens])
    }

    /// The end of the next chunk, which is then the last that was encoded. `None` asks for one that repeats less.
    fn end(&mut self) -> Result<Option<usize>, Error> {
        let (text, start, covered) = (self.text, self.start, self.covered);
        let (mut limit, seen) = loop {
            let end = floor(text, start.saturating_add(self.window));
            self.try_end(end)?;
            match self.own_offsets().get(self.room) {
                Some(first_too_many) => {
                    break (start + first_too_many.start.saturating_sub(self.header.len()), end);
                }
                None if end == text.len() => return Ok(Some(end)),
                None => self.window = self.window.saturating_add(self.window / 2 + 4),
            }
        };
        self.window = (limit - start) + (limit - start) / 8 + 16;

        // On its own a slice can have other tokens than it had in the window, so each is encoded again.
        let (first_limit, mut step) = (limit, 1);
        while limit > covered {
            let Some(place) = self.place(limit)? else { return Ok(None) };
            let is_whole = |&at: &usize| text.is_char_boundary(at) && self.starts_grapheme(at);
            let Some(end) = (covered + 1..=place).rfind(is_whole) else { break };
            if self.try_end(end)? {
                return Ok(Some(end));
            }
            (limit, step) = (floor(text, end.min(limit).saturating_sub(step)), step * 2);
        }
        if self.repeats() { Ok(None) } else { self.end_in_grapheme(first_limit, seen).map(Some) }
    }

    /// The end of the next grapheme, or else as much of it as fits. It can't fit if it goes on far past `seen`.
    fn end_in_grapheme(&mut self, limit: usize, seen: usize) -> Result<usize, Error> {
        let (text, start) = (self.text, self.start);
        let next = text[start..].chars().next().unwrap_or_default();
        let ahead = &text[start..floor(text, seen + 64)];
        let mut ends = ahead.char_indices().skip(1).map(|(at, _)| start + at);
        let whole = ends.find(|&at| self.starts_grapheme(at)).unwrap_or(start + ahead.len());
        if self.try_end(whole)? {
            return Ok(whole);
        }
        let (shortest, mut end, mut step) = (start + next.len_utf8(), limit.min(whole), 1);
        while !self.try_end(end.max(shortest))? {
            if end <= shortest {
                let (count, max_tokens) = (self.encoding.len(), self.options.max_tokens);
                return Err(Error::Options(format!(
                    "the character {next:?} at byte {start} needs {count} tokens, and a chunk may have {max_tokens}"
                )));
            }
            (end, step) = (floor(text, end.saturating_sub(step)), step * 2);
        }
        Ok(end.max(shortest))
    }

    /// A block's range without its line break, if that fits in a chunk.
    fn fitting(&mut self, index: usize) -> Result<Option<Range<usize>>, Error> {
        let (range, max_tokens) = (self.outline.blocks[index].range.clone(), self.options.max_tokens);
        if self.fits[index] == Some(false) {
            return Ok(None);
        }
        let block = self.text[range.clone()].trim_end();
        if self.fits[index].is_none() {
            let first =
                self.tokenizer.encode_first(block, max_tokens.saturating_add(1), &self.options.encode)?;
            self.fits[index] = Some(first.len() <= max_tokens);
        }
        Ok((self.fits[index] == Some(true)).then_some(range.start..range.start + block.len()))
    }

    /// Where to cut if the text up to `limit` fits. `None` if the overlap or the header is in the way.
    fn place(&mut self, limit: usize) -> Result<Option<usize>, Error> {
        let (start, covered, (divided, edge)) = (self.start, self.covered, self.outline.around(limit));
        for index in divided {
            let Some(block) = self.fitting(index)? else { continue };
            let before = self.outline.untied(block.start);
            if before > covered {
                return Ok(Some(before));
            } else if self.repeats() && block.start >= covered && limit < block.end {
                return Ok(None);
            } else if block.start == start
                || block.start <= covered && limit >= block.end && block.end > covered
            {
                // At most its line break is too much.
                return Ok(Some(block.end));
            } else if block.start > covered && self.outline.blocks[index].is_firm {
                return Ok(Some(if limit >= block.end { block.end } else { block.start }));
            }
        }
        let half = floor(self.text, start + (limit - start) / 2).max(covered);
        let mut end = best_end(self.text, half.max(edge)..limit);
        if self.outline.untied(end) <= covered && self.outline.untied(limit) == limit {
            // That would leave a heading alone, so take the words after it that fit.
            end = best_end(self.text, end..limit);
        }
        Ok(Some(Some(self.outline.untied(end)).filter(|&before| before > covered).unwrap_or(end)))
    }

    /// Where the chunk after the one that was last encoded starts: at a block or a line if there is a structure, and
    /// else at a word, a token or a grapheme.
    fn overlap_start(&self, end: usize) -> usize {
        let (offsets, text) = (self.own_offsets(), &self.text[self.start..end]);
        let (first, skipped) = (offsets.len().saturating_sub(self.options.overlap).max(1), self.header.len());
        // A token that shares a character with the one before cannot be started at.
        let mut starts = (first..offsets.len())
            .filter(|&at| offsets[at].start >= offsets[at - 1].end.max(skipped + 1))
            .map(|at| offsets[at].start - skipped);
        let Some(earliest) = starts.clone().next() else { return end };
        let is_whole = |&at: &usize| self.starts_grapheme(self.start + at);
        let block = self.outline.best_start(self.start + earliest..end).map(|at| at - self.start);
        let line = || {
            let starts = memchr::memchr_iter(b'\n', &text.as_bytes()[earliest - 1..]).map(|at| earliest + at);
            self.options
                .structure
                .and(starts.clone().find(|&at| !text[at..].starts_with(['\n', '\r']) && at < text.len()))
        };
        let at_word = |at: usize| {
            let word = text.len() - text[at..].trim_start().len();
            text[..word].ends_with(char::is_whitespace).then_some(word).filter(is_whole)
        };
        let word = block.filter(is_whole).or_else(line).or_else(|| starts.clone().find_map(at_word));
        let grapheme = || text[earliest..].grapheme_indices(true).map(|(at, _)| earliest + at).find(is_whole);
        self.start + word.or_else(|| starts.find(is_whole)).or_else(grapheme).unwrap_or(text.len())
    }
}
