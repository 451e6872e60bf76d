//! The hot loop: the keys of a block of words are made and their slots prefetched, and then the hits are copied out.
//!
//! This is the crate's only `unsafe` code. Every hit writes a whole slot's values and then advances by their true
//! count, so that the number of tokens in a word costs no branch.

#![allow(unsafe_code)]

use std::ops::Range;

use super::{COUNT_SHIFT, Cache, INLINE, Kind, LAST_VALUE, MAX_WORD, SHORT, hash, key_of};
use crate::engine::Output;

/// A word's key and hash.
#[derive(Clone, Copy)]
pub(crate) struct Key(pub(super) u128, pub(super) usize);

/// The keys of a block of words, and room to list the long ones.
#[derive(Default)]
pub(crate) struct Keys(Vec<Key>, Vec<usize>);

impl Keys {
    #[inline]
    pub(crate) fn get(&self, at: usize) -> Key {
        self.0[at]
    }
}

/// By a word's length, the bits of 16 loaded bytes to keep and the bits to set. A long word gets a key that no slot has.
const SHAPES: [(u128, u128); SHORT + 2] = {
    let (mut shapes, mut len) = ([(0, u128::MAX); SHORT + 2], 1);
    while len <= SHORT {
        shapes[len] = ((1 << (8 * len)) - 1, (len as u128) << 120);
        len += 1;
    }
    shapes
};

/// A token's place in its word, and whether it starts a piece, as one value.
#[inline]
pub(crate) fn pack_span(span: Range<usize>, starts_word: u32) -> u32 {
    span.start as u32 | (span.end as u32) << 8 | starts_word << 16
}

/// The reverse of [`pack_span`], for a word that starts at `base`.
#[inline(always)]
pub(crate) fn unpack_span(packed: u32, base: usize) -> (Range<usize>, u32) {
    (base + (packed & 0xFF) as usize..base + (packed >> 8 & 0xFF) as usize, packed >> 16 & 1)
}

#[inline(always)]
fn sixteen_bytes(text: &[u8], start: usize) -> u128 {
    match (text.get(start..start + 16), text.last_chunk()) {
        (Some(bytes), _) => u128::from_le_bytes(bytes.try_into().unwrap_or_default()),
        (None, Some(&last)) => u128::from_le_bytes(last) >> (8 * (start + 16 - text.len()) % 128),
        (None, None) => text[start..].iter().rev().fold(0, |bytes, &byte| bytes << 8 | u128::from(byte)),
    }
}

#[inline(always)]
fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch is a hint that never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = address;
}

impl Cache {
    /// Replaces `keys` with those of the words `text[starts[i]..ends[i]]`, and starts loading their slots.
    #[inline]
    pub(crate) fn prepare(&self, text: &[u8], starts: &[usize], ends: &[usize], kind: Kind, keys: &mut Keys) {
        let (slots, mask, seeds) = (self.slots.as_ptr(), self.slots.len() - 1, self.seeds);
        let mut longest = 0;
        keys.0.resize(starts.len(), Key(0, 0));
        for ((&start, &end), out) in starts.iter().zip(ends).zip(&mut keys.0) {
            longest = longest.max(end - start);
            let (keep, set) = SHAPES[(end - start).min(SHORT + 1)];
            let key = sixteen_bytes(text, start) & keep | set | (kind as u128) << 120;
            *out = Key(key, hash(seeds, key));
            prefetch(slots.wrapping_add(out.1 & mask));
        }
        if longest > SHORT {
            self.prepare_long(text, starts, ends, keys);
        }
    }

    /// A long word's lookup reads a slot and then a record, so each gets a pass of prefetching.
    fn prepare_long(&self, text: &[u8], starts: &[usize], ends: &[usize], Keys(keys, long): &mut Keys) {
        let mut count = 0;
        long.resize(starts.len() + 1, 0);
        for (at, (start, end)) in starts.iter().zip(ends).enumerate() {
            long[count] = at;
            count += usize::from((SHORT + 1..=MAX_WORD).contains(&(end - start)));
        }
        for &at in &long[..count] {
            keys[at].1 = self.long.hash(&text[starts[at]..ends[at]]) as usize;
            prefetch(self.long.slot_address(keys[at].1 as u32));
        }
        for &at in &long[..count] {
            prefetch(self.long.record_address(keys[at].1 as u32));
        }
    }

    /// Appends the tokens of the words from `from` on, for as long as each is whole in its home slot.
    /// Returns the first word that isn't.
    #[inline]
    pub(crate) fn copy_hits<const SPANS: bool>(
        &self,
        keys: &Keys,
        starts: &[usize],
        from: usize,
        out: &mut Output,
    ) -> usize {
        let (slots, keys, starts) = (&*self.slots, &keys.0[from..], &starts[from..keys.0.len()]);
        let mask = slots.len() - 1;
        let room = keys.len() * INLINE;
        out.ids.reserve(room);
        if SPANS {
            out.spans.reserve(room);
            out.words.reserve(room);
        }
        let ids = out.ids.spare_capacity_mut().as_mut_ptr().cast::<u32>();
        let spans = out.spans.spare_capacity_mut().as_mut_ptr().cast::<Range<usize>>();
        let words = out.words.spare_capacity_mut().as_mut_ptr().cast::<u32>();

        let (mut done, mut written) = (0, 0);
        for (&Key(key, hash), &start) in keys.iter().zip(starts) {
            // SAFETY: the table is never empty, and `hash & mask` is at most its length minus one.
            let slot = unsafe { slots.get_unchecked(hash & mask) };
            let count = (slot[7] >> COUNT_SHIFT) as usize;
            if key_of(slot) != key || count > INLINE {
                break;
            }
            // SAFETY: each word writes at most `INLINE` items from `written` on and adds at most `INLINE` to it,
            // so all writes lie within the `room` reserved in each buffer that is written.
            unsafe {
                if SPANS {
                    for (at, (id, packed)) in [(slot[4], slot[5]), (slot[6], slot[7])].into_iter().enumerate()
                    {
                        let (span, starts_word) = unpack_span(packed, start);
                        ids.add(written + at).write(id);
                        spans.add(written + at).write(span);
                        words.add(written + at).write(starts_word);
                    }
                } else {
                    let mask = [u32::MAX, u32::MAX, u32::MAX, LAST_VALUE];
                    ids.add(written)
                        .cast::<[u32; 4]>()
                        .write(std::array::from_fn(|at| slot[4 + at] & mask[at]));
                }
            }
            written += if SPANS { count / 2 } else { count };
            done += 1;
        }
        // SAFETY: the first `written` spare items of each buffer were written above.
        unsafe {
            out.ids.set_len(out.ids.len() + written);
            if SPANS {
                out.spans.set_len(out.spans.len() + written);
                out.words.set_len(out.words.len() + written);
            }
        }
        from + done
    }
}
