//! Zeroed memory for a hash table, on huge pages where the system has them.
//!
//! A table is read at random, so on small pages most lookups would also miss the address cache,
//! and filling it would take a fault for every 4 KB.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

/// A fixed number of items that start as zeros.
pub(crate) struct Pages<T>(Memory<T>);

enum Memory<T> {
    Mapped { map: MmapMut, start: usize, bytes: usize },
    Heap(Vec<T>),
}

impl<T: Pod> Pages<T> {
    /// Room for `len` items.
    pub(crate) fn zeroed(len: usize) -> Self {
        let bytes = len * size_of::<T>();
        // The slack lets the table start on a huge page. It is never touched, so it takes no memory.
        let align = if bytes >= HUGE_PAGE / 2 { HUGE_PAGE } else { 1 };
        #[allow(unexpected_cfgs, reason = "cargo-fuzz sets it, and its sanitizer watches only the heap")]
        let Some(map) = MmapMut::map_anon(bytes.max(align) + align).ok().filter(|_| !cfg!(fuzzing)) else {
            return Self(Memory::Heap(vec![T::zeroed(); len]));
        };
        let start = map.as_ptr().addr().wrapping_neg() % align;
        #[cfg(target_os = "linux")]
        if align > 1 {
            // Only advice: the table works without it.
            let _ = map.advise_range(memmap2::Advice::HugePage, start, bytes.max(align));
        }
        Self(Memory::Mapped { map, start, bytes })
    }
}

impl<T: Pod> Deref for Pages<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Memory::Mapped { map, start, bytes } => bytemuck::cast_slice(&map[*start..][..*bytes]),
            Memory::Heap(items) => items,
        }
    }
}

impl<T: Pod> DerefMut for Pages<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Memory::Mapped { map, start, bytes } => bytemuck::cast_slice_mut(&mut map[*start..][..*bytes]),
            Memory::Heap(items) => items,
        }
    }
}
