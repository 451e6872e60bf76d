//! SentencePiece's precompiled charsmap: a trie from strings to their replacements.
//!
//! The layout is the trie's size as four bytes, the trie as a darts-clone double array, and then the
//! replacements, each ended by a zero byte. The fast paths need to step through the trie node by node, which
//! the double-array crates don't offer.

use std::fmt;
use std::sync::Arc;

use crate::Error;
use crate::graphemes::share_grapheme;
use crate::memo::Memo;

/// The replacement rules of a SentencePiece model. Cheap to clone.
///
/// [`Normalizer::charsmap`](crate::Normalizer::charsmap) and
/// [`Normalizer::sentencepiece`](crate::Normalizer::sentencepiece) apply them in different ways.
#[derive(Clone)]
pub struct Charsmap(Arc<Rules>);

struct Rules {
    units: Vec<Unit>,
    replacements: String,
    /// The bytes that come first in a key of several bytes.
    leads: [bool; 256],
    /// The bytes that come anywhere but first in a key.
    follows: [bool; 256],
    /// The [`Traits`] of each byte, which are those of the character for ASCII, and otherwise [`UNKNOWN`].
    ascii: [Traits; 256],
    memo: Memo,
}

/// What the fast paths know about a character, as a set of the flags below.
pub(crate) type Traits = u8;
/// Some key matches within the character.
pub(crate) const REPLACED: Traits = 1;
/// Some key starts with the whole character.
pub(crate) const STARTS_KEY: Traits = 2;
/// The character may share a grapheme with its neighbour.
pub(crate) const CLUSTERS: Traits = 4;
const UNKNOWN: Traits = REPLACED | STARTS_KEY | CLUSTERS;

/// A slot of the double array. The children of the node at `i` are at `i ^ offset ^ label`.
#[derive(Clone, Copy)]
struct Unit(u32);

impl Unit {
    /// The byte that leads here, or something above 255 if the slot holds a value.
    fn label(self) -> usize {
        (self.0 & 0x8000_00FF) as usize
    }

    fn offset(self) -> usize {
        ((self.0 >> 10) << ((self.0 & 0x200) >> 6)) as usize
    }

    /// Whether a key ends here. Its value is then the child with the label 0.
    fn ends_key(self) -> bool {
        self.0 & 0x100 != 0
    }

    fn value(self) -> usize {
        (self.0 & 0x7FFF_FFFF) as usize
    }
}

impl Charsmap {
    /// Reads and checks a `precompiled_charsmap`. An empty one has no rules.
    ///
    /// # Errors
    /// If the bytes are cut short or are no charsmap.
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        let (units, replacements) = if bytes.is_empty() { Default::default() } else { split(bytes)? };
        let (leads, follows, ascii) = ([false; 256], [false; 256], [UNKNOWN; 256]);
        let mut rules = Rules { units, replacements, leads, follows, ascii, memo: Memo::new() };
        rules.survey()?;
        for byte in 0..128 {
            rules.ascii[usize::from(byte)] = rules.traits(char::from(byte));
        }
        Ok(Self(Arc::new(rules)))
    }

    /// Whether any key longer than one byte contains `byte`.
    pub(crate) fn joins(&self, byte: u8) -> bool {
        self.0.leads[usize::from(byte)] || self.follows(byte)
    }

    /// Whether any key has `byte` after its first.
    #[inline(always)]
    pub(crate) fn follows(&self, byte: u8) -> bool {
        self.0.follows[usize::from(byte)]
    }

    #[inline(always)]
    pub(crate) fn traits(&self, c: char) -> Traits {
        self.0.memo.get(c, |c| self.0.traits(c).into()) as Traits
    }

    /// The traits of an ASCII character; every flag for another byte.
    #[inline(always)]
    pub(crate) fn byte_traits(&self, byte: u8) -> Traits {
        self.0.ascii[usize::from(byte)]
    }

    /// The replacement for the shortest key that `text` starts with.
    pub(crate) fn shortest(&self, text: &str) -> Option<&str> {
        self.0.walk(text).flatten().next().map(|value| self.0.replacement(value))
    }

    /// The length of the longest key that `text` starts with, and its replacement.
    #[inline]
    pub(crate) fn longest(&self, text: &str) -> Option<(usize, &str)> {
        let keys = (1..).zip(self.0.walk(text)).filter_map(|(len, value)| Some((len, value?)));
        let (len, value) = keys.filter(|&(len, _)| text.is_char_boundary(len)).last()?;
        Some((len, self.0.replacement(value)))
    }
}

