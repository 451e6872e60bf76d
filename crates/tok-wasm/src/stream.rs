//! Decoding ids one at a time.

use tok::{DecodeOptions, DecodeStream};
use wasm_bindgen::prelude::*;

use crate::tokenizer::Inner;

#[wasm_bindgen]
pub struct InnerStream(DecodeStream);

#[wasm_bindgen]
impl Inner {
    pub fn stream(
        &self,
        prompt: &[u32],
        skip_special: bool,
        stop: Vec<String>,
    ) -> Result<InnerStream, JsError> {
        let options = DecodeOptions::new().skip_special_tokens(skip_special);
        Ok(InnerStream(self.0.decode_stream(prompt, &options).stop_at(stop)?))
    }
}

#[wasm_bindgen]
impl InnerStream {
    pub fn push(&mut self, id: u32) -> String {
        self.0.push(id).to_owned()
    }

    pub fn flush(&mut self) -> String {
        self.0.flush().to_owned()
    }

    pub fn stopped_by(&self) -> Option<String> {
        self.0.stopped_by().map(str::to_owned)
    }
}
