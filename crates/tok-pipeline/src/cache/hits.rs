//! The loops that every word goes through: looking in its home slot, and copying its tokens out.
//!
//! No branch here depends on a word's length, on whether it is cached, or on
//! how many tokens it has.
//!
//! Words go in runs of 64. While the slots of one run are read, those of the next are on their way from memory:
//!
//! ```text
//! make keys, start loading   | run 0 | run 1 | run 2 |
//! read slots                         | run 0 | run 1 | run 2 |
//! ```

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u32x4};
use prefetch_index::prefetch_index;

use super::block::Block;
use super::entry::{Entry, INLINE, VALUE_MASK};
use super::keys::{Key, Keys};
use super::slots::Slot;
use super::table::entry_of;
use crate::output::Output;
use crate::packed_span::unpack_span;

/// How many slots are prefetched before the first is read. Each word of a run has a bit in a mask.
const RUN: usize = 64;
/// In a block of so few words each wait for memory counts, so a key's other cache line is asked for with its first.
const FEW: usize = 32;

/// Working memory for looking in home slots.
pub(super) struct Probes([[Probe; RUN]; 2]);

#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
struct Probe {
    key: Key,
    /// Where the key's home slot starts in the table, in bytes.
    home: usize,
}

impl Default for Probes {
    fn default() -> Self {
        Self([[Probe::default(); RUN]; 2])
    }
}

impl Probes {
    /// Puts the entry of each word's home slot in `found`. The words for which that is another's go to `elsewhere`
    /// with their keys, and the rest of their slots start loading.
    #[inline]
    pub(super) fn look_at_home(
        &mut self,
        slots: &[Slot],
        keys: &Keys,
        block: Block<'_>,
        found: &mut [Entry],
        mut elsewhere: impl FnMut(usize, Key),
    ) {
        let prober = Prober::new(slots, keys, block.text.as_bytes());
        let len = block.len();
        let other_line = |probe: &Probe| prefetch_index(slots, (probe.home / size_of::<Slot>()) ^ 2);
        let [mut run, mut next] = self.0.each_mut();
        prober.make_all(block.starts, block.ends, run);
        if len <= FEW {
            run[..len].iter().for_each(other_line);
        }
        for (first, found) in (0..).step_by(RUN).zip(found[..len].chunks_mut(RUN)) {
            let later = first + found.len();
            // SAFETY: `prober` has made a probe in `run` for each of `found`.
            let mut others =
                unsafe { prober.turn(run, found, &block.starts[later..], &block.ends[later..], next) };
            while others != 0 {
                let at = others.trailing_zeros() as usize;
                others &= others - 1;
                other_line(&run[at]);
                elsewhere(first + at, run[at].key);
            }
            std::mem::swap(&mut run, &mut next);
        }
    }
}

/// Looks for the words of one text in one table.
struct Prober<'a> {
    slots: &'a [Slot],
    keys: &'a Keys,
    text: &'a [u8],
    /// The text's last 15 bytes again, with room to read past them.
    tail: [u8; 32],
}

impl<'a> Prober<'a> {
    #[inline(always)]
    fn new(slots: &'a [Slot], keys: &'a Keys, text: &'a [u8]) -> Self {
        assert!(slots.len().is_power_of_two());
        let mut tail = [0; 32];
        match text.last_chunk::<15>() {
            Some(last) => tail[..15].copy_from_slice(last),
            None => tail[..text.len()].copy_from_slice(text),
        }
        Self { slots, keys, text, tail }
    }

    /// Makes a word's probe, and starts loading its slot.
    #[inline(always)]
    fn make(&self, start: usize, end: usize) -> Probe {
        let table: &[u8] = bytemuck::cast_slice(self.slots);
        let limit = self.text.len().saturating_sub(15);
        let bytes = if start < limit {
            // SAFETY: the 16 bytes from `start` on are inside `text`.
            unsafe { &*self.text.as_ptr().add(start).cast() }
        } else {
            seldom();
            self.tail[(start - limit) % 16..].first_chunk().unwrap_or(&[0; 16])
        };
        let key = dispatch!(Level::baseline(), simd => self.keys.short(simd, bytes, end.wrapping_sub(start)));
        let home = key.hash() & table.len().wrapping_sub(size_of::<Slot>());
        prefetch_index(table, home);
        Probe { key, home }
    }

