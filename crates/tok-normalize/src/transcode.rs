//! From a character to its code units and bytes in an [`Encoding`], and back.

use std::str::FromStr;

use crate::{Encoding, Error};

/// What the bytes 0x80 to 0x9F stand for in Windows-1252. Every other byte is as in Latin-1.
#[rustfmt::skip]
const WINDOWS_1252: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8D}', 'Ž', '\u{8F}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9D}', 'ž', 'Ÿ',
];

fn from_windows_1252(byte: u8) -> char {
    if let 0x80..=0x9F = byte { WINDOWS_1252[usize::from(byte - 0x80)] } else { byte.into() }
}

fn to_windows_1252(character: char) -> Option<u8> {
    let as_in_latin1 = u8::try_from(character).ok();
    as_in_latin1.into_iter().chain(0x80..=0x9F).find(|&byte| from_windows_1252(byte) == character)
}

impl Encoding {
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
            Self::Windows1252 => to_windows_1252(character).map(|byte| vec![byte.into()]),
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
            Self::Windows1252 => return Ok(bytes.iter().map(|&byte| from_windows_1252(byte)).collect()),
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
