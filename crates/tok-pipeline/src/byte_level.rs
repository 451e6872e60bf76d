//! GPT-2's printable alphabet, in which tokenizer.json spells byte-level tokens: a space is `Ġ`.
//!
//! The bytes that print in Latin-1 stand for themselves. The other 68 take U+0100 onwards, in order.

/// The character that stands for a byte.
pub(crate) fn to_char(byte: u8) -> char {
    let nth_unprintable = match byte {
        0..=0x20 => byte,
        0x7F..=0xA0 => byte - 0x7F + 33,
        0xAD => 67,
        _ => return byte.into(),
    };
    char::from_u32(0x100 + u32::from(nth_unprintable)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// The byte that a character stands for, if it is in the alphabet.
fn to_byte(c: char) -> Option<u8> {
    match u32::from(c) {
        code @ (0x21..=0x7E | 0xA1..=0xAC | 0xAE..=0xFF) => Some(code as u8),
        code @ 0x100..=0x120 => Some((code - 0x100) as u8),
        code @ 0x121..=0x142 => Some((code - 0x121 + 0x7F) as u8),
        0x143 => Some(0xAD),
        _ => None,
    }
}

/// Bytes, spelled in the alphabet.
pub fn encode(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| to_char(byte)).collect()
}

/// The bytes that a token spells, if all of it is in the alphabet.
pub fn decode(token: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(token.len());
    for c in std::str::from_utf8(token).ok()?.chars() {
        bytes.push(to_byte(c)?);
    }
    Some(bytes)
}
