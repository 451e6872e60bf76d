//! Cutting documents.

use tok::{ChunkOptions, Structure};
use wasm_bindgen::prelude::*;

use crate::options::Options;
use crate::tokenizer::Inner;
use crate::units::in_units;

const STRUCTURES: [(&str, Structure); 3] =
    [("markdown", Structure::Markdown), ("code", Structure::Code), ("prose", Structure::Prose)];

#[wasm_bindgen]
impl Inner {
    /// As JSON, each chunk's table header, start, end, count and headings.
    pub fn chunks(&self, text: &str, max_tokens: usize, options: &Options) -> Result<String, JsError> {
        let chunking = ChunkOptions::new(max_tokens)
            .overlap(options.number("overlap").unwrap_or(0))
            .table_headers(options.flag("tableHeaders") == Some(true))
            .encode(options.encoding());
        let chunking =
            options.choice("structure", &STRUCTURES)?.into_iter().fold(chunking, ChunkOptions::structure);
        let (chunks, units) = (self.0.chunks(text, &chunking)?.into_iter(), in_units(text));
        let fields = chunks
            .map(|it| (&text[it.header], units(it.range.start), units(it.range.end), it.count, it.headings));
        Ok(serde_json::to_string(&Vec::from_iter(fields))?)
    }
}
