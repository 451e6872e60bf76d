//! The differences in offsets that come from tokenizers' normalizers and from its trimming.

use anyhow::{Context, Result, ensure};
use unicode_segmentation::UnicodeSegmentation;

use super::exceptions::{Exception, Excuses};
use super::quote::{excerpt, quote};
use super::reference::{Answer, Input, Reference, Repaired};

/// The exceptions behind every difference from `theirs`, which is the repaired answer and has the same ids.
pub fn explain(
    reference: &Reference,
    input: &Input,
    ours: &Answer,
    theirs: &Answer,
    Repaired { untrimmed, unaligned, .. }: &Repaired,
) -> Result<Excuses> {
    ensure!(ours.offsets.len() == theirs.offsets.len(), "{}: not one offset a token", quote(input, 0));
    let mut excuses = Excuses::new();
    let pairs = ours.offsets.iter().zip(&theirs.offsets).enumerate();
    for (token, (&a, &b)) in pairs.filter(|(_, (a, b))| a != b) {
        let sequence = theirs.sequences.get(token).copied().unwrap_or(0);
        let text = input.pair.as_deref().filter(|_| sequence == 1).unwrap_or(&input.text);
        let difference = || format!("{}: token {token} is at bytes {a:?}, not {b:?}", excerpt(text, a.0));
        ensure!(text.get(a.0..a.1).is_some(), "{}, and that is no range of characters", difference());
        ensure!(reference.has(&["tokenizers"]) && !theirs.special[token], difference());
        let (whole, unaligned) = (untrimmed[token], &unaligned[sequence][..]);

        let is_in_text = |&i: &usize| theirs.sequences[i] == sequence && !theirs.special[i];
        let mut later = (token + 1..theirs.ids.len()).take_while(is_in_text);
        let next_start = later.clone().next().map(|next| ours.offsets[next].0);
        let passes_next = b != whole && later.any(|next| theirs.offsets[next].0 < b.0);
        if a == (whole.1, whole.1) && b.0 == b.1 && whole.0 < b.0 && b.0 < whole.1 {
            excuses.entry(Exception::TrimmedByCount).or_insert_with(difference);
            continue;
        }
        let mut bounds = vec![(true, a.0, b.0, whole.0), (false, a.1, b.1, whole.1)];
        if passes_next && a.0 < b.0 && next_start == Some(a.0) {
            excuses.entry(Exception::DecreasingStart).or_insert_with(difference);
            // An empty range moves as a whole.
            bounds.drain(..if a.0 == a.1 && b.0 == b.1 { 2 } else { 1 });
        }
        for (is_start, ours, theirs, untrimmed) in bounds.into_iter().filter(|bound| bound.1 != bound.2) {
            let is_empty = a.0 == a.1 && b.0 == b.1;
            let bound = Bound { text, unaligned, is_start, is_empty, ours, theirs, untrimmed };
            let exception = bound.cause(|traits| reference.has(traits)).with_context(difference)?;
            excuses.entry(exception).or_insert_with(difference);
        }
    }
    Ok(excuses)
}

/// One end of one token, where we and the reference differ.
struct Bound<'a> {
    text: &'a str,
    /// The characters that the reference's normalizer aligns nothing with.
    unaligned: &'a [usize],
    is_start: bool,
    /// Whether both give the token an empty range.
    is_empty: bool,
    ours: usize,
    theirs: usize,
    /// Where the reference had it before trimming.
    untrimmed: usize,
}

