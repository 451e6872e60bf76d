//! Where a reference's offsets or decoded text are wrong, and ours differ on purpose. Ids have no exceptions.
//!
//! The rule for offsets: a token covers every source character that went into it, and no other at its edges.
//! Each exception names the stages that cause it, and how far it can move a token's start or end.

use anyhow::{Result, bail, ensure};
use unicode_segmentation::UnicodeSegmentation;

use super::reference::{Answer, Input, Reference};
use super::{excerpt, quote};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exception {
    /// The reference panics while encoding or decoding.
    ReferencePanics,
    /// Where a normalizer makes one thing of several characters, tokenizers keeps only one of them.
    MergedCharacters,
    /// tokenizers aligns by counting characters, which goes astray within a grapheme whose marks are
    /// reordered, or which is both expanded and composed.
    WithinGrapheme,
    /// When a charsmap deletes the first characters of a text, tokenizers shifts all that follow.
    LeadingDeletion,
    /// When a charsmap expands a character and deletes the next, tokenizers aligns with the deleted one.
    DeletionAfterExpansion,
    /// tokenizers' Unigram gives each byte of a run of unknown characters the range of the whole run.
    FusedBytes,
    /// tokenizers' BPE spells a prefix or suffix in bytes too, and counts those bytes as text. Its ranges
    /// then run past the word, and come out anywhere.
    AffixAsBytes,
    /// tokenizers' BPE doesn't count the characters that it drops for want of an unknown token.
    DroppedUnknown,
    /// tokenizers counts a piece as a word even when BPE drops all of it.
    EmptyWords,
    /// `trim_offsets` takes a character off a token for a space that was added, not found in the text.
    TrimmedAddedSpace,
    /// `trim_offsets` moves an added space's token past the start of the next token.
    DecreasingStart,
    /// SentencePiece ends a piece where the next starts, so it includes the text deleted in between.
    DeletedAtEdge,
    /// SentencePiece gives a character that becomes several pieces to the last, and nothing to the others.
    SharedCharacter,
    /// tokenizers' ByteLevel decoder takes the Latin letters of an added token for bytes.
    AddedTokenAsBytes,
}

/// One end of one token, where we and the reference differ.
struct Bound<'a> {
    text: &'a str,
    /// The characters that the reference's normalizer aligns nothing with.
    unaligned: &'a [usize],
    /// Whether the reference gives a neighbouring token the very same range.
    is_shared: bool,
    is_start: bool,
    ours: usize,
    theirs: usize,
}

