//! Vocabularies and merges as flat little-endian arrays, for `.tok` files and the built-in vocabularies.
//! The build script shares this file.

use crate::{Merge, Vocab};

/// The length that stands for an id with no token.
const HOLE: u16 = u16::MAX;

/// Each token's length in 16 bits, and all the tokens joined.
pub(crate) fn write_vocab(vocab: &Vocab) -> [Vec<u8>; 2] {
    let length = |id: usize| vocab.token(id as u32).map_or(HOLE, |token| token.len() as u16);
    let mut bytes = Vec::new();
    vocab.iter().for_each(|(_, token)| bytes.extend_from_slice(token));
    [(0..vocab.len()).flat_map(|id| length(id).to_le_bytes()).collect(), bytes]
}

pub(crate) fn read_vocab(lengths: &[u8], bytes: &[u8]) -> Result<Vocab, String> {
    let lengths = items(lengths, "token lengths")?
        .map(u16::from_le_bytes)
        .map(|len| (len != HOLE).then_some(len.into()));
    Vocab::from_joined(bytes.to_vec(), lengths).map_err(|error| error.to_string())
}

/// Left, right and result, in 32 bits each.
pub(crate) fn write_merges(merges: &[Merge]) -> Vec<u8> {
    merges
        .iter()
        .flat_map(|merge| [merge.left, merge.right, merge.result])
        .flat_map(u32::to_le_bytes)
        .collect()
}

pub(crate) fn read_merges(bytes: &[u8]) -> Result<Vec<Merge>, String> {
    let merge = |item: [u8; 12]| {
        let id = |at: usize| u32::from_le_bytes([item[at], item[at + 1], item[at + 2], item[at + 3]]);
        Merge { left: id(0), right: id(4), result: id(8) }
    };
    Ok(items(bytes, "merges")?.map(merge).collect())
}

/// The `N`-byte items of an array.
pub(crate) fn items<'a, const N: usize>(
    bytes: &'a [u8],
    what: &str,
) -> Result<impl Iterator<Item = [u8; N]> + use<'a, N>, String> {
    match bytes.as_chunks::<N>() {
        (items, []) => Ok(items.iter().copied()),
        _ => Err(format!("the {what} take {} bytes, which is not a multiple of {N}", bytes.len())),
    }
}
