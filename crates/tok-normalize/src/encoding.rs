//! The character encodings, and their names.

use std::fmt;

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
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