    /// Gives the entry in a probe's home slot, and returns 1 if that has its key.
    ///
    /// # Safety
    /// The probe must be from [`make`](Self::make).
    #[inline(always)]
    unsafe fn read(&self, probe: &Probe, found: &mut Entry) -> u64 {
        // SAFETY: the number of slots is a power of two, so `home` is the start of one.
        let slot = unsafe { &*self.slots.as_ptr().byte_add(probe.home) };
        *found = entry_of(slot);
        let same_bytes = dispatch!(Level::baseline(), simd => {
            let [a, b] = [&probe.key.0, &slot[..2]].map(|key| u8x16::from_slice(simd, bytemuck::cast_slice(key)));
            a.simd_eq(b).to_bitmask()
        });
        // Only a mask of 16 ones carries into the next bit.
        (same_bytes + 1) >> 16
    }

    // The loops are functions of their own so that each has all the registers.

    #[inline(never)]
    fn make_all(&self, starts: &[usize], ends: &[usize], run: &mut [Probe; RUN]) {
        starts.iter().zip(ends).zip(run).for_each(|((&start, &end), probe)| *probe = self.make(start, end));
    }

    /// Reads the slots of one run while it makes the probes of the next, which spreads the loads from memory evenly.
    /// It returns a bit for each word that isn't at home: listing those here would make each load wait for the address
    /// of the store before it.
    ///
    /// # Safety
    /// `run` must have a probe from [`make`](Self::make) for each of `found`, of which there must be some.
    #[inline(never)]
    unsafe fn turn(
        &self,
        run: &[Probe; RUN],
        found: &mut [Entry],
        starts: &[usize],
        ends: &[usize],
        next: &mut [Probe; RUN],
    ) -> u64 {
        let mut at_home = 0u64;
        if let (Some(found), Some(starts), Some(ends)) =
            (found.first_chunk_mut::<RUN>(), starts.first_chunk::<RUN>(), ends.first_chunk::<RUN>())
        {
            for at in 0..RUN {
                // SAFETY: the caller vouches for the probe.
                at_home = 2 * at_home + unsafe { self.read(&run[at], &mut found[at]) };
                next[at] = self.make(starts[at], ends[at]);
            }
        } else {
            if !starts.is_empty() {
                self.make_all(starts, ends, next);
            }
            for (probe, found) in run.iter().zip(&mut *found) {
                // SAFETY: as above.
                at_home = 2 * at_home + unsafe { self.read(probe, found) };
            }
        }
        // The first word's bit has been shifted furthest up, and belongs at the bottom.
        !at_home.reverse_bits() >> (RUN - found.len())
    }
}

/// Tells the compiler to keep a branch, and to lay it out of the way.
#[cold]
#[inline(always)]
fn seldom() {}

