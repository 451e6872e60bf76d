//! A tokenizer's added tokens, and where they stand in a text.

use std::ops::Range;

use ahash::AHashSet;
use aho_corasick::{AhoCorasick, MatchKind};
use tok_pipeline::Tokenizer;

use crate::Error;

/// An added token that isn't whitespace, such as `<|im_end|>` or `<think>`.
pub struct Tag {
    pub id: u32,
    pub text: String,
}

pub struct Markup {
    pub tags: Vec<Tag>,
    pub end_of_sequence: Option<u32>,
    /// Its patterns are the tags.
    finder: AhoCorasick,
    added: AHashSet<u32>,
    special: AHashSet<u32>,
}

impl Markup {
    pub fn new(tokenizer: &Tokenizer) -> Result<Self, Error> {
        let tokens = &tokenizer.spec().added_tokens;
        let visible = tokens.iter().filter(|token| !token.content.trim().is_empty());
        let tags = Vec::from_iter(visible.map(|token| Tag { id: token.id, text: token.content.clone() }));
        let finder = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(tags.iter().map(|tag| &tag.text));
        let ids = || tokens.iter().map(|token| token.id);
        let end_token = tokenizer.spec().metadata.roles.get("eos_token");
        Ok(Self {
            finder: finder.map_err(|error| Error::Template(format!("too many special tokens: {error}")))?,
            tags,
            end_of_sequence: end_token.and_then(|token| tokenizer.token_to_id(token)),
            added: ids().collect(),
            special: ids().filter(|&id| tokenizer.is_special(id)).collect(),
        })
    }

    pub fn is_added(&self, id: u32) -> bool {
        self.added.contains(&id)
    }

    pub fn is_special(&self, id: u32) -> bool {
        self.special.contains(&id)
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.finder.is_match(text)
    }

    /// Each tag in a text, with its bytes.
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (&'a Tag, Range<usize>)> {
        self.finder.find_iter(text).map(|found| (&self.tags[found.pattern()], found.range()))
    }
}
