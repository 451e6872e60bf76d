//! Lists of ids as decimal text. The standard ways take longer than encoding or decoding the tokens does.

/// Appends the ids, with `separator` between them.
pub fn write(ids: &[u32], separator: u8, out: &mut Vec<u8>) {
    out.reserve(ids.len() * 7);
    for &id in ids {
        if id < 10_000_000 {
            // Copying a fixed number of bytes and taking some back is quicker than a copy of any length.
            let digits = eight_digits(id);
            let zeros = (digits.trailing_zeros() / 8).min(7);
            let text = (digits | u64::from_le_bytes([b'0'; 8])) >> 8 | u64::from(separator) << 56;
            out.extend_from_slice(&(text >> (8 * (zeros - 1))).to_le_bytes());
            out.truncate(out.len() - (zeros as usize - 1));
        } else {
            out.extend(id.to_string().bytes().chain([separator]));
        }
    }
    out.truncate(out.len() - usize::from(!ids.is_empty()));
}

/// A number's digits, one in each byte and the first in the lowest. Each step halves all the groups at once, and divides by
/// multiplying: `00123456` becomes `0012 3456`, then `00 12 34 56`.
fn eight_digits(number: u32) -> u64 {
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0xF_000F_000F_000F;
    tens | (twos - 10 * tens) << 8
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
