//! A job that shuffles: pack in order into a hidden folder, and then copy the documents out in a random order.
//!
//! That order is a function of the seed and the number of documents. It takes no memory, and can be entered at any
//! place, so both steps resume as any job does.

use std::fs;
use std::ops::Range;

use rayon::prelude::*;

use super::encode::Encoded;
use super::folder::Folder;
use super::progress::tell;
use super::writer::Writer;
use super::{InputEntry, Manifest, Monitor, Packer, Phase, Shards, job};
use crate::Error;

/// How many documents are looked up at once, and how many of their ids are then held.
const DOCUMENTS: u64 = 8192;
const TOKENS: u64 = 2 << 20;

/// Shuffles the shards that `pack_in_order` leaves in the hidden folder, unless that has been done.
pub(super) fn run(
    packer: &Packer,
    entries: Vec<InputEntry>,
    folder: &Folder,
    monitor: Monitor<'_>,
    pack_in_order: impl FnOnce(Monitor<'_>) -> Result<Manifest, Error>,
) -> Result<Manifest, Error> {
    let unshuffled = folder.unshuffled().path;
    let outcome = job::run(packer, entries, folder, monitor, |job, journal, start, monitor| {
        // Pages of a mapped file would count towards the process's memory.
        let source = Shards::new(&unshuffled, pack_in_order(monitor)?, 0)?;
        let (first, tokens) =
            job.shards.iter().fold((0, 0), |done, shard| (done.0 + shard.documents, done.1 + shard.tokens));
        let writer = Writer::new(&packer.options, folder, journal, job, start);
        copy(
            &source,
            Order::new(packer.settings.shuffle.unwrap_or(0), source.len()),
            first,
            tokens,
            writer,
            monitor,
        )?;
        job.inputs.clone_from(&source.manifest().inputs);
        Ok(())
    });
    // After a failure the folder goes only if it is empty. One that stays costs room, and nothing else.
    let _ = if outcome.is_ok() { fs::remove_dir_all(unshuffled) } else { fs::remove_dir(unshuffled) };
    outcome
}

/// Keeps a job that doesn't shuffle out of the folder of one that does.
pub(super) fn refuse_if_begun(folder: &Folder) -> Result<(), Error> {
    match folder.unshuffled().any_shard() {
        Ok(Some(_)) => Err(folder.holds("an unfinished job that shuffles")),
        _ => Ok(()),
    }
}

/// Writes the documents from the place `first` on, which `tokens` come before.
fn copy(
    source: &Shards,
    order: Order,
    first: u64,
    mut tokens: u64,
    mut writer: Writer<'_>,
    monitor: Monitor<'_>,
) -> Result<(), Error> {
    let Manifest { settings, total, .. } = source.manifest();
    let (width, mut encoded) = (settings.dtype.bytes() as u64, Encoded::default());
    for start in (first..source.len()).step_by(DOCUMENTS as usize) {
        let places: Vec<u64> = (start..source.len().min(start + DOCUMENTS)).collect();
        let find = |&place: &u64| Ok((place, source.locate(order.at(place))?));
        let found: Vec<(u64, Range<u64>)> = places.par_iter().map(find).collect::<Result<_, Error>>()?;
        let mut rest = &found[..];
        while !rest.is_empty() {
            let before = tokens;
            let count = rest.iter().position(|(_, ids)| {
                tokens += ids.end - ids.start;
                tokens - before >= TOKENS
            });
            let round;
            (round, rest) = rest.split_at(count.map_or(rest.len(), |last| last + 1));
            let pieces = round.par_iter().flat_map_iter(|(_, ids)| source.bytes(ids.clone()));
            encoded.bytes = pieces.collect::<Result<Vec<_>, _>>()?.concat();
            encoded
                .records
                .extend(round.iter().map(|(place, ids)| (*place, Ok((ids.end - ids.start) as usize))));
            writer.write(&mut encoded)?;
            tell(monitor, Phase::Shuffling, tokens * width, Some(total.tokens * width))?;
        }
    }
    writer.finish()
}

/// A random permutation of `0..len`: a Feistel network over the next power of four, applied again until its result
/// is in range. Shards depend on every constant here, so none may change.
#[derive(Clone, Copy)]
struct Order {
    keys: [u64; 12],
    half_bits: u32,
    len: u64,
}

impl Order {
    fn new(seed: u64, len: u64) -> Self {
        let mut key = seed;
        let keys = [(); 12].map(|()| {
            key = mix(key);
            key
        });
        // Halves of very few bits would mix poorly.
        Self { keys, half_bits: (u64::BITS - len.leading_zeros()).div_ceil(2).max(4), len }
    }

    fn at(&self, mut place: u64) -> u64 {
        let mask = (1 << self.half_bits) - 1;
        loop {
            let round = |(left, right): (u64, u64), key: &u64| (right, left ^ (mix(right ^ key) & mask));
            let (left, right) = self.keys.iter().fold((place >> self.half_bits, place & mask), round);
            place = left << self.half_bits | right;
            if place < self.len {
                return place;
            }
        }
    }
}

/// A step of SplitMix64.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ value >> 31
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_order_of_four_is_about_as_likely() {
        let mut counts = std::collections::BTreeMap::<_, f64>::new();
        for seed in 0..24_000 {
            *counts.entry([0, 1, 2, 3].map(|place| Order::new(seed, 4).at(place))).or_default() += 1.0;
        }
        // With 23 degrees of freedom, chi-squared is below 49.7 in 999 cases of 1,000.
        let chi_squared: f64 = counts.values().map(|count| (count - 1000.0).powi(2) / 1000.0).sum();
        assert!(counts.len() == 24 && chi_squared < 49.7, "{counts:?}");
    }
}
