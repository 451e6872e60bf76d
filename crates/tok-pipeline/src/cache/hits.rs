//! The loops that every word goes through: making its key, looking in its home slot, and copying its tokens out.
//!
//! This is the crate's only `unsafe` code. No branch here depends on a word's length, on whether it is cached, or on
//! how many tokens it has.

#![allow(unsafe_code)]

use std::ops::Range;

use super::entry::{Block, Entry, INLINE, LAST_VALUE, SHORT, count_of, unpack_span};
use super::table::{Key, Slot, Table, entry_of};
use crate::output::Output;

/// How many slots are prefetched before the first is read. They all fit the first-level cache.
const RUN: usize = 128;
/// In a block of so few words each wait for memory counts, so a key's other cache line is asked for with its first.
const FEW: usize = 32;

/// Makes keys. The top byte of one says what it is: 0x80 plus the length for a short word, and 0xC0 for a long one.
#[derive(Clone)]
pub(super) struct Keys {
    /// By a word's length, the bits of 16 loaded bytes to keep, and the bits to flip.
    shapes: [[[u64; 2]; 2]; SHORT + 2],
    hasher: ahash::RandomState,
}

impl Keys {
    pub(super) fn new() -> Self {
        let hasher = ahash::RandomState::new();
        let seed = (u128::from(hasher.hash_one(0)) << 64 | u128::from(hasher.hash_one(1))) >> 8;
        let halves = |bits: u128| [bits as u64, (bits >> 64) as u64];
        let shapes = std::array::from_fn(|len| match len {
            ..=SHORT => [halves((1 << (8 * len)) - 1), halves(seed | (0x80 | len as u128) << 120)],
            _ => [[0; 2], [u64::MAX; 2]],
        });
        Self { shapes, hasher }
    }

    /// A long word's key holds its length and its hash.
    #[inline(always)]
    pub(super) fn of(&self, text: &[u8], word: Range<usize>) -> Key {
        match word.len() {
            len @ ..=SHORT => self.short(sixteen_bytes(text, word.start), len),
            len => Key([self.hasher.hash_one(&text[word]), 0xC0_9E37_79B9_7F00 << 8 | len as u64]),
        }
    }

    /// For a long word, a key that no slot has.
    #[inline(always)]
    fn short(&self, bytes: u128, len: usize) -> Key {
        let [keep, flip] = self.shapes[len.min(SHORT + 1)];
        Key([bytes as u64 & keep[0] ^ flip[0], (bytes >> 64) as u64 & keep[1] ^ flip[1]])
    }
}

#[inline(always)]
fn sixteen_bytes(text: &[u8], start: usize) -> u128 {
    if start < text.len().saturating_sub(15) {
        // SAFETY: the 16 bytes from `start` on are inside `text`.
        return u128::from_le(unsafe { text.as_ptr().add(start).cast::<u128>().read_unaligned() });
    }
    last_bytes(text, start)
}

#[inline(always)]
fn last_bytes(text: &[u8], start: usize) -> u128 {
    match text.last_chunk() {
        Some(&last) => u128::from_le_bytes(last) >> (8 * (start + 16 - text.len()) % 128),
        None => few_bytes(&text[start..]),
    }
}

#[cold]
fn few_bytes(text: &[u8]) -> u128 {
    text.iter().rev().fold(0, |bytes, &byte| bytes << 8 | u128::from(byte))
}

#[inline(always)]
pub(super) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch is a hint that never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = address;
}

