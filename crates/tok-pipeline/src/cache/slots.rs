//! The table's memory, on huge pages where the system has them. On small ones, most lookups would also miss the
//! processor's cache of addresses.

use memmap2::MmapMut;

/// A key, and then its entry.
pub(crate) type Slot = [u64; 4];

const HUGE_PAGE: usize = 2 << 20;

pub(crate) enum Slots {
    Mapped { map: MmapMut, start: usize, bytes: usize },
    Heap(Vec<Slot>),
}

impl Slots {
    pub(crate) fn empty(len: usize) -> Self {
        let bytes = len * size_of::<Slot>();
        let is_large = bytes >= HUGE_PAGE / 2;
        // Slack that is never touched takes no memory.
        let slack = if is_large { 2 * HUGE_PAGE } else { 0 };
        #[allow(unexpected_cfgs, reason = "cargo-fuzz sets it, and its sanitizer watches only the heap")]
        let map = MmapMut::map_anon(bytes + slack).ok().filter(|_| !cfg!(fuzzing));
        let Some(map) = map else { return Self::Heap(vec![[0; 4]; len]) };
        let start = if is_large { map.as_ptr().align_offset(HUGE_PAGE) } else { 0 };
        #[cfg(target_os = "linux")]
        if is_large {
            // Only advice: the table works without it.
            let _ = map.advise_range(memmap2::Advice::HugePage, start, bytes.max(HUGE_PAGE));
        }
        Self::Mapped { map, start, bytes }
    }

    #[inline]
    pub(crate) fn get(&self) -> &[Slot] {
        match self {
            Self::Mapped { map, start, bytes } => bytemuck::cast_slice(&map[*start..][..*bytes]),
            Self::Heap(slots) => slots,
        }
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut [Slot] {
        match self {
            Self::Mapped { map, start, bytes } => bytemuck::cast_slice_mut(&mut map[*start..][..*bytes]),
            Self::Heap(slots) => slots,
        }
    }
}
