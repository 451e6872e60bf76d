//! The bytes that one rendering may make, and the work that it may do.
//!
//! Every string and list pays before it grows. Nothing is paid back, so the budget bounds the sum of all values ever
//! made, and with it the memory in use.
//!
//! Whatever only reads a value, such as a search or a comparison, pays from a second account. Together with the steps,
//! the two bound the time.

use std::cell::Cell;

use crate::error::{Result, fail};

/// What a value takes besides its text. Each unit of fuel buys one.
pub const ITEM: usize = 32;

/// The work that each unit of fuel buys. One unit of work is to look at one byte of text.
const WORK_PER_FUEL: usize = 64;
/// The work of one small operation, such as looking at one entry of a dictionary.
pub const GLANCE: usize = 4;
/// How many bytes the standard library compares or counts for one unit of work.
const SKIMMED: usize = 8;

thread_local! {
    /// A rendering stays on one thread.
    static LEFT: Cell<usize> = const { Cell::new(0) };
    static WHOLE: Cell<usize> = const { Cell::new(0) };
    static WORK_LEFT: Cell<usize> = const { Cell::new(0) };
}

pub fn start(fuel: u64) {
    let fuel = usize::try_from(fuel).unwrap_or(usize::MAX);
    WHOLE.set(fuel.saturating_mul(ITEM));
    LEFT.set(WHOLE.get());
    WORK_LEFT.set(fuel.saturating_mul(WORK_PER_FUEL));
}

/// Pays for going through some bytes of text one at a time.
#[inline]
pub fn read(bytes: usize) -> Result<()> {
    WORK_LEFT.get().checked_sub(bytes).map_or_else(overworked, |left| {
        WORK_LEFT.set(left);
        Ok(())
    })
}

/// Pays for comparing or counting some bytes in bulk.
#[inline]
pub fn skim(bytes: usize) -> Result<()> {
    read(GLANCE + bytes / SKIMMED)
}

/// Pays for some small operations.
#[inline]
pub fn glance(count: usize) -> Result<()> {
    read(count.saturating_mul(GLANCE))
}

/// Pays for looking for a name among some others.
#[inline]
pub fn scan(count: usize, name: &str) -> Result<()> {
    read(scanning(count, name))
}

/// The work of looking for a name among some others.
#[inline]
pub fn scanning(count: usize, name: &str) -> usize {
    count.saturating_mul(1 + name.len() / SKIMMED)
}

#[cold]
fn overworked() -> Result<()> {
    fail("it ran out of fuel: it searches or compares too much, or the dialogue needs more")
}

#[inline]
pub fn spend(count: usize, each: usize) -> Result<()> {
    LEFT.get().checked_sub(count.saturating_mul(each)).map_or_else(exhausted, |left| {
        LEFT.set(left);
        Ok(())
    })
}

/// Fails if something of this size, which is about to be made outside the budget, couldn't be paid for.
#[inline]
pub fn afford(count: usize, each: usize) -> Result<()> {
    if count.saturating_mul(each) > WHOLE.get() { exhausted() } else { Ok(()) }
}

#[cold]
fn exhausted() -> Result<()> {
    fail("it ran out of fuel: its values grow too large, or the dialogue needs more")
}

#[inline]
pub fn spent() -> usize {
    WHOLE.get() - LEFT.get()
}