fn split(bytes: &[u8]) -> Result<(Vec<Unit>, String), Error> {
    let Some((size, rest)) = bytes.split_first_chunk() else {
        return Err(Error::Charsmap(format!("it has only {} bytes", bytes.len())));
    };
    let size = u32::from_le_bytes(*size) as usize;
    let Some((trie, replacements)) =
        rest.split_at_checked(size).filter(|_| size > 0 && size.is_multiple_of(4))
    else {
        return Err(Error::Charsmap(format!("it claims a trie of {size} bytes, and {} follow", rest.len())));
    };
    let replacements = str::from_utf8(replacements)
        .map_err(|error| Error::Charsmap(format!("its replacements are not UTF-8: {error}")))?;
    let units = trie.as_chunks().0.iter().map(|&unit| Unit(u32::from_le_bytes(unit))).collect();
    Ok((units, replacements.to_owned()))
}

impl Rules {
    /// Follows `text` down the trie. Each byte that has a node gives an item, with a value if a key ends there.
    #[inline]
    fn walk<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Option<usize>> + 'a {
        let mut base = self.units.first().map_or(0, |root| root.offset());
        text.bytes().map(usize::from).map_while(move |byte| {
            let unit = self.units.get(base ^ byte).filter(|unit| unit.label() == byte && byte != 0)?;
            base ^= byte ^ unit.offset();
            Some(unit.ends_key().then(|| self.units[base].value()))
        })
    }

    fn replacement(&self, value: usize) -> &str {
        let rest = &self.replacements[value..];
        &rest[..rest.bytes().position(|byte| byte == 0).unwrap_or(rest.len())]
    }

    fn traits(&self, c: char) -> Traits {
        let buffer = &mut [0; 4];
        let text = &*c.encode_utf8(buffer);
        let flag = |flag, set| if set { flag } else { 0 };
        flag(REPLACED, self.walk(text).any(|value| value.is_some()))
            | flag(STARTS_KEY, self.walk(text).count() == text.len())
            | flag(CLUSTERS, !stands_alone(c))
    }

    /// Visits every node once, to check it and to note which bytes the keys hold. Keys share their tails, so
    /// there are far fewer nodes than keys.
    fn survey(&mut self) -> Result<(), Error> {
        let Some(root) = self.units.first().map(|root| root.offset()) else { return Ok(()) };
        // Chain the slots by the base that would have them as children, to avoid trying 255 labels a node.
        const END: u32 = u32::MAX;
        let mut first_child = vec![END; self.units.len().next_multiple_of(256)];
        let mut sibling = vec![END; self.units.len()];
        for (slot, unit) in self.units.iter().enumerate().filter(|(_, unit)| (1..256).contains(&unit.label()))
        {
            sibling[slot] = std::mem::replace(&mut first_child[slot ^ unit.label()], slot as u32);
        }
        let broken = |slot: usize, fault: &str| Error::Charsmap(format!("node {slot} of its trie {fault}"));
        if root >= self.units.len() {
            return Err(broken(0, "points outside it"));
        }
        let mut seen = vec![false; self.units.len()];
        let mut pending = vec![root];
        while let Some(parent) = pending.pop() {
            let mut child = first_child[parent];
            while child != END {
                let slot = child as usize;
                let unit = self.units[slot];
                let base = slot ^ unit.offset();
                if base >= self.units.len() || base == root {
                    return Err(broken(slot, "points outside it or back to the root"));
                }
                if unit.ends_key() && !self.holds_replacement(self.units[base].value()) {
                    return Err(broken(slot, "points at no replacement"));
                }
                self.follows[unit.label()] |= parent != root;
                self.leads[unit.label()] |= parent == root && first_child[base] != END;
                if !std::mem::replace(&mut seen[base], true) {
                    pending.push(base);
                }
                child = sibling[slot];
            }
        }
        Ok(())
    }

    fn holds_replacement(&self, value: usize) -> bool {
        value < self.replacements.len() && self.replacements.is_char_boundary(value)
    }
}

impl fmt::Debug for Charsmap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Charsmap").field("nodes", &self.0.units.len()).finish_non_exhaustive()
    }
}

/// Whether `c` shares a grapheme only with characters that fail this test.
///
/// Marks, joiners, prefixes, jamo and flags all join a copy of themselves. The only other rule is CR LF.
fn stands_alone(c: char) -> bool {
    c != '\r' && !share_grapheme(c, c)
}
