//! What all the stages behind the cache come to for a plain word: a table from character to character, and perhaps a
//! marker in front. Most misses are such words, and a walk through the stages costs as much as tokenizing them.
//!
//! A character is plain if every rewrite makes one character of it whatever its neighbours are, and every splitter joins
//! it to all the others that are plain.

use std::sync::atomic::{AtomicU16, Ordering};

use tok_normalize::{Normalizer, Scope};
use tok_pretokenize::{Boundary, Splitter};

use super::plain_chars::is_plain;
use super::stage::Stage;

/// In the table. They are surrogates, and so no characters.
const NOT_YET_KNOWN: u16 = 0xD800;
const NOT_PLAIN: u16 = 0xD801;

pub(super) struct CharTable {
    /// What each character of the Basic Multilingual Plane becomes. Beyond ASCII it is filled in as they are met, and
    /// any thread finds the same answer.
    table: Box<[AtomicU16]>,
    marker: Option<char>,
    stages: Vec<Stage>,
}

/// ASCII on its way through the stages.
struct Ascii {
    /// What each character has become, or 0 if it isn't plain.
    bytes: [u8; 128],
    marker: Option<char>,
}

impl Ascii {
    fn after(stages: &[Stage]) -> Option<Self> {
        let plain = |byte: usize| Some(byte as u8).filter(u8::is_ascii_graphic).unwrap_or(0);
        let mut ascii = Self { bytes: std::array::from_fn(plain), marker: None };
        let mut searched = None;
        for stage in stages {
            match stage {
                Stage::Added => searched = Some(ascii.bytes),
                Stage::Split(splitter) => ascii.split(splitter),
                _ if ascii.marker.is_some() => return None,
                Stage::Prefix(prefix) => {
                    ascii.keep(|c| (!prefix.unless.contains(&c)).then_some(c));
                    ascii.marker = Some(prefix.with);
                }
                Stage::Rewrite(normalizer) | Stage::Charsmap(normalizer) => {
                    ascii.keep(|c| rewritten(normalizer, c))
                }
            }
        }
        // The caller looks for added tokens in the result, so that must be the text in which they are matched.
        for (byte, searched) in ascii.bytes.iter_mut().zip(searched.into_iter().flatten()) {
            if *byte != searched {
                *byte = 0;
            }
        }
        ascii.bytes.iter().any(|&byte| byte != 0).then_some(ascii)
    }

    fn keep(&mut self, mut becomes: impl FnMut(char) -> Option<char>) {
        for byte in self.bytes.iter_mut().filter(|byte| **byte != 0) {
            *byte = becomes(char::from(*byte)).filter(char::is_ascii_graphic).map_or(0, |c| c as u8);
        }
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
}

impl CharTable {
    pub(super) fn new(stages: &[Stage]) -> Option<Self> {
        let Ascii { bytes, marker } = Ascii::after(stages)?;
        let entry = |code: usize| match bytes.get(code) {
            None => NOT_YET_KNOWN,
            Some(0) => NOT_PLAIN,
            Some(&byte) => byte.into(),
        };
        Some(Self {
            table: (0..1 << 16).map(entry).map(AtomicU16::new).collect(),
            marker,
            stages: stages.to_vec(),
        })
    }

    /// Follows a character beyond ASCII through the stages. It joins all that is plain if `a` does, and each splitter
    /// takes the two for the same.
    #[cold]
    fn follow(&self, mut c: char) -> Option<char> {
        let mut letter = self.get('a').and(Some('a'))?;
        let mut searched = None;
        for stage in &self.stages {
            match stage {
                Stage::Added => searched = Some(c),
                Stage::Split(splitter) if !splitter.treats_alike(c, letter) => return None,
                Stage::Prefix(prefix) if prefix.unless.contains(&c) => return None,
                Stage::Split(_) | Stage::Prefix(_) => {}
                Stage::Rewrite(normalizer) | Stage::Charsmap(normalizer) => {
                    c = rewritten(normalizer, c).filter(|c| !c.is_whitespace())?;
                    letter = rewritten(normalizer, letter)?;
                }
            }
        }
        searched.is_none_or(|searched| searched == c).then_some(c)
    }

    /// What a plain character becomes.
    #[inline(always)]
    fn get(&self, c: char) -> Option<char> {
        let entry = self.table.get(c as usize)?;
        let mut code = entry.load(Ordering::Relaxed);
        if code == NOT_YET_KNOWN {
            code = self.follow(c).and_then(|c| u16::try_from(c).ok()).unwrap_or(NOT_PLAIN);
            entry.store(code, Ordering::Relaxed);
        }
        char::from_u32(code.into())
    }

    /// Whether `c` is known to be plain, and to stay as it is.
    #[inline(always)]
    fn keeps(&self, c: char) -> bool {
        self.table
            .get(c as usize)
            .is_some_and(|entry| u32::from(entry.load(Ordering::Relaxed)) == u32::from(c))
    }

    /// Whether a word of ASCII is the model's piece as it stands.
    pub(super) fn leaves_alone(&self, word: &[u8]) -> bool {
        self.marker.is_none() && word.iter().all(|&byte| byte.is_ascii() && self.keeps(byte.into()))
    }

    /// If `word` is plain, appends the one piece that it becomes. With `SPANS` no character may change its length.
    #[inline]
    pub(super) fn push<const SPANS: bool>(&self, word: &str, text: &mut String) -> bool {
        let start = text.len();
        if let Some(marker) = self.marker {
            text.push(marker);
        }
        if word.chars().all(|c| self.keeps(c)) {
            text.push_str(word);
            return true;
        }
        for c in word.chars() {
            let Some(becomes) = self.get(c).filter(|becomes| !SPANS || becomes.len_utf8() == c.len_utf8())
            else {
                text.truncate(start);
                return false;
            };
            text.push(becomes);
        }
        true
    }
}

/// The one character that `normalizer` makes of `c`, whatever plain characters are around it.
fn rewritten(normalizer: &Normalizer, c: char) -> Option<char> {
    match normalizer.properties().scope {
        // Without its first character, no word has the string.
        Scope::Literal(text) => (!text.starts_with(c)).then_some(c),
        Scope::Char | Scope::Combining | Scope::Grapheme if is_plain(c) => {
            normalizer.normalize(c.encode_utf8(&mut [0; 4])).ok()?.parse().ok()
        }
        _ => None,
    }
}
