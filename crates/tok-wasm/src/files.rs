//! Loading a model's folder.

use tok::formats;
use wasm_bindgen::prelude::*;

use crate::options::Options;
use crate::tokenizer::Inner;

/// A model's files, as they are handed over one by one.
#[wasm_bindgen]
#[derive(Default)]
pub struct InnerFiles(Vec<(String, Vec<u8>)>);

#[wasm_bindgen]
impl InnerFiles {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add(&mut self, name: String, bytes: Vec<u8>) {
        self.0.push((name, bytes));
    }

    pub fn load(self, options: &Options) -> Result<Inner, JsError> {
        let files = self.0.iter().map(|(name, bytes)| (&name[..], &bytes[..]));
        Ok(Inner(formats::from_files(files, &options.loading())?.tokenizer))
    }
}
