//! A place in a pattern, and the escapes that stand for one character.

use super::refusal::{Result, unsupported};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub(super) rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub(super) fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    /// Moves past `prefix`, if that comes next.
    pub(super) fn take(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    /// Moves past the next `end`, and gives what came before it.
    pub(super) fn until(&mut self, end: char) -> Result<&'a str> {
        let (before, rest) = self.rest.split_once(end).ok_or_else(|| format!("a `{end}` is missing"))?;
        self.rest = rest;
        Ok(before)
    }

    /// Reads up to `most` digits, if there is one. A number that is too large gives the largest.
    pub(super) fn number(&mut self, radix: u32, most: usize) -> Option<u32> {
        let len = self.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(len);
        self.rest = rest;
        (len > 0).then(|| u32::from_str_radix(digits, radix).unwrap_or(u32::MAX))
    }

    /// Reads what follows a backslash as one character.
    pub(super) fn escaped_char(&mut self) -> Result<char> {
        if let Some(byte) = self.byte() {
            return self.char_from(byte);
        }
        let name = self.next().ok_or("it ends in a backslash")?;
        let code = match name {
            'x' | 'o' if self.take("{") => {
                let code = self.number(if name == 'x' { 16 } else { 8 }, 11);
                code.filter(|_| self.take("}")).ok_or("the braces of a code point must hold one number")?
            }
            'u' => {
                let digits =
                    self.rest.get(..4).filter(|digits| digits.chars().all(|c| c.is_ascii_hexdigit()));
                digits.and_then(|_| self.number(16, 4)).ok_or(r"`\u` needs four hexadecimal digits")?
            }
            'c' => self.control()?,
            'C' if self.take("-") => self.control()?,
            'x' | 'C' | 'M' => return unsupported(&format!(r"this `\{name}`")),
            'a' => 0x07,
            'b' => 0x08,
            't' => 0x09,
            'n' => 0x0A,
            'v' => 0x0B,
            'f' => 0x0C,
            'r' => 0x0D,
            'e' => 0x1B,
            other => other.into(),
        };
        char::from_u32(code).ok_or_else(|| format!("U+{code:04X} is no character"))
    }

    fn control(&mut self) -> Result<u32> {
        match self.next() {
            Some('?') => Ok(0x7F),
            Some(c) if c.is_ascii() && c != '\\' => Ok(u32::from(c) & 0x1F),
            _ => unsupported("this control character"),
        }
    }

    /// Reads `xE9` or `351`, which is a byte of UTF-8 and not a code point.
    pub(super) fn byte(&mut self) -> Option<u32> {
        let mut ahead = *self;
        let byte = if ahead.take("x") { ahead.number(16, 2) } else { ahead.number(8, 3) }?;
        *self = ahead;
        Some(byte)
    }

    /// The character whose UTF-8 starts with `first`, and goes on in the next escapes.
    fn char_from(&mut self, first: u32) -> Result<char> {
        let first = u8::try_from(first).map_err(|_| "an octal escape is above 377")?;
        if matches!(first, 0xC0 | 0xC1) && self.rest.starts_with('\\') {
            return unsupported("an overlong form of UTF-8");
        }
        let mut ahead = *self;
        let mut bytes = vec![first];
        while bytes.len() < first.leading_ones() as usize && ahead.take("\\") {
            let Some(byte) = ahead.byte() else { break };
            bytes.push(byte as u8);
        }
        // Oniguruma refuses bytes that make no character, so nothing speaks against reading the first as a code point.
        let Some(c) = str::from_utf8(&bytes).ok().and_then(|text| text.chars().next()) else {
            return Ok(first.into());
        };
        *self = ahead;
        Ok(c)
    }
}
