//! Finds every token that a text starts with, on a double array.

use std::fmt;

use yada::builder::DoubleArrayBuilder;
use yada::unit::Unit;

use crate::Error;

/// The double array ends keys with a zero byte, so NUL is stored as a byte that UTF-8 never has.
const NUL: u8 = 0xFF;

/// yada builds it. It is walked here, so that a walk can do without a branch on whether a token ends.
pub(crate) struct Trie(Vec<u8>);

impl Trie {
    /// Of several ids with the same token, the last is kept. Empty tokens are left out.
    pub(crate) fn new<'a>(tokens: impl Iterator<Item = (u32, &'a [u8])>) -> Result<Self, Error> {
        let stored = |token: &[u8]| token.iter().map(|&byte| if byte == 0 { NUL } else { byte }).collect();
        let tokens = tokens.filter(|(_, token)| !token.is_empty());
        let mut keys: Vec<(Vec<u8>, u32)> = tokens.map(|(id, token)| (stored(token), id)).collect();
        // The builder wants at least one key. No text has this one.
        keys.push((vec![0xFE], 0));
        keys.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(&a.1)));
        keys.dedup_by(|a, b| a.0 == b.0);
        let bytes = DoubleArrayBuilder::build(&keys)
            .map_err(|error| Error::Invalid(format!("the vocabulary doesn't fit a trie: {error}")))?;
        Self::from_bytes(bytes)
    }

    /// Any bytes are safe to walk: a link that leads outside ends the walk, and users check the ids.
    pub(crate) fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        if bytes.is_empty() || !bytes.len().is_multiple_of(1024) {
            return Err(Error::Invalid(format!(
                "the trie is damaged: {} bytes are not whole blocks",
                bytes.len()
            )));
        }
        Ok(Self(bytes))
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// `text` in the form that [`prefixes`](Self::prefixes) takes. Positions are unchanged.
    #[inline]
    pub(crate) fn haystack<'a>(text: &'a str, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        if !text.as_bytes().contains(&0) {
            return text.as_bytes();
        }
        buffer.clear();
        buffer.extend(text.bytes().map(|byte| if byte == 0 { NUL } else { byte }));
        buffer
    }

    /// For each prefix of `haystack` that some token starts with, shortest first: its id, or `none` if it is no token.
    #[inline(always)]
    pub(crate) fn walk<'a>(&'a self, haystack: &'a [u8], none: u32) -> impl Iterator<Item = u32> + 'a {
        let unit = |at: u32| {
            self.0.as_chunks().0.get(at as usize).map(|&bytes| Unit::from_u32(u32::from_le_bytes(bytes)))
        };
        haystack.iter().scan(unit(0).map_or(0, |root| root.offset()), move |children, &byte| {
            let at = *children ^ u32::from(byte);
            let node = unit(at).filter(|node| node.label() == u32::from(byte))?;
            *children = at ^ node.offset();
            Some(std::hint::select_unpredictable(node.has_leaf(), unit(*children)?.value(), none))
        })
    }

    /// The `(id, length)` of each token that `haystack` starts with, shortest first.
    #[inline(always)]
    pub(crate) fn prefixes<'a>(&'a self, haystack: &'a [u8]) -> impl Iterator<Item = (u32, usize)> + 'a {
        self.walk(haystack, u32::MAX).zip(1..).filter(|&(id, _)| id != u32::MAX)
    }
}

impl fmt::Debug for Trie {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Trie({} bytes)", self.as_bytes().len())
    }
}
