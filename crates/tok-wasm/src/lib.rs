//! Conversion of arguments and results for package/core.js, which gives them their public form.

#![forbid(unsafe_code)]

use tok::formats::{self, LoadOptions};
use tok::{ChunkOptions, DecodeOptions, DecodeStream, EncodeOptions, Structure};
use wasm_bindgen::prelude::*;

/// From a place in a text's bytes to the same in its UTF-16 units.
fn in_units(text: &str) -> impl Fn(usize) -> u32 {
    let units = |before: &mut u32, byte: u8| {
        *before += u32::from(byte >> 6 != 0b10) + u32::from(byte >= 0xF0);
        Some(*before)
    };
    let table: Vec<u32> = if text.is_ascii() {
        Vec::new()
    } else {
        [0].into_iter().chain(text.bytes().scan(0, units)).collect()
    };
    move |at| table.get(at).copied().unwrap_or(at as u32)
}

fn encoding(add_special: bool, split_special: bool) -> EncodeOptions {
    EncodeOptions::new().add_special_tokens(add_special).split_special_tokens(split_special)
}

#[wasm_bindgen]
pub struct Inner(tok::Tokenizer);

#[wasm_bindgen]
impl Inner {
    #[wasm_bindgen(constructor)]
    pub fn new(bytes: &[u8], pattern: Option<String>) -> Result<Self, JsError> {
        let options = pattern.iter().fold(LoadOptions::new(), |options, pattern| options.pattern(pattern));
        Ok(Self(formats::from_bytes(bytes, &options)?.tokenizer))
    }

    pub fn vocab_size(&self) -> usize {
        self.0.vocab_size()
    }

    pub fn id_to_token(&self, id: u32) -> Option<String> {
        self.0.id_to_token(id)
    }

    pub fn encode(&self, text: &str, add_special: bool, split_special: bool) -> Result<Vec<u32>, JsError> {
        let mut ids = Vec::with_capacity(text.len() / 3 + 8);
        self.0.encode_into(text, &encoding(add_special, split_special), &mut ids)?;
        Ok(ids)
    }

    /// The ids, and then each one's start and end.
    pub fn encode_with_offsets(
        &self,
        text: &str,
        add_special: bool,
        split_special: bool,
    ) -> Result<Vec<u32>, JsError> {
        let (found, units) =
            (self.0.encode_full(text, &encoding(add_special, split_special))?, in_units(text));
        let offsets = found.offsets().iter().flat_map(|range| [units(range.start), units(range.end)]);
        Ok(found.ids().iter().copied().chain(offsets).collect())
    }

    pub fn count(&self, text: &str, add_special: bool, split_special: bool) -> Result<usize, JsError> {
        Ok(self.0.count(text, &encoding(add_special, split_special))?)
    }

    pub fn decode(&self, ids: &[u32], skip_special: bool) -> Result<String, JsError> {
        let mut text = String::new();
        self.0.decode_into(ids, &DecodeOptions::new().skip_special_tokens(skip_special), &mut text)?;
        Ok(text)
    }

    pub fn stream(&self, prompt: &[u32], skip_special: bool) -> InnerStream {
        InnerStream(self.0.decode_stream(prompt, &DecodeOptions::new().skip_special_tokens(skip_special)))
    }

    /// As JSON, each chunk's start, end, count and headings.
    pub fn chunks(
        &self,
        text: &str,
        max_tokens: usize,
        overlap: usize,
        structure: Option<String>,
        add_special: bool,
        split_special: bool,
    ) -> Result<String, JsError> {
        let options =
            ChunkOptions::new(max_tokens).overlap(overlap).encode(encoding(add_special, split_special));
        let options = match structure.as_deref() {
            None => options,
            Some("markdown") => options.structure(Structure::Markdown),
            Some("code") => options.structure(Structure::Code),
            Some("prose") => options.structure(Structure::Prose),
            Some(other) => {
                return Err(JsError::new(&format!(
                    "structure is {other:?}; choose from markdown, code, prose"
                )));
            }
        };
        let (chunks, units) = (self.0.chunks(text, &options)?.into_iter(), in_units(text));
        let fields = chunks.map(|it| (units(it.range.start), units(it.range.end), it.count, it.headings));
        Ok(serde_json::to_string(&Vec::from_iter(fields))?)
    }
}

#[wasm_bindgen]
pub struct InnerStream(DecodeStream);

#[wasm_bindgen]
impl InnerStream {
    pub fn push(&mut self, id: u32) -> String {
        self.0.push(id).to_owned()
    }

    pub fn flush(&mut self) -> String {
        self.0.flush().to_owned()
    }
}