/// Working memory for looking in home slots.
pub(super) struct Probes {
    run: [Probe; RUN],
    elsewhere: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
#[repr(align(16))]
struct Probe {
    key: Key,
    /// Where the key's home slot starts in the table, in bytes.
    home: usize,
}

impl Default for Probes {
    fn default() -> Self {
        Self { run: [Probe::default(); RUN], elsewhere: Vec::new() }
    }
}

impl Probes {
    /// Puts the entry of each word's home slot in `found`, and returns the words for which that is another's.
    #[inline]
    pub(super) fn at_home(
        &mut self,
        table: &Table,
        keys: &Keys,
        block: Block<'_>,
        found: &mut [Entry],
    ) -> &[usize] {
        let (slots, len, mut count) = (table.slots(), block.starts.len(), 0);
        assert!(slots.len().is_power_of_two());
        self.elsewhere.resize(self.elsewhere.len().max(len), 0);
        for first in (0..len).step_by(RUN) {
            let (words, run) = (first..len.min(first + RUN), &mut self.run[..RUN.min(len - first)]);
            let (starts, ends) = (&block.starts[words.clone()], &block.ends[words.clone()]);
            make_probes(keys, block.text.as_bytes(), starts, ends, slots, run);
            if len <= FEW {
                run.iter().for_each(|probe| prefetch(slots.as_ptr().wrapping_byte_add(probe.home ^ 64)));
            }
            // SAFETY: `make_probes` has just made these probes for these slots, whose number is a power of two.
            count += unsafe { compare(run, slots, first, &mut found[words], &mut self.elsewhere[count..]) };
        }
        &self.elsewhere[..count]
    }
}

// The next two loops are functions of their own so that each has all the registers.

/// Makes the words' probes, and starts loading their slots.
#[inline(never)]
fn make_probes(
    keys: &Keys,
    text: &[u8],
    starts: &[usize],
    ends: &[usize],
    slots: &[Slot],
    run: &mut [Probe],
) {
    let mask = size_of_val(slots).wrapping_sub(size_of::<Slot>());
    for ((&start, &end), probe) in starts.iter().zip(ends).zip(run) {
        let key = keys.short(sixteen_bytes(text, start), end.wrapping_sub(start));
        *probe = Probe { key, home: key.hash() & mask };
        prefetch(slots.as_ptr().wrapping_byte_add(probe.home));
    }
}

/// Lists the words, counted from `first`, whose key isn't in its home slot. Returns how many they are.
///
/// # Safety
/// Each probe's `home` must be the start of one of `slots`.
#[inline(never)]
unsafe fn compare(
    run: &[Probe],
    slots: &[Slot],
    first: usize,
    found: &mut [Entry],
    elsewhere: &mut [usize],
) -> usize {
    let (elsewhere, mut count) = (&mut elsewhere[..run.len()], 0);
    for (at, (probe, found)) in run.iter().zip(found).enumerate() {
        // SAFETY: `count` is at most `at`, and the caller vouches for `home`.
        let slot = unsafe {
            *elsewhere.get_unchecked_mut(count) = first + at;
            &*slots.as_ptr().byte_add(probe.home)
        };
        *found = entry_of(slot);
        count += usize::from(!probe.key.is_in(slot));
    }
    count
}

/// Appends the tokens of `entries` for as long as they are inline and there is room, and returns how many that was.
/// Each writes all that an entry can hold, and then advances by its true count.
#[inline]
pub(super) fn copy_inline<const SPANS: bool>(entries: &[Entry], starts: &[usize], out: &mut Output) -> usize {
    // A caller's buffer that is large enough for the true count should not be made to grow.
    let fitting = (out.ids.capacity() - out.ids.len()) / INLINE as usize;
    let entries = &entries[..entries.len().min(fitting.max(4))];
    let room = entries.len() * INLINE as usize;
    out.ids.reserve(room);
    if SPANS {
        out.spans.reserve(room);
        out.words.reserve(room);
    }
    let ids = out.ids.spare_capacity_mut().as_mut_ptr().cast::<u32>();
    let spans = out.spans.spare_capacity_mut().as_mut_ptr().cast::<Range<usize>>();
    let words = out.words.spare_capacity_mut().as_mut_ptr().cast::<u32>();

    let mut written = 0;
    let stop = entries.iter().enumerate().position(|(at, &entry)| {
        let count = count_of(&entry);
        if count > INLINE {
            return true;
        }
        let start = if SPANS { starts[at] } else { 0 };
        // SAFETY: each word writes at most `INLINE` items from `written` on and adds at most `INLINE` to it,
        // so all writes lie within the `room` reserved in each buffer that is written.
        unsafe {
            if SPANS {
                for (at, (id, packed)) in [(entry[0], entry[1]), (entry[2], entry[3])].into_iter().enumerate()
                {
                    let (span, starts_word) = unpack_span(packed, start);
                    ids.add(written + at).write(id);
                    spans.add(written + at).write(span);
                    words.add(written + at).write(starts_word);
                }
            } else {
                let keep: [u64; 2] = bytemuck::cast([u32::MAX, u32::MAX, u32::MAX, LAST_VALUE]);
                let [low, high]: [u64; 2] = bytemuck::cast(entry);
                ids.add(written).cast::<[u64; 2]>().write_unaligned([low & keep[0], high & keep[1]]);
            }
        }
        written += if SPANS { count / 2 } else { count } as usize;
        false
    });
    // SAFETY: the first `written` spare items of each buffer were written above.
    unsafe {
        out.ids.set_len(out.ids.len() + written);
        if SPANS {
            out.spans.set_len(out.spans.len() + written);
            out.words.set_len(out.words.len() + written);
        }
    }
    stop.unwrap_or(entries.len())
}