impl Bound<'_> {
    fn low(&self) -> usize {
        self.ours.min(self.theirs)
    }

    fn high(&self) -> usize {
        self.ours.max(self.theirs)
    }

    /// The characters between the two opinions, with their positions.
    fn disputed(&self) -> impl Iterator<Item = (usize, char)> {
        self.text[self.low()..self.high()].char_indices().map(|(at, c)| (self.low() + at, c))
    }

    /// How many of those the reference aligns something with.
    fn aligned(&self) -> usize {
        self.disputed().filter(|&(at, _)| !self.is_unaligned(at)).count()
    }

    fn we_cover_more(&self) -> bool {
        (self.ours < self.theirs) == self.is_start
    }

    fn is_unaligned(&self, position: usize) -> bool {
        self.unaligned.binary_search(&position).is_ok()
    }

    fn cause(&self, has: impl Fn(&[&str]) -> bool) -> Option<Exception> {
        let (charsmap, composes) = (has(&["Precompiled"]), has(&["NFC", "NFKC", "Precompiled"]));
        let (reorders, trims) = (has(&["NFD", "NFKD", "BertNormalizer"]), has(&["trim_offsets"]));
        let candidates = [
            (Exception::DeletionAfterExpansion, charsmap && self.is_at_deletion()),
            (Exception::LeadingDeletion, charsmap && self.is_shifted()),
            (Exception::MergedCharacters, (composes || has(&["Replace"])) && self.is_merged(trims)),
            (Exception::WithinGrapheme, (composes || reorders) && self.is_in_graphemes()),
            (
                Exception::TrimmedAddedSpace,
                self.is_trimmed_for_added_space(has(&["Prepend", "Replace"]) && trims),
            ),
        ];
        candidates.into_iter().find_map(|(exception, applies)| applies.then_some(exception))
    }

    /// The reference has lost every disputed character.
    fn is_merged(&self, trims: bool) -> bool {
        let before = self.text[..self.low()].char_indices().next_back();
        let is_by_lost = before.into_iter().chain(self.disputed()).any(|(at, _)| self.is_unaligned(at));
        // Trimming then starts from another place, and so can end one character further off. It leaves a token
        // of merged spaces empty, and only its place among them can differ.
        let is_among_spaces = self.is_empty && self.disputed().all(|(_, c)| is_blank(c));
        (self.we_cover_more() && self.aligned() == 0)
            || (trims && is_by_lost && (self.aligned() <= 1 || is_among_spaces))
    }

    /// Every disputed character is lost or in a grapheme of several.
    fn is_in_graphemes(&self) -> bool {
        self.disputed().all(|(at, _)| {
            let mut graphemes = self.text.grapheme_indices(true);
            let grapheme = graphemes.find(|(start, grapheme)| at < start + grapheme.len());
            self.is_unaligned(at) || grapheme.is_some_and(|(_, grapheme)| grapheme.chars().count() > 1)
        })
    }

    /// The reference is behind, by no more than the deleted characters that start the text, or that it aligns
    /// something with.
    fn is_shifted(&self) -> bool {
        let deleted = self.text[..self.high()].match_indices(is_deleted);
        let leading = self.text.len() - self.text.trim_start_matches(is_deleted).len();
        let shift = deleted.filter(|&(at, _)| at < leading || !self.is_unaligned(at)).count();
        self.ours > self.theirs && shift > 0 && self.aligned() <= shift
    }

    /// The reference is ahead, at a deleted character that it aligns something with.
    fn is_at_deletion(&self) -> bool {
        let is_kept = |(at, c): (usize, char)| is_deleted(c) && !self.is_unaligned(at);
        let next = self.text[self.high()..].chars().next().map(|c| (self.high(), c));
        let is_over_deleted = self.disputed().all(|(_, c)| is_deleted(c)) && self.disputed().any(is_kept);
        self.ours < self.theirs
            && (is_over_deleted || (self.disputed().count() == 1 && next.is_some_and(is_kept)))
    }

    /// Whether we stop between the reference's ends before and after trimming.
    fn we_trim_less(&self) -> bool {
        self.we_cover_more()
            && (self.untrimmed.min(self.theirs)..=self.untrimmed.max(self.theirs)).contains(&self.ours)
    }

    /// The reference has trimmed what is no space. Or, with `adds_spaces`, it has trimmed nothing off a token that
    /// has more spaces than there is text up to its end.
    fn is_trimmed_for_added_space(&self, adds_spaces: bool) -> bool {
        let edge = if self.is_start { self.disputed().next() } else { self.disputed().last() };
        let is_left_whole = !self.is_start && self.ours == 0 && self.theirs == self.untrimmed;
        (self.we_trim_less() && edge.is_some_and(|(_, c)| !is_blank(c)))
            || (adds_spaces && is_left_whole && self.disputed().all(|(_, c)| is_blank(c)))
    }
}

/// The control characters that the usual charsmaps delete.
fn is_deleted(c: char) -> bool {
    c.is_control() && !matches!(c, '\t' | '\n' | '\r')
}

/// What SentencePiece's rules delete or turn into a space.
fn is_blank(c: char) -> bool {
    c.is_whitespace()
        || c.is_control()
        || matches!(c, '\u{200B}'..='\u{200F}' | '▁' | '\u{FEFF}' | '\u{FFFD}')
}
