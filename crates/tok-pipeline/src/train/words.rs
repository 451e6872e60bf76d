//! From text to the words that a model is learned from.

use std::ops::Range;

use tok_models::train::WordCounts;
use tok_pretokenize::{Ranges, Splitter};

use super::copies::Sections;
use super::count::Tally;
use crate::engine::Cut;
use crate::sections::Section;
use crate::{Error, Tokenizer};

/// SentencePiece's stand-in for a space.
pub(super) const MARKER: char = '▁';

#[derive(Clone)]
pub(super) struct Words {
    /// Its pieces are the words.
    pub(super) tokenizer: Tokenizer,
    /// The pieces are raw text with [`MARKER`]s, and are cut further wherever a token must not cross.
    pub(super) raw: bool,
}

impl Words {
    /// Places after `at`, at least `gap` apart, where `text` can be cut and keep its words.
    pub(super) fn cuts(&self, text: &str, mut at: usize, gap: usize) -> Vec<Cut> {
        let added = &self.tokenizer.spec().added_tokens;
        // Raw text may have no spaces, but its words also end with their lines.
        let by_line = self.raw && added.iter().all(|token| !token.content.contains('\n'));
        let line_after = |from: usize| {
            let mut ends = memchr::memchr_iter(b'\n', text.as_bytes().get(from..).filter(|_| by_line)?);
            ends.find_map(|end| starts_line(text, from + end + 1).then_some(from + end + 1))
        };
        let (mut cuts, mut line) = (Vec::new(), line_after(at + gap));
        loop {
            let (engine, within) = (self.tokenizer.inner.engine.cuts.as_ref(), line.unwrap_or(text.len()));
            let cut = engine.and_then(|cuts| cuts.next(&text[..within], at + gap));
            let Some(cut) = cut.or(line.map(|at| Cut { context: at - 1, at })) else { return cuts };
            at = cut.at;
            line = line.and_then(|line| if line > at + gap { Some(line) } else { line_after(at + gap) });
            cuts.push(cut);
        }
    }

    /// Adds the words of `sections` to `tally`, in order.
    pub(super) fn count(&self, sections: &Sections, tally: &mut Tally) -> Result<(), Error> {
        if self.raw {
            // Cutting by script is slow, so it is done once for each distinct word.
            return by_script(&self.count_one_by_one(sections)?, tally);
        }
        let mut ranges = Ranges::default();
        for section in sections.iter() {
            let mut in_context = self.words_in_context(section)?;
            self.tokenizer.for_each_block_of_pieces(section.text, &mut ranges, |text, starts, ends| {
                let skipped = in_context.min(starts.len());
                in_context -= skipped;
                tally.add_all(text, &starts[skipped..], &ends[skipped..]);
            })?;
        }
        Ok(())
    }

    /// The plain twin of counting with a [`Tally`]. Raw text is not yet cut by script.
    pub(super) fn count_one_by_one(&self, sections: &Sections) -> Result<WordCounts, Error> {
        let mut counts = WordCounts::new();
        for section in sections.iter() {
            let mut skipped = self.words_in_context(section)?;
            self.each(section.text, |word| if skipped > 0 { skipped -= 1 } else { counts.add(word, 1) })?;
        }
        Ok(counts)
    }

    /// How many of a section's first words belong to the section before.
    fn words_in_context(&self, section: Section<'_>) -> Result<usize, Error> {
        let mut words = 0;
        if section.context > 0 {
            self.each(&section.text[..section.context], |_| words += 1)?;
        }
        Ok(words)
    }

    fn each(&self, text: &str, mut visit: impl FnMut(&str)) -> Result<(), Error> {
        if self.raw {
            self.tokenizer.for_each_piece(text, |piece| {
                let mut start = 0;
                let ends = memchr::memchr_iter(b'\n', piece.as_bytes()).map(|at| at + 1);
                for end in ends.filter(|&end| starts_line(piece, end)).chain([piece.len()]) {
                    by_marker(&piece[std::mem::replace(&mut start, end)..end], &mut visit);
                }
            })
        } else {
            self.tokenizer.for_each_piece(text, visit)
        }
    }
}

/// Whether something other than whitespace follows the line feed before `at`.
fn starts_line(text: &str, at: usize) -> bool {
    text[at..].starts_with(|c: char| !c.is_whitespace())
}

/// Cuts before each run of markers, and before the last of a run if text follows: `a▁▁▁b` gives `a`, `▁▁` and `▁b`.
fn by_marker(mut text: &str, visit: &mut impl FnMut(&str)) {
    while !text.is_empty() {
        let markers = text.len() - text.trim_start_matches(MARKER).len();
        let end = match markers > MARKER.len_utf8() && markers < text.len() {
            true => markers - MARKER.len_utf8(),
            false => text[markers..].find(MARKER).map_or(text.len(), |len| markers + len),
        };
        visit(&text[..end]);
        text = &text[end..];
    }
}

/// Cuts where the script changes, as SentencePiece does, and around other whitespace. A marker stays with what
/// follows it. NUL is left out, since SentencePiece refuses a piece that has one.
fn by_script(words: &WordCounts, tally: &mut Tally) -> Result<(), Error> {
    let scripts = Splitter::scripts();
    let mut ranges = Vec::<Range<usize>>::new();
    for (word, count) in words.iter().flat_map(|(word, count)| word.split('\0').map(move |it| (it, count))) {
        let body = word.trim_start_matches(MARKER);
        ranges.clear();
        if !body.is_ascii() {
            scripts.split_into(body, &mut ranges)?;
        }
        let mut changes = ranges.iter().skip(1).map(|range| range.start).peekable();
        let (mut start, mut previous, markers) = (0, None, word.len() - body.len());
        for (at, c) in body.char_indices() {
            let class = (c.is_whitespace(), ranges.is_empty() && c.is_ascii_alphabetic());
            if changes.next_if_eq(&at).is_some() | previous.replace(class).is_some_and(|it| it != class) {
                tally.add(&word[std::mem::replace(&mut start, markers + at)..markers + at], count);
            }
        }
        tally.add(&word[start..], count);
    }
    Ok(())
}
