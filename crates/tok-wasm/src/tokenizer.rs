//! Loading a tokenizer, asking it, and its calls on one text.

use tok::DecodeOptions;
use tok::formats;
use wasm_bindgen::prelude::*;

use crate::options::{Options, encoding};
use crate::units::in_units;

#[wasm_bindgen]
pub struct Inner(pub(crate) tok::Tokenizer);

#[wasm_bindgen]
impl Inner {
    #[wasm_bindgen(constructor)]
    pub fn new(bytes: &[u8], options: &Options) -> Result<Self, JsError> {
        Ok(Self(formats::from_bytes(bytes, &options.loading())?.tokenizer))
    }

    pub fn vocab_size(&self) -> usize {
        self.0.vocab_size()
    }

    pub fn role_id(&self, role: &str) -> Option<u32> {
        self.0.spec().role_id(role)
    }

    pub fn pad_id(&self) -> Option<u32> {
        self.0.spec().pad_id()
    }

    pub fn unknown_id(&self) -> Option<u32> {
        self.0.spec().model.unknown()
    }

    pub fn max_length(&self) -> Option<usize> {
        self.0.spec().metadata.max_length
    }

    pub fn has_chat_template(&self) -> bool {
        !self.0.spec().metadata.chat_templates.is_empty()
    }

    pub fn special_ids(&self) -> Vec<u32> {
        (0..self.0.vocab_size() as u32).filter(|&id| self.0.is_special(id)).collect()
    }

    pub fn id_to_token(&self, id: u32) -> Option<String> {
        self.0.id_to_token(id)
    }

    pub fn token_to_id(&self, token: &str) -> Option<u32> {
        self.0.token_to_id(token)
    }

    pub fn token_bytes(&self, id: u32) -> Option<Vec<u8>> {
        self.0.token_bytes(id).map(<[u8]>::to_vec)
    }

    pub fn encode(&self, text: &str, add: Option<bool>, split: Option<bool>) -> Result<Vec<u32>, JsError> {
        let mut ids = Vec::with_capacity(text.len() / 3 + 8);
        self.0.encode_into(text, &encoding(add, split), &mut ids)?;
        Ok(ids)
    }

    /// The ids, and then each one's start and end.
    pub fn encode_with_offsets(
        &self,
        text: &str,
        add: Option<bool>,
        split: Option<bool>,
    ) -> Result<Vec<u32>, JsError> {
        let (found, units) = (self.0.encode_full(text, &encoding(add, split))?, in_units(text));
        let offsets = found.offsets().iter().flat_map(|range| [units(range.start), units(range.end)]);
        Ok(found.ids().iter().copied().chain(offsets).collect())
    }

    pub fn count(&self, text: &str, add: Option<bool>, split: Option<bool>) -> Result<usize, JsError> {
        Ok(self.0.count(text, &encoding(add, split))?)
    }

    pub fn decode(&self, ids: &[u32], skip_special: bool) -> Result<String, JsError> {
        let mut text = String::new();
        self.0.decode_into(ids, &DecodeOptions::new().skip_special_tokens(skip_special), &mut text)?;
        Ok(text)
    }
}
