//! The one setting of the C library's allocator that the command changes.

#![allow(unsafe_code)]

/// Makes freed tables go back to the system, so that the process holds little more than it uses.
///
/// Once glibc has freed a large block, it takes the next ones from its heap, where each table that grows leaves a hole. Naming
/// its first threshold turns that off.
pub fn return_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes no pointer, and sets the number under the allocator's lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
    }
}
