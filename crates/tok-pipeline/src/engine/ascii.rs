//! What all the stages behind the cache come to for a plain ASCII word: a table from byte to byte, and perhaps a marker
//! in front. Most misses are such words, and a walk through the stages costs as much as tokenizing them.

use tok_normalize::{Normalizer, Scope};
use tok_pretokenize::{Boundary, Splitter};

use super::stage::Stage;

pub(super) struct AsciiTable {
    /// What each byte becomes, or 0 if a word with that byte isn't plain.
    bytes: [u8; 256],
    marker: Option<char>,
}

impl AsciiTable {
    /// Follows each printable character through `stages`. It stays plain while every rewrite makes one printable
    /// character of it whatever its neighbours are, and every splitter joins it to all the others that are plain.
    pub(super) fn new(stages: &[Stage]) -> Option<Self> {
        let plain = |byte: usize| Some(byte as u8).filter(u8::is_ascii_graphic).unwrap_or(0);
        let mut table = Self { bytes: std::array::from_fn(plain), marker: None };
        let mut searched = None;
        for stage in stages {
            match stage {
                Stage::Added => searched = Some(table.bytes),
                Stage::Split(splitter) => table.split(splitter),
                _ if table.marker.is_some() => return None,
                Stage::Prefix(prefix) => {
                    table.keep(|c| (!prefix.unless.contains(&c)).then_some(c));
                    table.marker = Some(prefix.with);
                }
                _ => table.rewrite(stage.normalizer()?)?,
            }
        }
        // The caller looks for added tokens in the result, so that must be the text in which they are matched.
        for (byte, searched) in table.bytes.iter_mut().zip(searched.into_iter().flatten()) {
            if *byte != searched {
                *byte = 0;
            }
        }
        table.bytes.iter().any(|&byte| byte != 0).then_some(table)
    }

    fn keep(&mut self, mut becomes: impl FnMut(char) -> Option<char>) {
        for byte in self.bytes.iter_mut().filter(|byte| **byte != 0) {
            *byte = becomes(char::from(*byte)).filter(char::is_ascii_graphic).map_or(0, |c| c as u8);
        }
    }

    fn rewrite(&mut self, normalizer: &Normalizer) -> Option<()> {
        match normalizer.properties().scope {
            // Without its first character, no word has the string.
            Scope::Literal(text) => self.keep(|c| (!text.starts_with(c)).then_some(c)),
            Scope::Char | Scope::Combining | Scope::Grapheme => {
                self.keep(|c| normalizer.normalize(c.encode_utf8(&mut [0; 4])).ok()?.parse().ok());
            }
            _ => return None,
        }
        Some(())
    }

    fn split(&mut self, splitter: &Splitter) {
        let joins = |before, after| splitter.boundary(Some(before), Some(after)) == Boundary::Joined;
        // Letters go first, so that they are the ones to stay where not all characters join.
        let mut joined: Vec<char> = Vec::new();
        for c in ('a'..='~').chain('!'..'a').filter(|&c| self.bytes.contains(&(c as u8))) {
            let joins_others = joined.iter().all(|&other| joins(c, other) && joins(other, c));
            if joins_others && joins(c, c) && self.marker.is_none_or(|marker| joins(marker, c)) {
                joined.push(c);
            }
        }
        self.keep(|c| joined.contains(&c).then_some(c));
    }

    /// If `word` is plain, appends the one piece that it becomes.
    #[inline]
    pub(super) fn push(&self, word: &str, text: &mut String) -> bool {
        let mapped = |byte: u8| self.bytes[usize::from(byte)];
        let (mut plain, mut same) = (true, true);
        for byte in word.bytes() {
            plain &= mapped(byte) != 0;
            same &= mapped(byte) == byte;
        }
        if plain {
            text.extend(self.marker);
            match same {
                true => text.push_str(word),
                false => text.extend(word.bytes().map(|byte| char::from(mapped(byte) & 0x7F))),
            }
        }
        plain
    }
}
