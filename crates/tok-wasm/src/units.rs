//! JavaScript's places in a text.

/// From a place in a text's bytes to the same in its UTF-16 units.
pub fn in_units(text: &str) -> impl Fn(usize) -> u32 {
    let units = |before: &mut u32, byte: u8| {
        *before += u32::from(byte >> 6 != 0b10) + u32::from(byte >= 0xF0);
        Some(*before)
    };
    let table: Vec<u32> = if text.is_ascii() {
        Vec::new()
    } else {
        [0].into_iter().chain(text.bytes().scan(0, units)).collect()
    };
    move |at| table.get(at).copied().unwrap_or(at as u32)
}
