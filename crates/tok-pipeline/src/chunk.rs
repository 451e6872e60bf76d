//! Cuts a text into slices that each fit a number of tokens.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::{EncodeOptions, Encoding, Error, Tokenizer};

/// How to cut a text into chunks.
#[derive(Clone, Debug)]
pub struct ChunkOptions {
    max_tokens: usize,
    overlap: usize,
    encode: EncodeOptions,
}

impl ChunkOptions {
    /// Chunks that have at most `max_tokens` when encoded on their own, the template included.
    pub fn new(max_tokens: usize) -> Self {
        Self { max_tokens, overlap: 0, encode: EncodeOptions::new() }
    }

    /// Starts each chunk with up to this many tokens from the end of the one before.
    #[must_use]
    pub fn overlap(self, tokens: usize) -> Self {
        Self { overlap: tokens, ..self }
    }

    /// How the chunks will be encoded.
    #[must_use]
    pub fn encode(self, encode: EncodeOptions) -> Self {
        Self { encode, ..self }
    }
}

/// A slice of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chunk {
    /// Its bytes in the text.
    pub range: Range<usize>,
    /// How many ids it has on its own.
    pub count: usize,
}

impl Tokenizer {
    /// Cuts `text` into chunks that fit. With no overlap they join to exactly the text.
    ///
    /// A chunk ends at the last paragraph end in the second half of what would fit. If there is none it ends at a
    /// line, else a sentence, a word, a grapheme or a character. It is an error if one character doesn't fit.
    ///
    /// # Errors
    /// As for [`encode_into`](Self::encode_into), and if the options leave no room for text or one character has more
    /// tokens than fit.
    pub fn chunks(&self, text: &str, options: &ChunkOptions) -> Result<Vec<Chunk>, Error> {
        let (special, texts) = self.template_size(&options.encode);
        let room = options.max_tokens.saturating_sub(special) / texts.max(1);
        if room <= options.overlap {
            let ChunkOptions { max_tokens, overlap, .. } = options;
            return Err(Error::Options(format!(
                "a chunk of {max_tokens} tokens has no room for new text beside the template's {special} and an overlap of {overlap}"
            )));
        }
        let window = room.saturating_mul(5);
        let mut cutter =
            Cutter { tokenizer: self, text, options, room, window, encoding: Encoding::default() };
        let (mut chunks, mut start, mut covered) = (Vec::new(), 0, 0);
        while covered < text.len() {
            let Some(chunk) = cutter.chunk(start, covered)? else {
                // The overlap leaves no room for the next character, so this chunk goes without.
                start = covered;
                continue;
            };
            (start, covered) = (cutter.overlap_start(&chunk.range), chunk.range.end);
            chunks.push(chunk);
        }
        Ok(chunks)
    }
}

struct Cutter<'a> {
    tokenizer: &'a Tokenizer,
    text: &'a str,
    options: &'a ChunkOptions,
    /// The most tokens of its own that a chunk's text may have.
    room: usize,
    /// A guess at how many bytes are a little more than fits, kept from chunk to chunk.
    window: usize,
    /// Of the range that was last encoded.
    encoding: Encoding,
}

impl Cutter<'_> {
    fn encode(&mut self, range: Range<usize>) -> Result<usize, Error> {
        self.tokenizer.encode_full_into(&self.text[range], &self.options.encode, &mut self.encoding)?;
        Ok(self.encoding.len())
    }

    /// The offsets of the text's own tokens in the last encoding.
    fn own_offsets(&self) -> &[Range<usize>] {
        let own = self.encoding.laid().find(|(_, part)| part.text.is_some());
        own.map_or(&[], |(tokens, _)| &self.encoding.offsets()[tokens])
    }

    /// The chunk from `start`, which must reach past `covered`.
    fn chunk(&mut self, start: usize, covered: usize) -> Result<Option<Chunk>, Error> {
        let (text, max_tokens) = (self.text, self.options.max_tokens);
        let mut limit = loop {
            let end = floor_boundary(text, start.saturating_add(self.window));
            let count = self.encode(start..end)?;
            match self.own_offsets().get(self.room) {
                Some(first_too_many) => break start + first_too_many.start,
                None if end == text.len() => return Ok(Some(Chunk { range: start..end, count })),
                None => self.window = self.window.saturating_add(self.window / 2 + 4),
            }
        };
        self.window = (limit - start) + (limit - start) / 8 + 16;

        // On its own a slice can have other tokens than it had in the window, so each is encoded again.
        let next = text[covered..].chars().next().unwrap_or_default();
        let (shortest, mut step) = (covered + next.len_utf8(), 1);
        loop {
            limit = limit.max(shortest);
            let end = best_end(text, floor_boundary(text, start + (limit - start) / 2).max(covered)..limit);
            let count = self.encode(start..end)?;
            if count <= max_tokens {
                return Ok(Some(Chunk { range: start..end, count }));
            } else if end > shortest {
                (limit, step) = (floor_boundary(text, end.saturating_sub(step)), step * 2);
            } else if start < covered {
                return Ok(None);
            } else {
                return Err(Error::Options(format!(
                    "the character {next:?} at byte {start} needs {count} tokens, and a chunk may have {max_tokens}"
                )));
            }
        }
    }

    /// Where the chunk after `chunk`, which was the last to be encoded, starts: at a word, if one starts in the overlap.
    fn overlap_start(&self, chunk: &Range<usize>) -> usize {
        let (offsets, text) = (self.own_offsets(), &self.text[chunk.clone()]);
        let first = offsets.len().saturating_sub(self.options.overlap).max(1);
        // A token that shares a character with the one before cannot be started at.
        let starts = (first..offsets.len())
            .filter(|&at| offsets[at].start >= offsets[at - 1].end.max(1))
            .map(|at| offsets[at].start);
        let at_word = |at: usize| {
            let word = text.len() - text[at..].trim_start().len();
            text[..word].ends_with(char::is_whitespace).then_some(word)
        };
        chunk.start + starts.clone().find_map(at_word).or(starts.clone().next()).unwrap_or(text.len())
    }
}

fn floor_boundary(text: &str, at: usize) -> usize {
    (0..=at.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

/// The best place to end a chunk, after `within.start` and up to `within.end`.
fn best_end(text: &str, within: Range<usize>) -> usize {
    let (bytes, candidates) = (text.as_bytes(), &text[within.clone()]);
    let mut line_ends = memchr::memrchr_iter(b'\n', candidates.as_bytes()).map(|at| within.start + at + 1);
    let ends_paragraph = |&end: &usize| bytes[..end].ends_with(b"\n\n") || bytes[..end].ends_with(b"\n\r\n");
    let last_line = line_ends.next();
    if let Some(end) = last_line.into_iter().chain(line_ends).find(ends_paragraph).or(last_line) {
        return end;
    }

    // Whether a sentence or a grapheme ends somewhere depends on what follows, so they see a little past the limit.
    let ahead = &text[within.start..floor_boundary(text, within.end + 32)];
    let fits = |at: &usize| (1..=candidates.len()).contains(at);
    let sentence = || ahead.split_sentence_bound_indices().map(|(at, _)| at).filter(fits).last();
    let word = || match text[within.end..].starts_with(char::is_whitespace) {
        true => Some(candidates.len()),
        false => candidates.rmatch_indices(char::is_whitespace).next().map(|(at, space)| at + space.len()),
    };
    let grapheme = || ahead.grapheme_indices(true).map(|(at, _)| at).rfind(fits);
    sentence().or_else(word).or_else(grapheme).map_or(within.end, |at| within.start + at)
}
