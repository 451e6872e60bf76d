//! Finds every token that a text starts with, on a double array whose steps are characters.
//!
//! Characters are numbered from 1, the commonest first. A node's child for the character `code` is the unit at
//! `base + code`, if that unit's label is `code`. No two nodes share a base, so the label settles it.

mod build;
mod layout;

use std::fmt;

pub(crate) use self::layout::NO_TOKEN;
use self::layout::{ID_SHIFT, codes_of, label_bits};
use crate::Error;

pub(crate) struct Trie {
    /// Little-endian 64-bit numbers: the units, the characters in the order of their codes, and how many those are.
    bytes: Vec<u8>,
    units: usize,
    /// By code point. 0 is for a character that no token has.
    codes: Vec<u32>,
    label_bits: u32,
}

/// Where a walk has got to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node(u64);

impl Node {
    /// The token that the walk has spelled, or [`NO_TOKEN`].
    #[inline(always)]
    pub(crate) fn id(self) -> u32 {
        (self.0 >> ID_SHIFT) as u32
    }
}

impl Trie {
    /// Of several ids with the same token, the last is kept. Tokens that are empty or not UTF-8 match no text.
    pub(crate) fn new<'a>(tokens: impl Iterator<Item = (u32, &'a [u8])>) -> Result<Self, Error> {
        let tokens = tokens.filter_map(|(id, token)| Some((id, str::from_utf8(token).ok()?)));
        Self::from_bytes(build::bytes(tokens.filter(|(_, token)| !token.is_empty()))?)
    }

    /// Any bytes are safe to walk: a link that leads outside ends the walk, and users check the ids.
    pub(crate) fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        let (units, chars) = parse(&bytes).ok_or_else(|| Error::Invalid("the trie is damaged".into()))?;
        Ok(Self { bytes, units, codes: codes_of(&chars), label_bits: label_bits(chars.len()) })
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline(always)]
    pub(crate) fn code(&self, c: char) -> u32 {
        self.codes.get(c as usize).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn units(&self) -> &[[u8; 8]] {
        &self.bytes.as_chunks().0[..self.units]
    }

    #[inline(always)]
    pub(crate) fn root(&self) -> Node {
        Node(u64::from_le_bytes(self.units()[0]))
    }

    #[inline(always)]
    fn base(&self, node: Node) -> usize {
        ((node.0 & ((1 << ID_SHIFT) - 1)) >> self.label_bits) as usize
    }

    #[inline(always)]
    fn label(&self, node: Node) -> u32 {
        node.0 as u32 & ((1 << self.label_bits) - 1)
    }

    /// The step from `node` by the character whose [`code`](Self::code) is given.
    #[inline(always)]
    pub(crate) fn child(&self, node: Node, code: u32) -> Option<Node> {
        let child = Node(u64::from_le_bytes(*self.units().get(self.base(node) + code as usize)?));
        (self.label(child) == code).then_some(child)
    }

    /// The nodes that `text` leads through from `node`, each with the bytes read so far.
    #[inline(always)]
    pub(crate) fn walk(&self, node: Node, text: &str) -> impl Iterator<Item = (Node, usize)> {
        text.char_indices().scan(node, |node, (at, c)| {
            *node = self.child(*node, self.code(c))?;
            Some((*node, at + c.len_utf8()))
        })
    }

    /// The `(id, length)` of each token that `text` starts with, shortest first.
    pub(crate) fn prefixes(&self, text: &str) -> impl Iterator<Item = (u32, usize)> {
        self.walk(self.root(), text).map(|(node, len)| (node.id(), len)).filter(|&(id, _)| id != NO_TOKEN)
    }

    /// The last of [`prefixes`](Self::prefixes), for a walk that starts at `node`.
    #[inline(always)]
    pub(crate) fn longest(&self, node: Node, text: &str) -> Option<(u32, usize)> {
        let found = self.walk(node, text).fold((NO_TOKEN, 0), |longest, (node, len)| {
            std::hint::select_unpredictable(node.id() == NO_TOKEN, longest, (node.id(), len))
        });
        (found.0 != NO_TOKEN).then_some(found)
    }

    /// Visits every two characters that are neighbours in some token.
    pub(crate) fn for_each_pair(&self, mut visit: impl FnMut(char, char)) {
        let chars = parse(&self.bytes).unwrap_or_default().1;
        let nodes = self.units().iter().map(|&unit| Node(u64::from_le_bytes(unit)));
        let mut label_by_base = vec![0; self.units];
        for node in nodes.clone() {
            if let Some(label) = label_by_base.get_mut(self.base(node)) {
                *label = self.label(node);
            }
        }
        let char_of = |label: u32| chars.get((label as usize).wrapping_sub(1)).copied();
        for (at, node) in nodes.enumerate() {
            let parent = label_by_base.get(at.wrapping_sub(self.label(node) as usize));
            if let (Some(before), Some(after)) =
                (parent.and_then(|&label| char_of(label)), char_of(self.label(node)))
            {
                visit(before, after);
            }
        }
    }
}

/// The number of units, and the characters.
fn parse(bytes: &[u8]) -> Option<(usize, Vec<char>)> {
    let (numbers, []) = bytes.as_chunks::<8>() else { return None };
    let (&count, numbers) = numbers.split_last()?;
    let count =
        usize::try_from(u64::from_le_bytes(count)).ok().filter(|&count| count <= char::MAX as usize)?;
    let units = numbers.len().checked_sub(count).filter(|&units| units > 0)?;
    let to_char = |&number: &[u8; 8]| char::from_u32(u64::from_le_bytes(number).try_into().ok()?);
    Some((units, numbers[units..].iter().map(to_char).collect::<Option<_>>()?))
}

impl fmt::Debug for Trie {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Trie({} units)", self.units)
    }
}
