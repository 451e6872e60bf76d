//! The characters that a byte-level piece can start with as whole tokens, which saves the merges that make them.
//!
//! `中` is the bytes E4 B8 AD, which two merges make into one token. Starting with that token gives the same result if:
//!
//! - no merge that takes a fragment of it, such as AD with the next character's E6, comes before its own two; and
//! - every merge that takes it whole, such as `中`+`国`, comes after them, so that having it sooner changes nothing.
//!
//! The second is known from the character alone. The first depends on its neighbours' bytes.

use ahash::AHashMap;

use super::Merge;
use super::buckets::NEVER;
use super::pairs::Pairs;
use crate::Vocab;

/// [`NEVER`] less a priority, so that a table of zeros says that nothing happens.
type Earliness = u32;

pub(super) struct WholeChars {
    /// For the Basic Multilingual Plane: each character's token, and how early the latest of its own merges is.
    chars: Box<[[u32; 2]; 1 << 16]>,
    /// By the two bytes at its joint, how early the first merge is that has a fragment of a character on either side.
    fragment_merges: Box<[[Earliness; 256]; 256]>,
}

impl WholeChars {
    /// `merges` must have each token's one merge, and its text must be the join of theirs.
    pub(super) fn new(vocab: &Vocab, merges: &[Merge], pairs: &Pairs) -> Self {
        let text = |id: u32| vocab.token(id).unwrap_or_default();
        let earliness = |merge: &Merge| NEVER - pairs.outcome(merge.result).priority;
        // The tokens that are one character beyond ASCII, or a fragment of one.
        let mut is_small = vec![false; vocab.len()];
        for (id, token) in vocab.iter() {
            is_small[id as usize] = matches!(
                token,
                [0x80..=0xFF] | [0x80..=0xFF, 0x80..0xC0] | [0xE0..=0xFF, 0x80..0xC0, 0x80..0xC0]
            );
        }
        let has_small = |merge: &&Merge| is_small[merge.left as usize] | is_small[merge.right as usize];
        let (own, others): (Vec<Merge>, Vec<Merge>) =
            merges.iter().filter(has_small).partition(|merge| is_small[merge.result as usize]);

        let mut this = Self { chars: bytemuck::zeroed_box(), fragment_merges: bytemuck::zeroed_box() };
        let last_merges: AHashMap<u32, Earliness> = own.iter().map(|it| (it.result, earliness(it))).collect();
        for merge in &own {
            // A character has at most three bytes here, so it has at most one other merge.
            let inner = [merge.left, merge.right].into_iter().filter_map(|id| last_merges.get(&id).copied());
            if let Some(c) = only_char(text(merge.result)) {
                this.chars[c] = [merge.result, inner.fold(earliness(merge), Earliness::min)];
            }
        }
        for merge in &others {
            for token in [merge.left, merge.right].into_iter().filter(|&id| is_small[id as usize]).map(text) {
                match (only_char(token), text(merge.left).last(), text(merge.right).first()) {
                    (Some(c), ..) if earliness(merge) >= this.chars[c][1] => this.chars[c] = [0; 2],
                    (None, Some(&last), Some(&first)) => {
                        let earliest = &mut this.fragment_merges[usize::from(last)][usize::from(first)];
                        *earliest = earliness(merge).max(*earliest);
                    }
                    _ => {}
                }
            }
        }
        this
    }

    /// Passes `each` the first byte and the length of every character of `piece`, with its token if it can start whole.
    #[inline(always)]
    pub(super) fn spell(&self, piece: &str, mut each: impl FnMut(usize, usize, Option<u32>)) {
        let bytes = piece.as_bytes();
        let mut chars = piece.char_indices();
        let mut start = 0;
        // How early a merge could take a fragment at the character's start, and below at its end.
        let mut before = 0;
        while let Some((_, c)) = chars.next() {
            let end = chars.offset();
            let after = bytes
                .get(end)
                .map_or(0, |&next| self.fragment_merges[usize::from(bytes[end - 1])][usize::from(next)]);
            let [id, earliness] = self.chars.get(c as usize).copied().unwrap_or_default();
            each(start, end - start, (earliness > after.max(before)).then_some(id));
            start = end;
            before = after;
        }
    }
}

/// The code point, if `token` is one character.
fn only_char(token: &[u8]) -> Option<usize> {
    std::str::from_utf8(token).ok()?.parse().ok().map(|c: char| c as usize)
}

impl std::fmt::Debug for WholeChars {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("WholeChars")
    }
}
