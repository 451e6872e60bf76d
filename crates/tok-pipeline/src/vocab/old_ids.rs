//! From an adapted tokenizer's ids back to those that the model knows.

use ahash::AHashMap;
use tok_models::Scratch;

use super::Affixes;
use crate::spec::Model;
use crate::{EncodeOptions, Error, Tokenizer};

impl Tokenizer {
    /// For each id, the ids that `old` has for its token: one if it has that token too, and otherwise those that spell
    /// it. `old` is the tokenizer that this one was pruned or extended from. An id with no token gets none.
    ///
    /// # Errors
    /// If `old` has a pattern that fails on an added token.
    pub fn old_ids(&self, old: &Self) -> Result<Vec<Vec<u32>>, Error> {
        let (model, old_model) = (old.inner.engine.general()?.model.get(), &old.spec().model);
        let added: AHashMap<u32, &str> =
            self.spec().added_tokens.iter().map(|it| (it.id, &*it.content)).collect();
        let (mut scratch, mut tokens) = (Scratch::default(), Vec::new());
        let find = |id: u32| {
            let mut ids = Vec::new();
            if let Some(text) = added.get(&id) {
                match old.inner.engine.added.id(text).or_else(|| old.spec().own_id(text)) {
                    Some(same) => ids.push(same),
                    None => old.encode_bare(text, &EncodeOptions::new(), &mut ids)?,
                }
                return Ok(ids);
            }
            let Some(token) = self.spec().model.vocab().token(id) else { return Ok(ids) };
            let whole = str::from_utf8(token).ok().filter(|_| Affixes::of(old_model).is_none());
            tokens.clear();
            Ok(match old_model.vocab().id(token) {
                Some(same) => vec![same],
                None if whole.is_some_and(|it| model.tokenize(it, &mut scratch, &mut tokens).is_ok()) => {
                    tokens.iter().map(|token| token.id).collect()
                }
                None => longest_first(old_model, token),
            })
        };
        (0..self.vocab_size() as u32).map(find).collect()
    }
}

/// Spells what the model can't be asked for as it is: part of a word with its affixes, or of a character.
fn longest_first(model: &Model, token: &[u8]) -> Vec<u32> {
    let (affixes, mut ids) = (Affixes::of(model), Vec::new());
    let [mut prefix, mut rest, suffix] = affixes.split(token);
    while !rest.is_empty() {
        let spelled =
            |len: usize| [prefix, &rest[..len], if len == rest.len() { suffix } else { b"" }].concat();
        let found = (1..=rest.len()).rev().find_map(|len| Some((model.vocab().id(spelled(len))?, len)));
        let unknown = model.unknown().filter(|unknown| ids.last() != Some(unknown));
        ids.extend(found.map(|(id, _)| id).or(unknown));
        (prefix, rest) = (affixes.prefix.as_bytes(), &rest[found.map_or(1, |(_, len)| len)..]);
    }
    ids
}
