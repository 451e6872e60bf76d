//! Lays a trie out as a double array, in time that is linear in the tokens' length but for sorting.
//!
//! The libraries' builders search for the tightest fit, which was most of the time to load a large vocabulary.
//! Here a search for room never goes far back, and tests 64 bases at a time.

use super::layout::{ID_SHIFT, NO_TOKEN, codes_of, label_bits};
use crate::Error;

/// About a hundred times what the largest vocabularies in use need.
const MAX_UNITS: usize = 1 << 26;
/// How far before the last fit the next search starts, to fill the gaps that were left.
const LOOK_BACK: usize = 192;

/// A token on its way down the trie.
struct Key<'a> {
    rest: &'a str,
    id: u32,
    /// The code of the character that was last taken from `rest`, or 0 once there was none to take.
    code: u32,
}

pub(super) fn bytes<'a>(tokens: impl Iterator<Item = (u32, &'a str)>) -> Result<Vec<u8>, Error> {
    let mut keys: Vec<Key<'_>> = tokens.map(|(id, rest)| Key { rest, id, code: 0 }).collect();
    let chars = commonest_first(&keys);
    let (codes, label_bits) = (codes_of(&chars), label_bits(chars.len()));
    let (empty, most) =
        ((1 << label_bits) - 1, (MAX_UNITS as u64).min(1 << (ID_SHIFT - label_bits)) as usize);

    let (mut units, mut room) = (vec![empty], Room::default());
    let (mut pending, mut labels) = (vec![(0, 0..keys.len())], Vec::new());
    while let Some((at, range)) = pending.pop() {
        let keys = &mut keys[range.clone()];
        for key in &mut *keys {
            let mut rest = key.rest.chars();
            key.code = rest.next().map_or(0, |c| codes[c as usize]);
            key.rest = rest.as_str();
        }
        keys.sort_unstable_by_key(|key| key.code);
        let (ended, longer) = keys.split_at(keys.iter().take_while(|key| key.code == 0).count());
        let children = longer.chunk_by(|a, b| a.code == b.code);
        labels.clear();
        labels.extend(children.clone().map(|child| child[0].code as usize));

        let base = room.take(&labels);
        let end = base + labels.last().unwrap_or(&0) + 1;
        if end > most {
            return Err(Error::Invalid(format!("the tokens need a trie of more than {most} nodes")));
        }
        units.resize(units.len().max(end), empty);
        let id = ended.iter().map(|key| key.id).max().unwrap_or(NO_TOKEN);
        units[at] |= u64::from(id) << ID_SHIFT | (base as u64) << label_bits;
        let mut start = range.start + ended.len();
        for (child, &label) in children.zip(&labels) {
            units[base + label] = label as u64;
            pending.push((base + label, start..start + child.len()));
            start += child.len();
        }
    }
    units.extend(chars.iter().map(|&c| u64::from(c)).chain([chars.len() as u64]));
    Ok(units.into_iter().map(u64::to_le_bytes).collect::<Vec<_>>().into_flattened())
}

/// Low codes for common characters keep a node's children close together.
fn commonest_first(keys: &[Key<'_>]) -> Vec<char> {
    let (mut counts, mut chars) = (vec![0u32; char::MAX as usize + 1], Vec::new());
    for c in keys.iter().flat_map(|key| key.rest.chars()) {
        if counts[c as usize] == 0 {
            chars.push(c);
        }
        counts[c as usize] += 1;
    }
    chars.sort_unstable_by_key(|&c| (std::cmp::Reverse(counts[c as usize]), c));
    chars
}

/// Which units and bases are taken.
#[derive(Default)]
struct Room {
    units: Bits,
    bases: Bits,
    /// Where the first child was last put, by the logarithm of the number of children. Nodes with many move
    /// ahead, and those with few fill in behind them.
    cursors: [usize; 22],
}

impl Room {
    /// A base of its own for a node with these labels, which rise. A leaf gets 0, which has no children.
    fn take(&mut self, labels: &[usize]) -> usize {
        let Some(&first) = labels.first() else { return 0 };
        let cursor = &mut self.cursors[labels.len().ilog2() as usize];
        let mut from = cursor.saturating_sub(first + LOOK_BACK).max(1);
        let base = loop {
            let clear = |free: u64, label: &usize| {
                Some(free & !self.units.from(from + label)).filter(|&free| free != 0)
            };
            match labels.iter().try_fold(!self.bases.from(from), clear) {
                Some(free) => break from + free.trailing_zeros() as usize,
                None => from += 64,
            }
        };
        *cursor = (*cursor).max(base + first);
        self.bases.set(base);
        labels.iter().for_each(|label| self.units.set(base + label));
        base
    }
}

#[derive(Default)]
struct Bits(Vec<u64>);

impl Bits {
    fn set(&mut self, at: usize) {
        self.0.resize(self.0.len().max(at / 64 + 1), 0);
        self.0[at / 64] |= 1 << (at % 64);
    }

    /// The 64 bits from `at` on.
    fn from(&self, at: usize) -> u64 {
        let word = |at: usize| u128::from(self.0.get(at).copied().unwrap_or(0));
        ((word(at / 64 + 1) << 64 | word(at / 64)) >> (at % 64)) as u64
    }
}
