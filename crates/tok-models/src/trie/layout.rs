//! How a unit is packed, which the builder and the walker agree on.

/// The id of a node that is no token. A unit holds the id in its top 21 bits, then the base, then the label.
pub(crate) const NO_TOKEN: u32 = (1 << 21) - 1;

pub(super) const ID_SHIFT: u32 = 43;

/// A label of all ones marks an empty unit.
pub(super) fn label_bits(chars: usize) -> u32 {
    (chars + 1).ilog2() + 1
}

pub(super) fn codes_of(chars: &[char]) -> Vec<u32> {
    let mut codes = vec![0; chars.iter().max().map_or(0, |&last| last as usize + 1)];
    (1..).zip(chars).for_each(|(code, &c)| codes[c as usize] = code);
    codes
}
