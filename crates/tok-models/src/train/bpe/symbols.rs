//! The vocabulary as it grows, and which merges it allows.

use ahash::AHashMap;

use crate::train::Options;
use crate::{Error, Vocab};

pub(super) struct Symbols {
    /// An extended vocabulary may have holes.
    tokens: Vec<Option<Vec<u8>>>,
    /// In the units of the maximum token length.
    lengths: Vec<usize>,
    ids: AHashMap<Vec<u8>, u32>,
    prefix: Vec<u8>,
    suffix: Vec<u8>,
    max_length: usize,
}

impl Symbols {
    /// The reserved tokens.
    pub(super) fn new(prefix: &str, suffix: &str, options: &Options) -> Self {
        let mut symbols = Self::empty(prefix, suffix, options);
        for token in &options.reserved {
            symbols.intern(token.as_bytes());
        }
        symbols
    }

    fn empty(prefix: &str, suffix: &str, options: &Options) -> Self {
        let max_length = options.max_token_length.unwrap_or(usize::MAX).min(Vocab::MAX_TOKEN_LEN);
        Self {
            tokens: Vec::new(),
            lengths: Vec::new(),
            ids: AHashMap::new(),
            prefix: prefix.into(),
            suffix: suffix.into(),
            max_length,
        }
    }

    pub(super) fn of(vocab: &Vocab, prefix: &str, options: &Options) -> Self {
        let mut symbols = Self::empty(prefix, &options.extended_suffix, options);
        for id in 0..vocab.len() as u32 {
            let token = vocab.token(id);
            let bare = symbols.bare(token.unwrap_or_default());
            let length = str::from_utf8(bare).map_or(bare.len(), |text| text.chars().count());
            symbols.push(token.map(<[u8]>::to_vec), length.max(1));
        }
        symbols
    }

    pub(super) fn len(&self) -> usize {
        self.tokens.len()
    }

    /// The id of a token that no merge makes.
    pub(super) fn intern(&mut self, token: &[u8]) -> u32 {
        self.ids.get(token).copied().unwrap_or_else(|| self.push(Some(token.to_vec()), 1))
    }

    /// Whether two tokens make one that is short enough, and new. Once false it stays false.
    ///
    /// Plain text never makes a token twice. What this keeps out is text that spells a special token or an affix.
    pub(super) fn can_join(&self, left: u32, right: u32) -> bool {
        self.lengths[left as usize] + self.lengths[right as usize] <= self.max_length && {
            let token = self.joined(left, right);
            token.len() <= Vocab::MAX_TOKEN_LEN
                && !self.ids.contains_key(&token)
                && !self.spells_suffix(&token, right)
        }
    }

    /// Whether the suffix stands in a new token anywhere but as the mark of a word's end. A decoder would turn that
    /// text into a space, as with `</w>` in XML.
    fn spells_suffix(&self, token: &[u8], right: u32) -> bool {
        if self.suffix.is_empty() {
            return false;
        }
        let ends_word =
            self.tokens[right as usize].as_ref().is_some_and(|right| right.ends_with(&self.suffix));
        let before_mark = &token[..token.len() - usize::from(ends_word)];
        before_mark.windows(self.suffix.len()).any(|part| part == self.suffix)
    }

    pub(super) fn join(&mut self, left: u32, right: u32) -> u32 {
        self.push(Some(self.joined(left, right)), self.lengths[left as usize] + self.lengths[right as usize])
    }

    pub(super) fn into_vocab(self) -> Result<Vocab, Error> {
        Vocab::with_holes(self.tokens)
    }

    fn push(&mut self, token: Option<Vec<u8>>, length: usize) -> u32 {
        let id = self.tokens.len() as u32;
        self.ids.extend(token.clone().map(|token| (token, id)));
        self.tokens.push(token);
        self.lengths.push(length);
        id
    }

    fn joined(&self, left: u32, right: u32) -> Vec<u8> {
        let token = |id: u32| self.tokens[id as usize].as_deref().unwrap_or_default();
        [token(left), self.bare(token(right))].concat()
    }

    fn bare<'a>(&self, token: &'a [u8]) -> &'a [u8] {
        token.strip_prefix(&self.prefix[..]).unwrap_or(token)
    }
}
