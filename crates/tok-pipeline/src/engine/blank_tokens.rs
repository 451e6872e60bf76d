//! Added tokens that are runs of line ends and tabs, and that the model matches in place of the walk.
//!
//! Gemma has those, and source code has one on every line. Matched ahead of the stages, they leave stretches too short for
//! the cache's lookups to overlap. Matched by the model, they are cached parts like any others.

use ahash::AHashMap;

use super::added::{Added, Matcher};
use crate::output::Output;
use crate::spec::{AddedToken, Spec};
use crate::{Error, Mode};

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b'\t' | b'\n' | b'\r')
}

pub(super) fn has_blank(text: &[u8]) -> bool {
    text.iter().fold(false, |any, &byte| any | is_blank(byte))
}

/// The spec's blank tokens, if they match the same text whether they are looked for with its other tokens or after those.
pub(super) fn of(spec: &Spec) -> Vec<AddedToken> {
    let blanks: Vec<AddedToken> =
        spec.added_tokens.iter().filter(|token| has_blank(token.content.as_bytes())).cloned().collect();
    let takes_only_its_text = |token: &AddedToken| !token.lstrip && !token.rstrip && !token.normalized;
    let always_matches =
        |token: &AddedToken| !token.special && !token.single_word && token.content.bytes().all(is_blank);
    let are_independent =
        spec.added_tokens.iter().all(takes_only_its_text) && blanks.iter().all(always_matches);
    if are_independent { blanks } else { Vec::new() }
}

/// What the walk needs to know of them.
pub(super) struct BlankTokens {
    texts: AHashMap<u32, String>,
    /// For the raw added tokens that are left.
    pub(super) others: Matcher,
}

impl BlankTokens {
    pub(super) fn new(tokens: &[AddedToken], added: &Added, mode: Mode) -> Result<Option<Self>, Error> {
        if tokens.is_empty() {
            return Ok(None);
        }
        let texts = tokens.iter().map(|token| (token.id, token.content.clone())).collect();
        Ok(Some(Self { texts, others: added.raw.without(tokens, mode)? }))
    }

    pub(super) fn has(&self, id: u32) -> bool {
        self.texts.contains_key(&id)
    }

    /// An added token is a piece of its own, and another starts after it. This says so for those from `first` on.
    pub(super) fn mark_piece_starts(&self, text: &str, first: usize, out: &mut Output) {
        for at in first..out.ids.len() {
            let covered = text
                .get(out.spans[at].clone())
                .filter(|covered| covered.bytes().next().is_some_and(is_blank));
            if covered.is_some() && covered == self.texts.get(&out.ids[at]).map(String::as_str) {
                out.starts_piece[at..].iter_mut().take(2).for_each(|starts_piece| *starts_piece = 1);
            }
        }
    }
}
