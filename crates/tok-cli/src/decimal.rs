//! Lists of ids as decimal text. The standard ways take longer than encoding or decoding the tokens does.

/// The ids of any usual vocabulary are below this, and so have at most six digits.
const SHORT: u32 = 1_000_000;

/// The three digits of each number, one in each byte and the first in the lowest.
static DIGITS: [u32; 1000] = {
    let mut digits = [0; 1000];
    let mut number = 0;
    while number < 1000 {
        digits[number as usize] = (number / 100) | (number / 10 % 10) << 8 | (number % 10) << 16;
        number += 1;
    }
    digits
};

/// Appends the ids, with `separator` between them.
pub fn write(ids: &[u32], separator: u8, out: &mut Vec<u8>) {
    if ids.iter().fold(true, |all, &id| all & (id < SHORT)) {
        write_short(ids, separator, out);
    } else {
        out.extend(ids.iter().flat_map(|id| id.to_string().into_bytes().into_iter().chain([separator])));
    }
    out.truncate(out.len() - usize::from(!ids.is_empty()));
}

/// Puts `separator` after each id. It stores eight bytes for each and lets the next overwrite those that are too many, which
/// is quicker than a copy of any length.
fn write_short(ids: &[u32], separator: u8, out: &mut Vec<u8>) {
    let to_text = u64::from_le_bytes([b'0', b'0', b'0', b'0', b'0', b'0', separator, 0]);
    let mut end = out.len();
    out.resize(end + 7 * ids.len() + 1, 0);
    let room = out.as_mut_slice();
    for &id in ids {
        let digits = u64::from(DIGITS[id as usize / 1000]) | u64::from(DIGITS[id as usize % 1000]) << 24;
        // The last digit stays even if it is 0.
        let leading_zeros = (digits | 1 << 40).trailing_zeros() / 8;
        let text = (digits | to_text) >> (8 * leading_zeros);
        room[end..end + 8].copy_from_slice(&text.to_le_bytes());
        end += 7 - leading_zeros as usize;
    }
    out.truncate(end);
}

/// The ids of a list that is just as [`write`] gives it, with spaces or commas.
pub fn read(list: &str) -> Option<Vec<u32>> {
    let mut ids = Vec::with_capacity(list.len() / 4);
    let (mut id, mut digits) = (0, 0);
    for byte in list.bytes().chain([b' ']) {
        match byte {
            b'0'..=b'9' if digits < 9 => (id, digits) = (id * 10 + u32::from(byte - b'0'), digits + 1),
            b' ' | b',' if digits > 0 => {
                ids.push(id);
                (id, digits) = (0, 0);
            }
            _ => return None,
        }
    }
    Some(ids)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_library() {
        let edges = (0..10).flat_map(|power| [10u32.pow(power) - 1, 10u32.pow(power)]).chain([u32::MAX]);
        let ids = Vec::from_iter((0..300_000).chain((0..10_100_000).step_by(997)).chain(edges));
        for ids in ids.chunks(5).chain([&[][..]]) {
            let (expected, mut out) =
                (Vec::from_iter(ids.iter().map(u32::to_string)).join(","), b"[".to_vec());
            write(ids, b',', &mut out);
            assert_eq!(&out[1..], expected.as_bytes());
            let is_plain = !ids.is_empty() && ids.iter().all(|&id| id < 1_000_000_000);
            assert_eq!(read(&expected).as_deref(), is_plain.then_some(ids));
        }
    }
}