impl Bound<'_> {
    /// The characters between the two opinions, with their positions.
    fn disputed(&self) -> impl Iterator<Item = (usize, char)> {
        let (low, high) = (self.ours.min(self.theirs), self.ours.max(self.theirs));
        self.text[low..high].char_indices().map(move |(at, c)| (low + at, c))
    }

    fn we_cover_more(&self) -> bool {
        (self.ours < self.theirs) == self.is_start
    }

    fn is_unaligned(&self, position: usize) -> bool {
        self.unaligned.binary_search(&position).is_ok()
    }

    fn is_in_cluster(&self, position: usize) -> bool {
        let mut graphemes = self.text.grapheme_indices(true);
        let grapheme = graphemes.find(|(start, grapheme)| position < start + grapheme.len());
        grapheme.is_some_and(|(_, grapheme)| grapheme.chars().count() > 1)
    }

    fn explain(&self, reference: &Reference) -> Option<Exception> {
        let candidates = if reference.has(&["sentencepiece"]) {
            self.for_sentencepiece().to_vec()
        } else {
            self.for_tokenizers(|traits| reference.has(traits)).to_vec()
        };
        candidates.into_iter().find_map(|(exception, applies)| applies.then_some(exception))
    }

    fn for_sentencepiece(&self) -> [(Exception, bool); 2] {
        let one_grapheme =
            self.text.get(self.theirs..self.ours).is_some_and(|gap| gap.graphemes(true).count() == 1);
        let all_blank = self.disputed().all(|(_, c)| is_blank(c));
        [
            (Exception::DeletedAtEdge, !self.is_start && self.ours < self.theirs && all_blank),
            (Exception::SharedCharacter, !self.is_start && one_grapheme),
        ]
    }

    fn for_tokenizers(&self, has: impl Fn(&[&str]) -> bool) -> [(Exception, bool); 8] {
        let (low, high) = (self.ours.min(self.theirs), self.ours.max(self.theirs));
        let distance = self.disputed().count();
        let aligned = self.disputed().filter(|&(at, _)| !self.is_unaligned(at)).count();
        let (we_are_earlier, trims) = (self.ours < self.theirs, has(&["trim_offsets"]));

        // Trimming then starts from another place, and so can end one character further off.
        let before = self.text[..low].char_indices().next_back();
        let by_unaligned = aligned < distance || before.is_some_and(|(at, _)| self.is_unaligned(at));
        let merged = (self.we_cover_more() && aligned == 0) || (trims && by_unaligned && aligned <= 1);
        let in_graphemes = || self.disputed().all(|(at, _)| self.is_unaligned(at) || self.is_in_cluster(at));
        let shifted = !we_are_earlier && aligned <= self.text[..high].matches(is_deleted).count();
        let at_deletion = self.disputed().all(|(_, c)| is_deleted(c))
            || (distance == 1 && self.text[high..].starts_with(is_deleted));

        // A second pass trims again by the spaces that the first took off.
        let spaces_before = self.text[..low].chars().rev().take_while(|c| c.is_whitespace()).count();
        let over_trimmed = self.we_cover_more() && distance <= spaces_before.max(1);
        // It trims nothing off a token that has more spaces than there is text up to its end.
        let left_untrimmed = has(&["Prepend", "Replace"])
            && !self.is_start
            && low == 0
            && self.disputed().all(|(_, c)| is_blank(c));

        let (charsmap, composes) = (has(&["Precompiled"]), has(&["NFC", "NFKC", "Precompiled"]));
        let leading = charsmap && shifted && self.text.starts_with(is_deleted);
        let reorders = has(&["NFD", "NFKD", "BertNormalizer"]);
        let (bytes, affix) =
            (has(&["byte_fallback"]), has(&["continuing_subword_prefix", "end_of_word_suffix"]));
        [
            (Exception::FusedBytes, has(&["Unigram"]) && bytes && self.is_shared && !self.we_cover_more()),
            (Exception::MergedCharacters, (composes || has(&["Replace"])) && merged && !leading),
            (Exception::WithinGrapheme, (composes || reorders) && !leading && in_graphemes()),
            (Exception::LeadingDeletion, charsmap && shifted),
            (Exception::DeletionAfterExpansion, charsmap && we_are_earlier && at_deletion),
            (Exception::TrimmedAddedSpace, trims && (over_trimmed || left_untrimmed)),
            (Exception::AffixAsBytes, has(&["BPE"]) && bytes && affix),
            (Exception::DroppedUnknown, has(&["BPE"]) && !has(&["unk_token"]) && !bytes && !we_are_earlier),
        ]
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

/// The exceptions behind every difference in offsets. The ids are already known to be equal.
pub fn in_offsets(
    reference: &mut Reference,
    input: &Input,
    ours: &Answer,
    theirs: &Answer,
) -> Result<Vec<(Exception, String)>> {
    let mut found = Vec::new();
    if ours.offsets == theirs.offsets {
        return Ok(found);
    }
    ensure!(ours.offsets.len() == theirs.offsets.len(), "{}: not one offset a token", quote(input, 0));
    let texts = [input.text.as_str(), input.pair.as_deref().unwrap_or_default()];
    let unaligned = [reference.unaligned(texts[0])?, reference.unaligned(texts[1])?];
    for (token, (&a, &b)) in ours.offsets.iter().zip(&theirs.offsets).enumerate().filter(|(_, (a, b))| a != b)
    {
        let sequence = ours.sequences.get(token).copied().unwrap_or(0);
        let (text, unaligned) = (texts[sequence], &unaligned[sequence][..]);
        let difference = || format!("{}: token {token} is at bytes {a:?}, not {b:?}", excerpt(text, a.0));
        ensure!(text.get(a.0..a.1).is_some(), "{}, and that is no range of characters", difference());
        let later = theirs.offsets[token + 1..].iter().zip(theirs.special.iter().skip(token + 1)).take(8);
        let passes_next = later.take_while(|(_, special)| !**special).any(|(next, _)| next.0 < b.0);
        if reference.has(&["trim_offsets"]) && passes_next && a.0 < b.0 {
            found.push((Exception::DecreasingStart, difference()));
            continue;
        }
        // Trimming leaves a token of merged spaces empty, and only its place among them can differ.
        let among_spaces = a.0 == a.1
            && b.0 == b.1
            && text.get(b.0..a.0).is_some_and(|between| between.chars().all(is_blank));
        if among_spaces && reference.has(&["trim_offsets"]) && reference.has(&["Replace", "Precompiled"]) {
            found.push((Exception::MergedCharacters, difference()));
            continue;
        }
        let is_shared = [token.wrapping_sub(1), token + 1].iter().any(|&i| theirs.offsets.get(i) == Some(&b));
        for (is_start, ours, theirs) in [(true, a.0, b.0), (false, a.1, b.1)] {
            if ours != theirs {
                let Some(exception) =
                    Bound { text, unaligned, is_shared, is_start, ours, theirs }.explain(reference)
                else {
                    bail!(difference());
                };
                if found.iter().all(|(known, _)| *known != exception) {
                    found.push((exception, difference()));
                }
            }
        }
    }
    Ok(found)
}

/// Whether the word indices differ only by pieces that gave no token: words then start at the same tokens.
pub fn in_words(reference: &Reference, ours: &Answer, theirs: &Answer) -> bool {
    let starts = |answer: &Answer| {
        answer.words.windows(2).map(|pair| (pair[0] != pair[1], pair[1].is_some())).collect::<Vec<_>>()
    };
    let in_one_text = |at: usize| ours.sequences.get(at) == ours.sequences.get(at + 1);
    let mut borders = starts(ours).into_iter().zip(starts(theirs)).enumerate();
    reference.has(&["BPE"])
        && !reference.has(&["unk_token"])
        && borders.all(|(at, (a, b))| a == b || !in_one_text(at))
}

/// The exception behind a difference in the decoded text.
pub fn in_text(
    reference: &Reference,
    input: &Input,
    ours: &Answer,
    theirs: &Answer,
) -> Result<Option<(Exception, String)>> {
    let Some(theirs) = &theirs.text else { return Ok(Some((Exception::ReferencePanics, quote(input, 0)))) };
    let ours = ours.text.as_deref().unwrap_or_default();
    if ours == theirs {
        return Ok(None);
    }
    let at = ours.bytes().zip(theirs.bytes()).take_while(|(a, b)| a == b).count();
    let difference =
        format!("{} decodes to {}, not {}", quote(input, at), excerpt(ours, at), excerpt(theirs, at));
    let garbled = |text: &str| text.replace('ñ', "\u{FFFD}");
    ensure!(reference.has(&["decoder ByteLevel"]) && garbled(ours) == garbled(theirs), difference);
    Ok(Some((Exception::AddedTokenAsBytes, difference)))
}
