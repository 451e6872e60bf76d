//! Places to cut at that need no knowledge of the document's kind.

use std::ops::Range;

use tok_pretokenize::words::ranges;
use unicode_segmentation::GraphemeCursor;

/// Chinese and Japanese have no spaces, so these are the only sure ends of words inside a sentence.
const CLAUSE_MARKS: [char; 4] = ['，', '、', '；', '：'];

/// The last boundary between characters up to `at`.
pub(super) fn floor(text: &str, at: usize) -> usize {
    (0..=at.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

/// Whether a grapheme starts at `at`, given that one does at `known`. Flags can be told apart only by counting from there.
pub(super) fn starts_grapheme(text: &str, known: usize, at: usize) -> bool {
    GraphemeCursor::new(at - known, text.len() - known, true).is_boundary(&text[known..], 0).unwrap_or(true)
}

/// The best place to end a chunk, after `within.start` and up to `within.end`. It may be inside a grapheme.
pub(super) fn best_end(text: &str, within: Range<usize>) -> usize {
    let (bytes, candidates) = (text.as_bytes(), &text[within.clone()]);
    let mut line_ends = memchr::memrchr_iter(b'\n', candidates.as_bytes()).map(|at| within.start + at + 1);
    let ends_paragraph = |&end: &usize| bytes[..end].ends_with(b"\n\n") || bytes[..end].ends_with(b"\n\r\n");
    let last_line = line_ends.next();
    if let Some(end) = last_line.into_iter().chain(line_ends).find(ends_paragraph).or(last_line) {
        return end;
    }

    // Whether a sentence ends somewhere depends on what follows, so this sees a little past the limit.
    let ahead = &text[within.start..floor(text, within.end + 32)];
    let sentences = ranges::unicode_sentences(ahead);
    let is_first = |at: usize| ahead[..at].trim_start().is_empty();
    let sentence = sentences.iter().map(|it| it.start).rfind(|&at| at <= candidates.len() && !is_first(at));
    let ends_word = |c: char| c.is_whitespace() || CLAUSE_MARKS.contains(&c);
    let word = || match text[within.end..].starts_with(char::is_whitespace) {
        true => Some(candidates.len()),
        false => candidates.rmatch_indices(ends_word).next().map(|(at, mark)| at + mark.len()),
    };
    sentence.or_else(word).map_or(within.end, |at| within.start + at)
}
