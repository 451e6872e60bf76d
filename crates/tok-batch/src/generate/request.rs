//! What a caller asks for.

use super::{LmInfo, Search};
use crate::Error;

/// A prompt, and how to continue it.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Request {
    pub(super) prompt: Vec<u32>,
    pub(super) search: Search,
    pub(super) end_tokens: Option<Vec<u32>>,
    max_new_tokens: usize,
    max_length: usize,
}

impl Request {
    /// Continues `prompt` greedily, up to one of the model's end tokens or its maximum length.
    pub fn new(prompt: impl Into<Vec<u32>>) -> Self {
        let (max_new_tokens, max_length) = (usize::MAX, usize::MAX);
        Self { prompt: prompt.into(), search: Search::Greedy, end_tokens: None, max_new_tokens, max_length }
    }

    /// How tokens are chosen.
    pub fn search(self, search: impl Into<Search>) -> Self {
        Self { search: search.into(), ..self }
    }

    /// The most tokens to add.
    pub fn max_new_tokens(self, max_new_tokens: usize) -> Self {
        Self { max_new_tokens, ..self }
    }

    /// The most tokens in all, the prompt included.
    pub fn max_length(self, max_length: usize) -> Self {
        Self { max_length, ..self }
    }

    /// The tokens that end the request, in place of the model's. With none, only length ends it.
    pub fn end_tokens(self, end_tokens: impl Into<Vec<u32>>) -> Self {
        Self { end_tokens: Some(end_tokens.into()), ..self }
    }

    /// The length at which the request ends.
    pub(super) fn limit(&self) -> usize {
        self.max_length.min(self.prompt.len().saturating_add(self.max_new_tokens))
    }

    /// Fills in the model's defaults and checks that the model can run the request.
    pub(super) fn resolve(mut self, model: &LmInfo) -> Result<Self, Error> {
        self.max_length = self.max_length.min(model.max_length);
        self.end_tokens.get_or_insert_with(|| model.end_tokens.clone());
        self.search.validate()?;
        if self.prompt.is_empty() {
            return Err(Error::empty_prompt());
        }
        if self.prompt.len() > self.max_length {
            return Err(Error::PromptTooLong { length: self.prompt.len(), max_length: self.max_length });
        }
        match self.prompt.iter().find(|&&id| id as usize >= model.vocab_size) {
            Some(&id) => Err(Error::unknown_token(id, model.vocab_size)),
            None => Ok(self),
        }
    }
}
