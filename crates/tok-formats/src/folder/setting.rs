//! Where each of a folder's settings came from.

/// One thing that a model's folder decided.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// As transformers calls it, such as `eos_token` or `padding_side`.
    pub name: String,
    /// Its value, as text.
    pub value: String,
    /// The file that says so, or the tokenizer class whose default it is.
    pub source: String,
}

#[derive(Default)]
pub(super) struct Settings(pub(super) Vec<Setting>);

impl Settings {
    pub(super) fn note(&mut self, name: &str, value: impl ToString, source: &str) {
        self.0.push(Setting { name: name.into(), value: value.to_string(), source: source.into() });
    }
}
