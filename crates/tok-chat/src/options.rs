//! The options of a [`Chat`](crate::Chat).

/// Which template to use, and what to tell it.
#[derive(Clone, Debug)]
#[must_use]
pub struct ChatOptions {
    pub(crate) source: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) generation_prompt: bool,
    pub(crate) markers: Vec<u32>,
    pub(crate) variables: Vec<(String, String)>,
    pub(crate) fuel: u64,
}

impl Default for ChatOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl ChatOptions {
    /// The tokenizer's own template, with no generation prompt.
    pub fn new() -> Self {
        let (markers, variables) = (Vec::new(), Vec::new());
        Self { source: None, name: None, generation_prompt: false, markers, variables, fuel: 10_000_000 }
    }

    /// A Jinja template to use in place of the tokenizer's.
    pub fn template(self, source: impl Into<String>) -> Self {
        Self { source: Some(source.into()), ..self }
    }

    /// Which of the tokenizer's templates to use. Otherwise it is `tool_use`, if there are tools and such a
    /// template, or else `default`.
    pub fn template_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Whether to end with the start of the assistant's turn.
    pub fn generation_prompt(self, generation_prompt: bool) -> Self {
        Self { generation_prompt, ..self }
    }

    /// Added tokens that aren't special and still must not come from a message, such as `<tool_response>`.
    pub fn markers(self, ids: impl IntoIterator<Item = u32>) -> Self {
        Self { markers: ids.into_iter().collect(), ..self }
    }

    /// Gives the template a variable, such as `enable_thinking` with the JSON `false`. A dialogue's own `tools`
    /// and `documents` take precedence.
    pub fn variable(mut self, name: impl Into<String>, json: impl Into<String>) -> Self {
        self.variables.push((name.into(), json.into()));
        self
    }

    /// About how many instructions one rendering may take. It may also make 32 bytes of values for each.
    /// The default is ten million.
    pub fn fuel(self, fuel: u64) -> Self {
        Self { fuel, ..self }
    }
}
