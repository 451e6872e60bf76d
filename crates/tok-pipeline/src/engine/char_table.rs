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

/// In the table of characters beyond ASCII. No plain character becomes one of these.
const NOT_YET_KNOWN: u16 = 0;
const NOT_PLAIN: u16 = 1;

pub(super) struct CharTable {
    /// What each byte of ASCII becomes, or 0 if a word with that byte isn't plain.
    ascii: [u8; 256],
    /// The rest of the Basic Multilingual Plane, filled in as it is met. Any thread finds the same answer.
    wide: Box<[AtomicU16]>,
    marker: Option<char>,
    stages: Vec<Stage>,
}

impl CharTable {
    pub(super) fn new(stages: &[Stage]) -> Option<Self> {
        let plain = |byte: usize| Some(byte as u8).filter(u8::is_ascii_graphic).unwrap_or(0);
        let wide = (0..=u16::MAX).map(|_| AtomicU16::new(NOT_YET_KNOWN)).collect();
        let mut table = Self { ascii: std::array::from_fn(plain), wide, marker: None, stages: stages.to_vec() };
        let mut searched = None;
        for stage in stages {
            match stage {
                Stage::Added => searched = Some(table.ascii),
                Stage::Split(splitter) => table.split(splitter),
                _ if table.marker.is_some() => return None,
                Stage::Prefix(prefix) => {
                    table.keep(|c| (!prefix.unless.contains(&c)).then_some(c));
                    table.marker = Some(prefix.with);
                }
                _ => {
                    let normalizer = stage.normalizer()?;
                    table.keep(|c| rewritten(normalizer, c));
                }
            }
        }
        // The caller looks for added tokens in the result, so that must be the text in which they are matched.
        for (byte, searched) in table.ascii.iter_mut().zip(searched.into_iter().flatten()) {
            if *byte != searched {
                *byte = 0;
            }
        }
        table.ascii.iter().any(|&byte| byte != 0).then_some(table)
    }

    fn keep(&mut self, mut becomes: impl FnMut(char) -> Option<char>) {
        for byte in self.ascii.iter_mut().filter(|byte| **byte != 0) {
            *byte = becomes(char::from(*byte)).filter(char::is_ascii_graphic).map_or(0, |c| c as u8);
        }
    }

    fn split(&mut self, splitter: &Splitter) {
        let joins = |before, after| splitter.boundary(Some(before), Some(after)) == Boundary::Joined;
        // Letters go first, so that they are the ones to stay where not all characters join.
        let mut joined: Vec<char> = Vec::new();
        for c in ('a'..='~').chain('!'..'a').filter(|&c| self.ascii.contains(&(c as u8))) {
            let joins_others = joined.iter().all(|&other| joins(c, other) && joins(other, c));
            if joins_others && joins(c, c) && self.marker.is_none_or(|marker| joins(marker, c)) {
                joined.push(c);
            }
        }
        self.keep(|c| joined.contains(&c).then_some(c));
    }

    /// Follows a character beyond ASCII through the stages. It joins all that is plain if `a` does, and each splitter
    /// takes the two for the same.
    #[cold]
    fn follow(&self, mut c: char) -> Option<char> {
        let mut letter = Some('a').filter(|_| self.ascii[usize::from(b'a')] != 0)?;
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
        if c.is_ascii() {
            return Some(char::from(self.ascii[c as usize])).filter(|&c| c != '\0');
        }
        let entry = self.wide.get(c as usize)?;
        let mut code = entry.load(Ordering::Relaxed);
        if code == NOT_YET_KNOWN {
            code = self.follow(c).and_then(|c| u16::try_from(c).ok()).map_or(NOT_PLAIN, |code| code.max(NOT_PLAIN));
            entry.store(code, Ordering::Relaxed);
        }
        char::from_u32(code.into()).filter(|_| code != NOT_PLAIN)
    }

    /// Whether a word of ASCII is the model's piece as it stands.
    pub(super) fn leaves_alone(&self, word: &[u8]) -> bool {
        self.marker.is_none() && word.iter().all(|&byte| byte != 0 && self.ascii[usize::from(byte)] == byte)
    }

    /// If `word` is plain, appends the one piece that it becomes. With `SPANS` no character may change its length.
    #[inline]
    pub(super) fn push<const SPANS: bool>(&self, word: &str, text: &mut String) -> bool {
        let mut is_plain = true;
        let mut is_same = true;
        for byte in word.bytes() {
            is_plain &= self.ascii[usize::from(byte)] != 0;
            is_same &= self.ascii[usize::from(byte)] == byte;
        }
        if !is_plain {
            is_same = true;
            for c in word.chars() {
                match self.get(c) {
                    Some(becomes) if !SPANS || becomes.len_utf8() == c.len_utf8() => is_same &= becomes == c,
                    _ => return false,
                }
            }
        }
        if let Some(marker) = self.marker {
            text.push(marker);
        }
        match is_same {
            true => text.push_str(word),
            false => text.extend(word.chars().filter_map(|c| self.get(c))),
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
