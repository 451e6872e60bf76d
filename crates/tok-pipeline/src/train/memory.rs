//! Keeps training within [`Config::max_memory`].
//!
//! What learning takes depends on the words: many times their counts, and several times more for Chinese than for
//! English. So the trainer keeps account and stops when it is over, and is run again on fewer words.

use tok_models::Error::OverMemory;
use tok_models::train::{Dropped, WordCounts};

use super::total::Total;
use super::{Config, Kind};
use crate::Error;
use crate::spec::Spec;

/// The part of the floor that goes to the words, so that even a small bound can fill a vocabulary.
const ALLOWANCE: usize = 16 << 20;
/// The counts are kept for another try, copied for this one, and may be spelled in ids.
const COPIES: usize = 3;

/// The most bytes for the counts while the text is read. The allocator may not give them back for learning.
pub(super) fn for_counting(max_memory: usize) -> usize {
    max_memory.min(max_memory.saturating_add(ALLOWANCE) / 3)
}

/// Calls `attempt` on as many of the words as fit. Returns its result, how many those were, and what was dropped.
pub(super) fn learn(
    mut config: Config,
    mut total: Total,
    mut attempt: impl FnMut(&Config, WordCounts) -> Result<Spec, Error>,
) -> Result<(Spec, usize, Dropped), Error> {
    let Some(budget) = config.max_memory.map(|bytes| bytes.saturating_add(ALLOWANCE)) else {
        let (words, counts) = (total.counts.len(), std::mem::take(&mut total.counts));
        return Ok((attempt(&config, total.with_alphabet(counts))?, words, total.dropped));
    };
    let mut room = budget / if matches!(config.kind, Kind::WordLevel) { COPIES } else { 2 * COPIES };
    loop {
        total.shrink_to(room);
        // A copy has no spare capacity.
        total.counts = total.counts.iter().collect();
        let held = total.counts.memory();
        config.options.max_memory = Some(budget - COPIES * held);
        match attempt(&config, total.with_alphabet(total.counts.clone())) {
            // Dropping words also leaves more of the budget to the trainer.
            Err(Error::Model(OverMemory { needed, .. })) if held > 0 => {
                room = (held as f64 * (budget as f64 / (needed + COPIES * held) as f64).min(0.85)) as usize;
            }
            outcome => return Ok((outcome?, total.counts.len(), total.dropped)),
        }
    }
}
