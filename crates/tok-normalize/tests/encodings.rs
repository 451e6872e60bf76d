//! Characters to code units and bytes, and back. The values are from each encoding's standard.

use tok_normalize::Encoding::{self, *};
use tok_normalize::Error;

#[test]
fn both_ways() {
    let cases: &[(Encoding, char, &[u32], &[u8])] = &[
        (Ascii, 'A', &[0x41], b"A"),
        (Latin1, 'é', &[0xE9], b"\xE9"),
        (Latin1, '\u{80}', &[0x80], b"\x80"),
        (Windows1252, '€', &[0x80], b"\x80"),
        (Utf8, '€', &[0xE2, 0x82, 0xAC], b"\xE2\x82\xAC"),
        (Utf16Le, 'A', &[0x0041], b"\x41\x00"),
        (Utf16Be, '🦀', &[0xD83E, 0xDD80], b"\xD8\x3E\xDD\x80"),
        (Utf32Le, '🦀', &[0x1F980], b"\x80\xF9\x01\x00"),
        (Utf32Be, '\u{FEFF}', &[0xFEFF], b"\x00\x00\xFE\xFF"),
    ];
    for &(encoding, c, units, bytes) in cases {
        assert_eq!(encoding.code_units(c).unwrap(), units);
        assert_eq!(encoding.encode(&c.to_string()).unwrap(), bytes);
        assert_eq!(encoding.decode(bytes).unwrap(), c.to_string());
        assert_eq!(encoding.name().parse::<Encoding>().unwrap(), encoding);
    }
}

#[test]
fn faults_are_named() {
    assert_eq!(Latin1.encode("a€").unwrap_err().to_string(), "Latin-1 can't encode '€' (U+20AC)");
    assert!(Ascii.encode("é").is_err() && Windows1252.encode("\u{80}").is_err());
    let cases: &[(Encoding, &[u8], usize)] = &[
        (Ascii, b"a\x80", 1),
        (Utf8, b"ab\xE2\x82", 2),
        (Utf16Le, b"a\0b", 2),
        (Utf16Be, b"\xD8\x3E\xDD\x80\xD8\x3E\0a", 4),
        (Utf32Le, b"a\0\0\0\0\0\x11\0", 4),
    ];
    for &(encoding, bytes, at) in cases {
        assert!(matches!(encoding.decode(bytes), Err(Error::Undecodable { position, .. }) if position == at));
    }
    assert!("ebcdic".parse::<Encoding>().unwrap_err().to_string().contains("UTF-16LE"));
}
