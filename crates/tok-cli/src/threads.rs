//! How many threads to start.

use std::num::{NonZeroU16, NonZeroUsize};

use anyhow::{Context, Result};

/// More threads than this for each core only take memory.
const PER_CORE: usize = 4;

/// Sets up the thread pool with as many of the threads that were asked for as are of use and fit.
pub fn start(asked: Option<NonZeroU16>) -> Result<()> {
    let from_environment = || std::env::var("RAYON_NUM_THREADS").ok()?.parse().ok();
    let (asked, affordable) = (asked.map(NonZeroUsize::from).or_else(from_environment), affordable());
    // The default pool starts only when a command needs it.
    if asked.is_none() && affordable.is_none() {
        return Ok(());
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads =
        asked.map_or(cores, usize::from).min(PER_CORE * cores).min(affordable.unwrap_or(usize::MAX));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
    pool.with_context(|| format!("can't start {threads} threads; ask for fewer with --threads N"))
}

/// How many fit under `ulimit -v` or `-d`. An allocation that fails ends the process, so this must be known first.
#[cfg(target_os = "linux")]
fn affordable() -> Option<usize> {
    use rustix::process::{Resource, getrlimit};
    // A thread's stack, its word caches and its arena in the allocator take half of this.
    const PER_THREAD: u64 = 256 << 20;
    let limit =
        [Resource::As, Resource::Data].into_iter().filter_map(|kind| getrlimit(kind).current).min()?;
    usize::try_from((limit / PER_THREAD).max(1)).ok()
}

#[cfg(not(target_os = "linux"))]
fn affordable() -> Option<usize> {
    None
}
