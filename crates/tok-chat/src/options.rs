//! The options of a [`Chat`](crate::Chat).

/// Which template to use, and what to tell it.
#[derive(Clone, Debug)]
#[must_use]
pub struct ChatOptions {
    pub(crate) source: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) response_template: Option<String>,
    pub(crate) generation_prompt: bool,
    pub(crate) continued: Option<String>,
    pub(crate) join_parts: bool,
    pub(crate) as_given: bool,
    pub(crate) each_turn: bool,
    pub(crate) last_turn: bool,
    pub(crate) allowed: Vec<String>,
    pub(crate) allows_all: bool,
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
        Self {
            source: None,
            name: None,
            response_template: None,
            generation_prompt: false,
            continued: None,
            join_parts: false,
            as_given: false,
            each_turn: false,
            last_turn: false,
            allowed: Vec::new(),
            allows_all: false,
            markers: Vec::new(),
            variables: Vec::new(),
            fuel: 10_000_000,
        }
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

    /// A `response_template` in transformers' JSON, by which to [parse replies](crate::Chat::parse). Otherwise it is the one that
    /// the model publishes for its own chat template, or else one is derived.
    pub fn response_template(self, json: impl Into<String>) -> Self {
        Self { response_template: Some(json.into()), ..self }
    }

    /// Whether to end with the start of the assistant's turn.
    pub fn generation_prompt(self, generation_prompt: bool) -> Self {
        Self { generation_prompt, ..self }
    }

    /// Whether to end inside the last message's content, so that a model goes on from there.
    pub fn continue_final_message(self, continued: bool) -> Self {
        Self { continued: continued.then(|| "content".to_owned()), ..self }
    }

    /// Ends inside another field of the last message, such as `reasoning_content`.
    pub fn continue_final_field(self, field: impl Into<String>) -> Self {
        Self { continued: Some(field.into()), ..self }
    }

    /// Whether a content that is a list of texts is always given as one string, with a line break between them.
    /// Otherwise that is done only if the template fails on the list, prints it or passes over it.
    pub fn join_parts(self, join_parts: bool) -> Self {
        Self { join_parts, ..self }
    }

    /// Whether to repair nothing, and only warn of what the template loses and of a doubtful mask. The text is then
    /// just what transformers gives.
    pub fn as_given(self, as_given: bool) -> Self {
        Self { as_given, ..self }
    }

    /// Whether [`Chat::rows`](crate::Chat::rows) gives a row for each of the assistant's messages.
    pub fn each_turn(self, each_turn: bool) -> Self {
        Self { each_turn, ..self }
    }

    /// Whether the mask covers only the last answer, with the tool calls that led to it.
    pub fn last_turn(self, last_turn: bool) -> Self {
        Self { last_turn, ..self }
    }

    /// Special tokens that stay tokens where a dialogue spells them out, such as an `<|order|>` that you added for the
    /// assistant to learn. Any message can then produce them, the user's too.
    pub fn allowed_special(self, tokens: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { allowed: tokens.into_iter().map(Into::into).collect(), ..self }
    }

    /// Whether every special token is allowed, as in transformers. That is only for dialogues that you trust.
    pub fn allow_all_special(self, allows_all: bool) -> Self {
        Self { allows_all, ..self }
    }

    /// Added tokens that must not come from a message, besides the special ones and those that the template writes.
    pub fn markers(self, ids: impl IntoIterator<Item = u32>) -> Self {
        Self { markers: ids.into_iter().collect(), ..self }
    }

    /// Gives the template a variable, such as `enable_thinking` with the JSON `false`. A dialogue's own `tools`
    /// and `documents` take precedence.
    pub fn variable(mut self, name: impl Into<String>, json: impl Into<String>) -> Self {
        self.variables.push((name.into(), json.into()));
        self
    }

    /// How many statements, calls and passes through loops one rendering may take. It may also make 32 bytes of values for each.
    /// The default is ten million.
    pub fn fuel(self, fuel: u64) -> Self {
        Self { fuel, ..self }
    }
}
