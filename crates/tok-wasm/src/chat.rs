//! Chat templates. Dialogues and requests cross as JSON.

use tok::chat::{Chat, ChatOptions, Dialogue, Prompt, PromptOptions, Request, Warning};
use wasm_bindgen::prelude::*;

use crate::options::{Options, camel_case};
use crate::tokenizer::Inner;

#[wasm_bindgen]
pub struct InnerChat {
    pub(crate) chat: Chat,
    /// Those of the last call, until they are taken.
    warnings: Vec<Warning>,
}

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
        options = given.text("responseTemplate").into_iter().fold(options, ChatOptions::response_template);
        for [name, json] in variables.as_chunks().0 {
            options = options.variable(name, json);
        }
        Ok(Self { chat: Chat::new(&tokenizer.0, options)?, warnings: Vec::new() })
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        self.warnings.drain(..).map(|it| it.worded(|name| format!("`{}`", camel_case(name)))).collect()
    }

    pub fn render(&mut self, dialogue: &str) -> Result<String, JsError> {
        let (text, warnings) = self.chat.render_checked(&Dialogue::from_json(dialogue)?)?;
        self.warnings = warnings;
        Ok(text)
    }

    /// The ids, and then the mask.
    pub fn encode(&mut self, dialogue: &str) -> Result<Vec<u32>, JsError> {
        let encoded = self.chat.encode(&Dialogue::from_json(dialogue)?)?;
        self.warnings = encoded.warnings().to_vec();
        let mask = encoded.assistant_mask().iter().map(|&is_in| u32::from(is_in));
        Ok(encoded.ids().iter().copied().chain(mask).collect())
    }

    pub fn prompt(&mut self, request: &str, options: &Options) -> Result<Vec<u32>, JsError> {
        Ok(self.prompt_of(request, options, PromptOptions::new())?.ids)
    }

    /// As JSON, each message's start and end, or null.
    pub fn ranges(&mut self, request: &str, options: &Options) -> Result<String, JsError> {
        let ranges = self.prompt_of(request, options, PromptOptions::new().ranges(true))?.ranges;
        let pairs = ranges.into_iter().map(|range| range.map(|it| [it.start, it.end]));
        Ok(serde_json::to_string(&Vec::from_iter(pairs))?)
    }
}

impl InnerChat {
    fn prompt_of(
        &mut self,
        request: &str,
        given: &Options,
        options: PromptOptions,
    ) -> Result<Prompt, JsError> {
        let request = Request::from_json(request)?;
        let request = given.text("now").into_iter().try_fold(request, |request, now| request.at(&now))?;
        let mut prompt = self.chat.prompt(&request, &options.max_tokens(given.number("maxTokens")))?;
        self.warnings = std::mem::take(&mut prompt.warnings);
        Ok(prompt)
    }
}
