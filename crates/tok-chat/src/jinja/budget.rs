//! The bytes that one rendering may make.
//!
//! Every string and list pays before it grows. Nothing is paid back, so the budget bounds the sum of all values ever
//! made, and with it the memory in use.

use std::cell::Cell;

use super::fault::{Result, fail};

/// What a value takes besides its text. Each unit of fuel buys one.
pub const ITEM: usize = 32;

thread_local! {
    /// A rendering stays on one thread.
    static LEFT: Cell<usize> = const { Cell::new(0) };
    static WHOLE: Cell<usize> = const { Cell::new(0) };
}

pub fn start(fuel: u64) {
    WHOLE.set(usize::try_from(fuel).unwrap_or(usize::MAX).saturating_mul(ITEM));
    LEFT.set(WHOLE.get());
}

#[inline]
pub fn spend(count: usize, each: usize) -> Result<()> {
    LEFT.get().checked_sub(count.saturating_mul(each)).map_or_else(exhausted, |left| {
        LEFT.set(left);
        Ok(())
    })
}

/// Fails if something of this size, which is about to be made outside the budget, couldn't be paid for.
pub fn afford(count: usize, each: usize) -> Result<()> {
    if count.saturating_mul(each) > WHOLE.get() { exhausted() } else { Ok(()) }
}

fn exhausted() -> Result<()> {
    fail("it ran out of fuel: its values grow too large, or the dialogue needs more")
}

pub fn spent() -> usize {
    WHOLE.get() - LEFT.get()
}
