//! Chat templates. Dialogues cross as JSON.

use tok::chat::{Chat, ChatOptions, Dialogue};
use wasm_bindgen::prelude::*;

use crate::options::Options;
use crate::tokenizer::Inner;

#[wasm_bindgen]
pub struct InnerChat(Chat);

#[wasm_bindgen]
impl InnerChat {
    /// `variables` has each one's name, and then its JSON.
    #[wasm_bindgen(constructor)]
    pub fn new(
        tokenizer: &Inner,
        given: &Options,
        variables: Vec<String>,
        allowed_special: Vec<String>,
    ) -> Result<Self, JsError> {
        let is_set = |name| given.flag(name) == Some(true);
        let mut options = ChatOptions::new()
            .generation_prompt(is_set("generationPrompt"))
            .join_parts(is_set("joinParts"))
            .as_given(is_set("asGiven"))
            .allowed_special(allowed_special);
        options = given.text("template").into_iter().fold(options, ChatOptions::template);
        options = given.text("templateName").into_iter().fold(options, ChatOptions::template_name);
        for [name, json] in variables.as_chunks().0 {
            options = options.variable(name, json);
        }
        Ok(Self(Chat::new(&tokenizer.0, options)?))
    }

    pub fn render(&self, dialogue: &str) -> Result<String, JsError> {
        Ok(self.0.render(&Dialogue::from_json(dialogue)?)?)
    }

    /// The ids, and then the mask.
    pub fn encode(&self, dialogue: &str) -> Result<Vec<u32>, JsError> {
        let encoded = self.0.encode(&Dialogue::from_json(dialogue)?)?;
        let mask = encoded.assistant_mask().iter().map(|&is_in| u32::from(is_in));
        Ok(encoded.ids().iter().copied().chain(mask).collect())
    }
}
