//! Zeroed memory for a hash table, on huge pages where the system has them.
//!
//! A table is read at random, so on small pages most lookups would also miss the address cache,
//! and filling it would take a fault for every 4 KB.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

pub(super) enum Pages<T> {
    Mapped { map: MmapMut, start: usize, bytes: usize },
    Heap(Vec<T>),
}

impl<T: Pod> Pages<T> {
    pub(super) fn zeroed(len: usize) -> Self {
        let bytes = len * size_of::<T>();
        // The slack lets the table start on a huge page. It is never touched, so it takes no memory.
        let slack = if bytes >= HUGE_PAGE { HUGE_PAGE } else { 0 };
        let Ok(map) = MmapMut::map_anon(bytes + slack) else { return Self::Heap(vec![T::zeroed(); len]) };
        #[cfg(target_os = "linux")]
        if slack > 0 {
            // Only advice: the table works without it.
            let _ = map.advise(memmap2::Advice::HugePage);
        }
        let start = map.as_ptr().addr().wrapping_neg() % slack.max(1);
        Self::Mapped { map, start, bytes }
    }
}

impl<T: Pod> Deref for Pages<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Mapped { map, start, bytes } => bytemuck::cast_slice(&map[*start..][..*bytes]),
            Self::Heap(items) => items,
        }
    }
}

impl<T: Pod> DerefMut for Pages<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Mapped { map, start, bytes } => bytemuck::cast_slice_mut(&mut map[*start..][..*bytes]),
            Self::Heap(items) => items,
        }
    }
}
