//! From a dialogue to its text, ids and assistant mask.

use std::collections::BTreeMap;
use std::ops::Range;

use tok_jinja::Rendering;
use tok_pipeline::{EncodeOptions, Encoding, Segment, Tokenizer};

use crate::conventions::Conventions;
use crate::json::Json;
use crate::markup::Markup;
use crate::mask::Masker;
use crate::probes::Probes;
use crate::tags::Tags;
use crate::template::{Ending, Template};
use crate::trust::Controls;
use crate::view::{self, Arguments, Contents, Form};
use crate::{ChatOptions, Dialogue, Encoded, Error, Warning, dialogue};

/// A tokenizer with its chat template, ready for any number of dialogues on any threads.
///
/// ```
/// use tok_chat::{Chat, ChatOptions, Dialogue};
///
/// let tokenizer = tok_formats::from_bytes(b"[UNK]\n[SEP]\nhi\nbye\n", &Default::default())?.tokenizer;
/// let template = "{% for message in messages %}{{ message.content }}[SEP]{% endfor %}";
/// let chat = Chat::new(&tokenizer, ChatOptions::new().template(template))?;
/// let dialogue = r#"[{"role": "user", "content": "hi"}, {"role": "assistant", "content": "bye"}]"#;
/// let encoded = chat.encode(&Dialogue::from_json(dialogue)?)?;
/// assert_eq!(encoded.ids(), [2, 1, 3, 1]);
/// assert_eq!(encoded.assistant_mask(), [false, false, true, true]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Chat {
    tokenizer: Tokenizer,
    template: Prepared,
    tool_template: Option<Prepared>,
    contents: Contents,
    ending: Ending,
    markup: Markup,
    controls: Controls,
    encoding: EncodeOptions,
}

/// A template, with what was learnt of it.
struct Prepared {
    template: Template,
    conventions: Conventions,
}

/// A dialogue's text with the parts that are trained on, for checking a mask by eye.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Marked {
    /// The text.
    pub text: String,
    /// The bytes of each run of tokens in the assistant mask, in order.
    pub trained: Vec<Range<usize>>,
    /// The ids, the mask and the warnings.
    pub encoded: Encoded,
}

impl Chat {
    /// Compiles the template.
    ///
    /// # Errors
    ///
    /// If the tokenizer has no template or none by the name, the template isn't valid Jinja, a variable isn't JSON,
    /// an allowed token isn't one of the tokenizer's, or the options ask both for a generation prompt and to continue
    /// the final message.
    pub fn new(tokenizer: &Tokenizer, options: ChatOptions) -> Result<Self, Error> {
        let metadata = &tokenizer.spec().metadata;
        let mut variables = BTreeMap::new();
        for (role, token) in &metadata.roles {
            variables.insert(role.clone(), token.as_str().into());
        }
        for (name, json) in &options.variables {
            let mut value = Json::parse(name, json)?;
            if name == "tools" || name == "documents" {
                value = dialogue::listed(name, value)?;
            }
            variables.insert(name.clone(), value);
        }

        let own = &metadata.chat_templates;
        let name = options.name.as_deref().unwrap_or("default");
        let source = options.source.as_ref().or(own.get(name)).ok_or_else(|| match own.len() {
            0 => Error::NoTemplate,
            _ => Error::UnknownTemplate { name: name.to_owned(), known: own.keys().cloned().collect() },
        })?;
        let is_chosen = options.source.is_some() || options.name.is_some();
        let tool_source = own.get("tool_use").filter(|_| !is_chosen);
        let compile = |source: &String| Template::new(source, variables.clone(), options.fuel);
        let template = compile(source)?;
        let tool_template = tool_source.map(compile).transpose()?;

        let markup = Markup::new(tokenizer)?;
        let mut tags = Tags::default();
        let mut prepare = |template: Template| {
            let probes = Probes::of(&template);
            let conventions = Conventions::of(&template, &probes, &markup);
            tags.add(&probes, &conventions, template.jinja.sought(), &markup);
            Prepared { template, conventions }
        };
        let template = prepare(template);
        let tool_template = tool_template.map(prepare);
        let controls = Controls::new(tokenizer, &options, &markup, &tags)?;
        // The chat template writes any start token itself.
        let encoding = EncodeOptions::new()
            .add_special_tokens(false)
            .chat_markers(false)
            .markers(controls.markers.iter().copied());
        Ok(Self {
            tokenizer: tokenizer.clone(),
            template,
            tool_template,
            contents: if options.join_parts { Contents::Joined } else { Contents::AsGiven },
            ending: match (options.continued, options.generation_prompt) {
                (Some(_), true) => return Err(Error::TwoEndings),
                (Some(field), false) => Ending::Continued(field),
                (None, true) => Ending::GenerationPrompt,
                (None, false) => Ending::Closed,
            },
            markup,
            controls,
            encoding,
        })
    }