/// Appends the values of `entries` for as long as they are inline and there is room, and returns how many that was.
/// Each writes all that an entry can hold, and then advances by its true count.
#[inline(always)]
pub(super) fn append_inline(entries: &[Entry], values: &mut Vec<u32>) -> usize {
    let room = values.spare_capacity_mut();
    let fitting = &entries[..entries.len().min(room.len() / INLINE)];
    let room = room.as_mut_ptr();
    let mut written = 0;
    let mut is_copied = |entry: &Entry| {
        let Some(len) = entry.inline_len() else { return false };
        let kept: [u32; INLINE] = dispatch!(Level::baseline(), simd => {
            (u32x4::from_slice(simd, &entry.0) & u32x4::splat(simd, VALUE_MASK)).into()
        });
        // SAFETY: there is room for `INLINE` items for each of `fitting`, and none adds more than that to `written`.
        unsafe { room.add(written).cast::<[u32; INLINE]>().write(kept) };
        written += len;
        true
    };
    // The loop over each four is unrolled.
    let (fours, rest) = fitting.as_chunks::<4>();
    let stop_in =
        |(number, four): (usize, &[Entry; 4])| Some(4 * number + four.iter().position(|it| !is_copied(it))?);
    let stop = fours.iter().enumerate().find_map(stop_in);
    let copied = stop.unwrap_or_else(|| 4 * fours.len() + rest.iter().take_while(|it| is_copied(it)).count());
    // SAFETY: the first `written` spare items were written above.
    unsafe { values.set_len(values.len() + written) };
    copied
}

/// The same for some of a block's `words` wherever their values are, for as long as those are few. Each copies a fixed
/// number of values from its own place in `found`, `arena` or `passing`.
#[inline(never)]
pub(super) fn append_mixed(
    found: &[Entry],
    words: Range<usize>,
    arena: &[u32],
    passing: &[u32],
    values: &mut Vec<u32>,
) -> usize {
    const FIXED: usize = 16;
    // SAFETY: an entry is a transparent wrapper of `INLINE` numbers.
    let inline = unsafe { std::slice::from_raw_parts(found.as_ptr().cast::<u32>(), INLINE * found.len()) };
    let stores = [inline, arena, passing, &[]];
    let room = values.spare_capacity_mut();
    let mut written = 0;
    let mut at = words.start;
    for entry in &found[words.clone()] {
        let (store, start, len) = entry.place(at);
        let from = stores[store % 4].get(start..).and_then(<[u32]>::first_chunk::<FIXED>);
        let to = room.get_mut(written..).and_then(<[_]>::first_chunk_mut::<FIXED>);
        let (Some(from), Some(to), ..=FIXED) = (from, to, len) else { break };
        *to = from.map(|value| MaybeUninit::new(value & VALUE_MASK));
        written += len;
        at += 1;
    }
    // SAFETY: each word wrote `FIXED` items from `written` on, and added at most that many to it.
    unsafe { values.set_len(values.len() + written) };
    at - words.start
}

/// The same for tokens with spans, of the words at `starts`.
#[inline]
pub(super) fn copy_inline(entries: &[Entry], starts: &[usize], out: &mut Output) -> usize {
    const TOKENS: usize = INLINE / 2;
    let room = entries.len() * TOKENS;
    out.ids.reserve(room);
    out.spans.reserve(room);
    out.starts_piece.reserve(room);
    let ids = out.ids.spare_capacity_mut().as_mut_ptr().cast::<u32>();
    let spans = out.spans.spare_capacity_mut().as_mut_ptr().cast::<Range<usize>>();
    let flags = out.starts_piece.spare_capacity_mut().as_mut_ptr().cast::<u32>();

    let mut written = 0;
    let stop = entries.iter().zip(&starts[..entries.len()]).position(|(entry, &start)| {
        let Some(len) = entry.inline_len() else { return true };
        for (at, &[id, packed]) in entry.0.as_chunks().0.iter().enumerate() {
            let (span, starts_piece) = unpack_span(packed, start);
            // SAFETY: each word writes `TOKENS` items from `written` on and adds at most `TOKENS` to it, so all writes
            // lie within the `room` reserved in each buffer.
            unsafe {
                ids.add(written + at).write(id);
                spans.add(written + at).write(span);
                flags.add(written + at).write(starts_piece);
            }
        }
        written += len / 2;
        false
    });
    // SAFETY: the first `written` spare items of each buffer were written above.
    unsafe {
        out.ids.set_len(out.ids.len() + written);
        out.spans.set_len(out.spans.len() + written);
        out.starts_piece.set_len(out.starts_piece.len() + written);
    }
    stop.unwrap_or(entries.len())
}
