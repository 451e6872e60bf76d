//! Character encodings: from a character to its code units and bytes, and back.

use std::fmt;
use std::str::FromStr;

use encoding_rs::WINDOWS_1252;

use crate::Error;

/// A way to write characters as bytes. No byte-order mark is written, and none is taken off.
///
/// ```
/// use tok_normalize::Encoding;
///
/// let utf16: Encoding = "utf-16le".parse()?;
/// assert_eq!(utf16.code_units('A')?, [0x0041]);
/// assert_eq!(utf16.encode("A")?, [0x41, 0x00]);
/// assert_eq!(utf16.decode(&[0x41, 0x00])?, "A");
/// # Ok::<(), tok_normalize::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// U+0000 to U+007F, a byte each.
    Ascii,
    /// ISO 8859-1: U+0000 to U+00FF, a byte each.
    Latin1,
    /// Latin-1 with `€`, curly quotes and others in 0x80 to 0x9F. Its five unused bytes stay control
    /// characters, as on Windows and in browsers.
    Windows1252,
    /// One to four bytes a character.
    Utf8,
    /// One or two 16-bit units a character, low byte first.
    Utf16Le,
    /// One or two 16-bit units a character, high byte first.
    Utf16Be,
    /// One 32-bit unit a character, low byte first.
    Utf32Le,
    /// One 32-bit unit a character, high byte first.
    Utf32Be,
}

impl Encoding {
    pub(crate) const ALL: [Self; 8] = [
        Self::Ascii,
        Self::Latin1,
        Self::Windows1252,
        Self::Utf8,
        Self::Utf16Le,
        Self::Utf16Be,
        Self::Utf32Le,
        Self::Utf32Be,
    ];

    /// The usual name, such as `UTF-16LE`. Parsing ignores case, hyphens, underscores and spaces.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ascii => "ASCII",
            Self::Latin1 => "Latin-1",
            Self::Windows1252 => "Windows-1252",
            Self::Utf8 => "UTF-8",
            Self::Utf16Le => "UTF-16LE",
            Self::Utf16Be => "UTF-16BE",
            Self::Utf32Le => "UTF-32LE",
            Self::Utf32Be => "UTF-32BE",
        }
    }

    /// The bytes in one code unit: 1, 2 or 4.
    pub fn unit_size(self) -> usize {
        match self {
            Self::Ascii | Self::Latin1 | Self::Windows1252 | Self::Utf8 => 1,
            Self::Utf16Le | Self::Utf16Be => 2,
            Self::Utf32Le | Self::Utf32Be => 4,
        }
    }

    /// The code units of a character.
    ///
    /// # Errors
    /// If the encoding lacks it.
    pub fn code_units(self, character: char) -> Result<Vec<u32>, Error> {
        let buffer = &mut [0; 4];
        let utf8 = &*character.encode_utf8(buffer);
        let units = match self {
            Self::Ascii => character.is_ascii().then(|| vec![character.into()]),
            Self::Latin1 => (character <= '\u{FF}').then(|| vec![character.into()]),
            Self::Windows1252 => match WINDOWS_1252.encode(utf8) {
                (bytes, _, false) => Some(vec![bytes[0].into()]),
                _ => None,
            },
            Self::Utf8 => Some(utf8.bytes().map(u32::from).collect()),
            Self::Utf16Le | Self::Utf16Be => Some(utf8.encode_utf16().map(u32::from).collect()),
            Self::Utf32Le | Self::Utf32Be => Some(vec![character.into()]),
        };
        units.ok_or(Error::Unencodable { encoding: self, character })
    }

    /// The bytes of a text.
    ///
    /// # Errors
    /// At the first character that the encoding lacks.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, Error> {
        let size = self.unit_size();
        let mut bytes = Vec::with_capacity(text.len() * size);
        for character in text.chars() {
            for unit in self.code_units(character)? {
                if self.is_big_endian() {
                    bytes.extend(&unit.to_be_bytes()[4 - size..]);
                } else {
                    bytes.extend(&unit.to_le_bytes()[..size]);
                }
            }
        }
        Ok(bytes)
    }

    /// The text that some bytes stand for.
    ///
    /// # Errors
    /// At the first bytes that aren't a character.
    pub fn decode(self, bytes: &[u8]) -> Result<String, Error> {
        let invalid = |position| Error::Undecodable { encoding: self, position };
        let size = self.unit_size();
        let units = bytes.chunks_exact(size).map(|unit| {
            let append = |value, &byte| value << 8 | u32::from(byte);
            if self.is_big_endian() { unit.iter().fold(0, append) } else { unit.iter().rfold(0, append) }
        });
        let characters: Vec<Option<char>> = match self {
            Self::Windows1252 => return Ok(WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned()),
            Self::Utf8 => {
                return str::from_utf8(bytes).map(String::from).map_err(|e| invalid(e.valid_up_to()));
            }
            Self::Ascii => units.map(|unit| char::from_u32(unit).filter(char::is_ascii)).collect(),
            Self::Latin1 | Self::Utf32Le | Self::Utf32Be => units.map(char::from_u32).collect(),
            Self::Utf16Le | Self::Utf16Be => {
                char::decode_utf16(units.map(|unit| unit as u16)).map(Result::ok).collect()
            }
        };
        let (mut text, mut position) = (String::new(), 0);
        for character in characters.into_iter().map_while(|character| character) {
            position += if size == 2 { 2 * character.len_utf16() } else { size };
            text.push(character);
        }
        if position == bytes.len() { Ok(text) } else { Err(invalid(position)) }
    }

    fn is_big_endian(self) -> bool {
        matches!(self, Self::Utf16Be | Self::Utf32Be)
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let bare = |name: &str| name.to_ascii_lowercase().replace(['-', '_', ' '], "");
        match bare(name).as_str() {
            "usascii" => Some(Self::Ascii),
            "iso88591" => Some(Self::Latin1),
            "cp1252" => Some(Self::Windows1252),
            other => Self::ALL.into_iter().find(|encoding| bare(encoding.name()) == other),
        }
        .ok_or_else(|| Error::UnknownEncoding(name.to_owned()))
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
