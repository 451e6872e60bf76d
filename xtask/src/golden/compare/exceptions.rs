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
    /// tokenizers' BPE doesn't count the characters that it drops for want of an unknown token.
    DroppedUnknown,
    /// `trim_offsets` takes a character off a token for a space that was added, not found in the text.
    TrimmedAddedSpace,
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
        let has = |traits: &[&str]| reference.has(traits);
        let distance = self.disputed().count();
        let is_deleted = |c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r');
        Some(if has(&["sentencepiece"]) {
            if !self.is_start && !self.we_cover_more() && self.disputed().all(|(_, c)| is_blank(c)) {
                Exception::DeletedAtEdge
            } else if !self.is_start
                && self.we_cover_more()
                && self.text[self.theirs..self.ours].graphemes(true).count() == 1
            {
                Exception::SharedCharacter
            } else {
                return None;
            }
        } else if has(&["NFC", "NFKC", "Precompiled", "Replace"])
            && self.we_cover_more()
            && self.disputed().all(|(at, _)| self.is_unaligned(at))
        {
            Exception::MergedCharacters
        } else if has(&["NFC", "NFD", "NFKC", "NFKD", "Precompiled", "BertNormalizer"])
            && self.disputed().all(|(at, _)| self.is_in_cluster(at) || self.is_unaligned(at))
        {
            Exception::WithinGrapheme
        } else if has(&["Precompiled"])
            && self.ours > self.theirs
            && self.disputed().filter(|&(at, _)| !self.is_unaligned(at)).count()
                <= self.text[..self.ours].matches(is_deleted).count()
        {
            Exception::LeadingDeletion
        } else if has(&["trim_offsets"]) && self.we_cover_more() && distance == 1 {
            Exception::TrimmedAddedSpace
        } else if has(&["BPE"]) && !has(&["unk_token"]) && self.ours > self.theirs {
            Exception::DroppedUnknown
        } else {
            return None;
        })
    }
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
        for (is_start, ours, theirs) in [(true, a.0, b.0), (false, a.1, b.1)] {
            if ours != theirs {
                let Some(exception) = Bound { text, unaligned, is_start, ours, theirs }.explain(reference)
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
    let garbled = |text: &str| text.replace("señor", "se\u{FFFD}or");
    ensure!(reference.has(&["decoder ByteLevel"]) && garbled(ours) == garbled(theirs), difference);
    Ok(Some((Exception::AddedTokenAsBytes, difference)))
}
