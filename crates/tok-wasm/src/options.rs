//! A call's options, whose names and types package/checks.js has checked.

use tok::EncodeOptions;
use tok::formats::LoadOptions;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "object")]
    pub type Options;

    #[wasm_bindgen(method, indexing_getter)]
    pub fn flag(this: &Options, name: &str) -> Option<bool>;
    #[wasm_bindgen(method, indexing_getter)]
    pub fn number(this: &Options, name: &str) -> Option<usize>;
    #[wasm_bindgen(method, indexing_getter)]
    pub fn text(this: &Options, name: &str) -> Option<String>;
}

impl Options {
    /// The value that an option names, if it is given.
    pub fn choice<T: Copy>(&self, name: &str, values: &[(&str, T)]) -> Result<Option<T>, JsError> {
        let Some(given) = self.text(name) else { return Ok(None) };
        let found = values.iter().find(|(known, _)| *known == given).ok_or_else(|| {
            let known = Vec::from_iter(values.iter().map(|(known, _)| *known)).join(", ");
            JsError::new(&format!("{name} is {given:?}; choose from {known}"))
        })?;
        Ok(Some(found.1))
    }

    pub fn loading(&self) -> LoadOptions {
        self.text("pattern").as_deref().into_iter().fold(LoadOptions::new(), LoadOptions::pattern)
    }

    pub fn encoding(&self) -> EncodeOptions {
        encoding(self.flag("addSpecialTokens"), self.flag("splitSpecialTokens"))
    }
}

/// The calls that are made most often pass these two themselves, which saves calls back into JavaScript.
pub fn encoding(add_special: Option<bool>, split_special: Option<bool>) -> EncodeOptions {
    EncodeOptions::new()
        .add_special_tokens(add_special.unwrap_or(true))
        .split_special_tokens(split_special.unwrap_or(false))
}

/// A library's name for an option, as JavaScript spells it.
pub fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |all, word| all + &word[..1].to_ascii_uppercase() + &word[1..])
}
