//! A shortcut for [`field`], for records that are mostly their text. It gives the same string or none.
//!
//! It guesses where the string starts, and unescapes it 64 bytes at a time. The parser then gets the record with
//! that string emptied, and so checks the rest and the guess.

use std::borrow::Cow;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use memchr::memchr_iter;

use super::field;

const WINDOW: usize = 64;

/// Buffers that are used again for each record.
#[derive(Default)]
pub(crate) struct Quick {
    text: Vec<u8>,
    emptied: Vec<u8>,
}

impl Quick {
    /// The parser alone is as quick on a shorter record.
    pub(crate) const WORTHWHILE: usize = 4 * WINDOW;

    pub(crate) fn field(&mut self, record: &[u8], name: &str) -> Option<&str> {
        let (before, rest) = record.split_at(guess_start(record, name.rsplit('.').next()?)?);
        if self.text.len() < rest.len() + WINDOW {
            self.text = vec![0; rest.len() + WINDOW];
        }
        let out = &mut self.text[..];
        let (read, written) = dispatch!(Level::new(), simd => unescape(simd, rest, out))?;
        self.emptied.clear();
        self.emptied.extend_from_slice(before);
        self.emptied.extend_from_slice(&rest[read..]);
        let emptied = std::str::from_utf8(&self.emptied).ok()?;
        let Ok(Cow::Borrowed(found)) = field(emptied, name, false) else { return None };
        let is_that_string = found.as_ptr() == emptied.as_bytes()[before.len()..].as_ptr();
        simdutf8::basic::from_utf8(&self.text[..written]).ok().filter(|_| is_that_string)
    }
}

/// The place after the first `"name": "`.
fn guess_start(record: &[u8], name: &str) -> Option<usize> {
    memchr_iter(b'"', record).find_map(|at| {
        let after_key = record[at + 1..].strip_prefix(name.as_bytes())?.strip_prefix(b"\":")?;
        after_key.trim_ascii_start().strip_prefix(b"\"").map(|rest| record.len() - rest.len())
    })
}

/// Copies a string's content to `out`, which has a window to spare. Returns its length before and after.
#[inline(always)]
fn unescape<S: Simd>(simd: S, string: &[u8], out: &mut [u8]) -> Option<(usize, usize)> {
    let (mut rest, mut written) = (string, 0);
    loop {
        let mut padded = [0; WINDOW];
        let window = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        out[written..written + WINDOW].copy_from_slice(window);
        let bytes = u8x64::from_slice(simd, window);
        let ends = bytes.simd_eq(b'"') | bytes.simd_eq(b'\\') | bytes.simd_le(0x1F);
        let plain = ends.to_bitmask().trailing_zeros() as usize;
        (rest, written) = (&rest[plain..], written + plain);
        match rest {
            _ if plain == WINDOW => {}
            [b'"', ..] => return Some((string.len() - rest.len(), written)),
            [b'\\', ..] => {
                while let [b'\\', escape @ ..] = rest {
                    let character;
                    (character, rest) = escaped(escape)?;
                    written += character.encode_utf8(&mut out[written..]).len();
                }
            }
            _ => return None,
        }
    }
}

/// The character that follows a backslash, and the bytes after it.
#[inline(always)]
fn escaped(bytes: &[u8]) -> Option<(char, &[u8])> {
    let (&letter, rest) = bytes.split_first()?;
    let character = match letter {
        b'n' => '\n',
        b't' => '\t',
        b'r' => '\r',
        b'b' => '\u{8}',
        b'f' => '\u{C}',
        b'"' | b'\\' | b'/' => letter.into(),
        b'u' => {
            let (first, rest) = code_unit(rest)?;
            if let Some(character) = char::from_u32(first.into()) {
                return Some((character, rest));
            }
            let (second, rest) = code_unit(rest.strip_prefix(b"\\u")?)?;
            return Some((char::decode_utf16([first, second]).next()?.ok()?, rest));
        }
        _ => return None,
    };
    Some((character, rest))
}

#[inline(always)]
fn code_unit(bytes: &[u8]) -> Option<(u16, &[u8])> {
    let (digits, rest) = bytes.split_first_chunk::<4>()?;
    let unit =
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16));
    Some((unit?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every pair of pieces, at every place in a window and in every frame.
    #[test]
    fn it_agrees_with_the_parser() {
        let text =
            r#"é 語 \n \t \r \b \f \" \\ \/ \u00e9 \u0000 \uD83D \uDE42 \u12 \u+123 \x \ " ","text":""#;
        let pieces: Vec<&[u8]> =
            text.split(' ').map(str::as_bytes).chain([&b""[..], b"\x01", b"\xC3", b"\xA9"]).collect();
        let frames = [
            (r#"{"text":""#, r#""}"#, true),
            (r#"{"id": [1, "a"], "text": ""#, r#"", "more": {"text": "b"}} "#, true),
            (r#"{"meta": {"text": ""#, r#""}, "text": ""}"#, false),
            (r#"{"text": ""#, r#"", "text": "last"}"#, false),
            (r#"{"a\"text":""#, r#""}"#, false),
            (r#"{"text": ""#, r#"",}"#, false),
            (r#"{"text": ""#, "", false),
        ];
        let mut quick = Quick::default();
        let pairs =
            pieces.iter().flat_map(|first| pieces.iter().map(move |second| [*first, second].concat()));
        for (pair, (start, end, is_usual)) in pairs.flat_map(|pair| frames.map(|frame| (pair.clone(), frame)))
        {
            for indent in 0..=WINDOW + 1 {
                let record = [start.as_bytes(), &b"x".repeat(indent), &pair, end.as_bytes()].concat();
                let plain =
                    std::str::from_utf8(&record).ok().and_then(|text| field(text, "text", false).ok());
                let found = quick.field(&record, "text");
                let may_decline = !is_usual || pair.windows(4).any(|it| it == b"text");
                assert!(
                    found == plain.as_deref() || found.is_none() && may_decline,
                    "{}",
                    record.escape_ascii()
                );
            }
        }
    }
}