    /// The text that transformers' `apply_chat_template` gives. Encoding it would trust the messages: for ids,
    /// call [`encode`](Self::encode).
    ///
    /// # Errors
    ///
    /// [`Error::Template`] if the template refuses the dialogue, fails on it, or goes over a limit.
    pub fn render(&self, dialogue: &Dialogue) -> Result<String, Error> {
        self.run(dialogue).map(Rendering::into_text)
    }

    /// The ids of that text, except that no control token comes from the dialogue, and the assistant mask. Look at
    /// the result's [`warnings`](Encoded::warnings) before training on it.
    ///
    /// # Errors
    ///
    /// As for [`render`](Self::render), and [`Error::Encode`] if the tokenizer fails.
    pub fn encode(&self, dialogue: &Dialogue) -> Result<Encoded, Error> {
        self.tokenize(dialogue, &self.run(dialogue)?).map(|(encoded, _)| encoded)
    }

    /// The text and the ids together, and where in the text the mask is set.
    ///
    /// # Errors
    ///
    /// As for [`encode`](Self::encode).
    pub fn mark(&self, dialogue: &Dialogue) -> Result<Marked, Error> {
        let rendering = self.run(dialogue)?;
        let (encoded, encoding) = self.tokenize(dialogue, &rendering)?;
        let mut trained: Vec<Range<usize>> = Vec::new();
        let mut follows_masked = false;
        for (token, &is_masked) in encoding.offsets().iter().zip(&encoded.assistant_mask) {
            match trained.last_mut() {
                _ if !is_masked => {}
                Some(run) if follows_masked || token.start < run.end => run.end = run.end.max(token.end),
                _ => trained.push(token.clone()),
            }
            follows_masked = is_masked;
        }
        Ok(Marked { text: rendering.into_text(), trained, encoded })
    }

    /// The id to pad with: the model's pad token, or else its end token, which does as well since padding has no label.
    pub fn pad_id(&self) -> Option<u32> {
        let metadata = &self.tokenizer.spec().metadata;
        let by_role = || self.tokenizer.token_to_id(metadata.roles.get("pad_token")?);
        metadata.pad_id.or_else(by_role).or(self.markup.end_of_sequence)
    }

    /// Padding with `id` on the model's own side, for [`pad`](crate::pad).
    pub fn padding(&self, id: u32) -> tok_batch::Padding {
        tok_batch::Padding::new(id).side(self.tokenizer.spec().metadata.pad_side)
    }

    fn choose(&self, dialogue: &Dialogue) -> &Prepared {
        match &self.tool_template {
            Some(for_tools) if *for_tools.template.tools(dialogue) != Json::Null => for_tools,
            _ => &self.template,
        }
    }

    fn run(&self, dialogue: &Dialogue) -> Result<Rendering, Error> {
        let Prepared { template, conventions } = self.choose(dialogue);
        let arguments =
            if conventions.wants_string_arguments { Arguments::AsGiven } else { Arguments::Objects };
        template.render(dialogue, Form { contents: self.contents, arguments }, &self.ending)
    }

    fn tokenize(&self, dialogue: &Dialogue, rendering: &Rendering) -> Result<(Encoded, Encoding), Error> {
        let Prepared { template, conventions } = self.choose(dialogue);
        let text = rendering.text();
        let messages = &dialogue.messages;
        let mut warnings = Vec::new();

        let mut segments = Vec::new();
        let mut done = 0;
        for range in self.controls.untrusted(rendering, messages, &self.markup, &mut warnings) {
            segments.push(Segment::Trusted(&text[done..range.start]));
            segments.push(Segment::Untrusted(&text[range.clone()]));
            done = range.end;
        }
        segments.push(Segment::Trusted(&text[done..]));
        let (encoding, _) = self.tokenizer.encode_segments(&segments, &self.encoding)?;

        let prompt =
            if self.ending == Ending::GenerationPrompt { &conventions.generation_prompt } else { "" };
        let end = text.strip_suffix(prompt).unwrap_or(text).len();
        let masker =
            Masker { rendering, encoding: &encoding, messages, conventions, markup: &self.markup, end };
        let assistant_mask = masker.mask(template.jinja.has_generation_blocks(), &mut warnings);

        let mut arguments =
            messages.iter().flat_map(view::arguments_of).filter_map(|(_, given)| given.as_str());
        if arguments.any(|text| view::parse_arguments(text).is_none()) {
            warnings.push(Warning::ArgumentsNotJson);
        }
        warnings.sort_unstable();
        warnings.dedup();
        Ok((Encoded { ids: encoding.ids().to_vec(), assistant_mask, warnings }, encoding))
    }
}
