//! Replies. Messages and deltas cross as JSON.

use tok::chat::{Delta, Parser, Shape, Tools};
use wasm_bindgen::prelude::*;

use crate::chat::InnerChat;
use crate::options::Options;

fn tools(options: &Options) -> Result<Tools, JsError> {
    Ok(options.text("tools").as_deref().map(Tools::from_json).transpose()?.unwrap_or_default())
}

fn shape(options: &Options) -> Shape {
    if options.flag("openai") == Some(true) { Shape::OpenAi } else { Shape::Message }
}

#[wasm_bindgen]
impl InnerChat {
    pub fn parse(&self, reply: &[u32], prompt: &[u32], options: &Options) -> Result<String, JsError> {
        Ok(self.chat.parse(reply, prompt, &tools(options)?)?.to_json(shape(options)))
    }

    pub fn parser(
        &self,
        prompt: &[u32],
        stop: Vec<String>,
        options: &Options,
    ) -> Result<InnerParser, JsError> {
        Ok(InnerParser {
            parser: self.chat.parser(prompt, &tools(options)?)?.stop_at(stop)?,
            shape: shape(options),
        })
    }
}

#[wasm_bindgen]
pub struct InnerParser {
    parser: Parser,
    shape: Shape,
}

fn to_json(deltas: &[Delta], shape: Shape) -> Vec<String> {
    deltas.iter().map(|delta| delta.to_json(shape)).collect()
}

#[wasm_bindgen]
impl InnerParser {
    pub fn push(&mut self, id: u32) -> Vec<String> {
        to_json(&self.parser.push(id), self.shape)
    }

    pub fn finish(&mut self) -> Vec<String> {
        to_json(&self.parser.finish(), self.shape)
    }

    pub fn message(&self) -> String {
        self.parser.reply().to_json(self.shape)
    }

    pub fn finish_reason(&self) -> String {
        self.parser.reply().finish_reason().to_owned()
    }

    pub fn stopped_by(&self) -> Option<String> {
        self.parser.stopped_by().map(str::to_owned)
    }
}
