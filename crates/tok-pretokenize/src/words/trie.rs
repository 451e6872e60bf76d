//! A set of phrases, each a sequence of tokens.

use ahash::AHashMap;

use super::sieve::Sieve;

#[derive(Clone, Debug)]
pub(super) struct Trie {
    /// The root comes first.
    nodes: Vec<Node>,
    tokens: Sieve,
}

#[derive(Clone, Debug, Default)]
struct Node {
    next: AHashMap<Box<str>, usize>,
    ends_phrase: bool,
}

impl Trie {
    pub(super) fn new() -> Self {
        Self { nodes: vec![Node::default()], tokens: Sieve::new() }
    }

    pub(super) fn insert(&mut self, phrase: impl IntoIterator<Item = impl AsRef<str>>) {
        let mut node = 0;
        for token in phrase {
            self.tokens.insert(token.as_ref());
            let unused = self.nodes.len();
            node = *self.nodes[node].next.entry(token.as_ref().into()).or_insert(unused);
            if node == unused {
                self.nodes.push(Node::default());
            }
        }
        self.nodes[node].ends_phrase = true;
    }

    /// True for every token of every phrase, and for a few others.
    pub(super) fn may_have(&self, token: &str) -> bool {
        self.tokens.may_have(token)
    }

    /// Calls `found` with the length of each phrase that `tokens` start with, shortest first.
    #[inline]
    pub(super) fn prefixes<'a>(&self, tokens: impl Iterator<Item = &'a str>, mut found: impl FnMut(usize)) {
        let mut node = &self.nodes[0];
        for (index, token) in tokens.enumerate() {
            if !self.tokens.may_have(token) {
                return;
            }
            let Some(&next) = node.next.get(token) else { return };
            node = &self.nodes[next];
            if node.ends_phrase {
                found(index + 1);
            }
        }
    }
}
