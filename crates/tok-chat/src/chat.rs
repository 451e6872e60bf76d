//! From a dialogue to its text, ids and assistant mask.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use tok_pipeline::spec::Part;
use tok_pipeline::{EncodeOptions, Encoding, Tokenizer};

use crate::json::Json;
use crate::losses::Finding;
use crate::markup::Markup;
use crate::mask::Masker;
use crate::parsing::{Grammar, Layout};
use crate::renderer::{Rendered, Renderer, Settings};
use crate::tags::Tags;
use crate::template::{Ending, Template};
use crate::trust::Controls;
use crate::view::{self, Contents};
use crate::{ChatOptions, Dialogue, Encoded, Error, Warning, media, spellings};

/// The special tokens that templates write by their roles.
const ENDS: [&str; 2] = ["bos_token", "eos_token"];

/// A tokenizer with its chat template, ready for any number of dialogues on any threads. It is cheap to clone.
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
#[derive(Clone)]
pub struct Chat {
    pub(crate) tokenizer: Tokenizer,
    renderer: Arc<Renderer>,
    tool_renderer: Option<Arc<Renderer>>,
    pub(crate) settings: Settings,
    pub(crate) ending: Ending,
    controls: Arc<Controls>,
    pub(crate) encoding: EncodeOptions,
    pub(crate) replies: Arc<Replies>,
    each_turn: bool,
    last_turn: bool,
    /// A role that the template writes, and for which the tokenizer has no token.
    missing_role: Option<&'static str>,
}

/// What is known of the model's replies. Each part is worked out when it is first needed.
#[derive(Default)]
pub(crate) struct Replies {
    /// The caller's response template.
    pub given: Option<String>,
    /// Whether the chat template is the model's own, so that a response template in its config applies.
    pub is_models_own: bool,
    pub layout: OnceLock<Result<Layout, String>>,
    pub grammar: OnceLock<Result<Arc<Grammar>, String>>,
    pub exported: OnceLock<Option<String>>,
    /// Whether what comes between two replies depends on the whole history.
    pub looks_far_back: OnceLock<bool>,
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
        let variables = variables(tokenizer, &options)?;
        let own = &metadata.chat_templates;
        let name = options.name.as_deref().unwrap_or("default");
        let source = options.source.as_ref().or(own.get(name)).ok_or_else(|| match own.len() {
            0 => Error::NoTemplate,
            _ => Error::UnknownTemplate { name: name.to_owned(), known: own.keys().cloned().collect() },
        })?;
        let is_chosen = options.source.is_some() || options.name.is_some();
        let tool_source = own.get("tool_use").filter(|_| !is_chosen);

        let markup = Markup::new(tokenizer)?;
        let mut tags = Tags::default();
        let mut prepare = |source: &String| {
            let template = Template::new(source, variables.clone(), options.fuel)?;
            Ok::<_, Error>(Arc::new(Renderer::new(template, source, &markup, &mut tags)))
        };
        let renderer = prepare(source)?;
        let tool_renderer = tool_source.map(prepare).transpose()?;
        let controls = Controls::new(tokenizer, &options, &markup, &tags)?;

        let is_missing = |role: &&str| renderer.template.jinja.reads(role) && !variables.contains_key(*role);
        let media_token = |role| tokenizer.token_to_id(metadata.roles.get(role)?);
        let ending = match (options.continued, options.generation_prompt) {
            (Some(_), true) => return Err(Error::TwoEndings),
            (Some(field), false) => Ending::Continued(field),
            (None, true) => Ending::GenerationPrompt,
            (None, false) => Ending::Closed,
        };
        let is_models_own = options.source.is_none_or(|source| own.values().any(|it| *it == source));
        let replies = Replies { given: options.response_template, is_models_own, ..Replies::default() };
        let settings = Settings {
            markup: Arc::new(markup),
            contents: if options.join_parts { Contents::Joined } else { Contents::AsGiven },
            repairs: !options.as_given,
            media_tokens: ["image_token", "audio_token", "video_token"]
                .into_iter()
                .filter_map(media_token)
                .collect(),
        };
        // The chat template writes any start token itself.
        let encoding = EncodeOptions::new().add_special_tokens(false);
        Ok(Self {
            tokenizer: tokenizer.clone(),
            missing_role: ENDS.into_iter().filter(|_| is_lone(tokenizer)).find(is_missing),
            renderer,
            tool_renderer,
            settings,
            ending,
            replies: Arc::new(replies),
            encoding: encoding.chat_markers(false).markers(controls.markers.iter().copied()),
            controls: Arc::new(controls),
            each_turn: options.each_turn,
            last_turn: options.last_turn,
        })
    }

    /// The dialogues that a record gives a trainer: one for each of its [answers](Dialogue::answers), and with
    /// [`each_turn`](ChatOptions::each_turn) one for each of their turns.
    ///
    /// # Errors
    ///
    /// As for [`Dialogue::answers`].
    pub fn rows(&self, dialogue: Dialogue) -> Result<Vec<Dialogue>, Error> {
        let answers = dialogue.answers()?;
        Ok(if self.each_turn { answers.iter().flat_map(Dialogue::turns).collect() } else { answers })
    }

    /// The text that transformers' `apply_chat_template` gives, after any repairs. Encoding it would trust the
    /// messages: for ids, call [`encode`](Self::encode).
    ///
    /// # Errors
    ///
    /// [`Error::Template`] if the template refuses the dialogue, fails on it, or goes over a limit.
    /// [`Error::TwoAnswers`] for a preference row, which has [two rows](Self::rows).
    pub fn render(&self, dialogue: &Dialogue) -> Result<String, Error> {
        Ok(self.render_checked(dialogue)?.0)
    }

    /// The text, and a warning for each kind of thing that it lacks.
    ///
    /// # Errors
    ///
    /// As for [`render`](Self::render).
    pub fn render_checked(&self, dialogue: &Dialogue) -> Result<(String, Vec<Warning>), Error> {
        let mut rendered = self.run(dialogue, &self.ending)?;
        rendered.findings.retain(|(warning, _)| warning.is_a_loss());
        Ok((rendered.rendering.into_text(), distinct(rendered.findings)))
    }

    /// The ids of that text, except that no control token comes from the dialogue, and the assistant mask.
    ///
    /// # Errors
    ///
    /// As for [`render`](Self::render). [`Error::Unsound`] if the template loses some of the dialogue or the mask is
    /// in doubt, unless the dialogue is to be taken [as given](ChatOptions::as_given). [`Error::Encode`] if the
    /// tokenizer fails.
    pub fn encode(&self, dialogue: &Dialogue) -> Result<Encoded, Error> {
        Ok(self.mark_with(dialogue, |_, _| Vec::new())?.encoded)
    }

    /// A row for each of the assistant's messages, as the model saw it: with the messages before it and none after,
    /// and with only that one in the mask. That trains on the reasoning that a template drops from earlier turns.
    ///
    /// # Errors
    ///
    /// As for [`encode`](Self::encode), but a preference row gives the turns of both its answers.
    pub fn encode_turns(&self, dialogue: &Dialogue) -> Result<Vec<Encoded>, Error> {
        let answers = dialogue.clone().answers()?;
        answers.iter().flat_map(Dialogue::turns).map(|turn| self.encode(&turn)).collect()
    }

    /// The text and the ids together, and where in the text the mask is set.
    ///
    /// # Errors
    ///
    /// As for [`encode`](Self::encode).
    pub fn mark(&self, dialogue: &Dialogue) -> Result<Marked, Error> {
        self.mark_with(dialogue, masked_bytes)
    }

    /// The id to pad with: the model's pad token, or else its end token, which does as well since padding has no label.
    pub fn pad_id(&self) -> Option<u32> {
        let metadata = &self.tokenizer.spec().metadata;
        let by_role = || self.tokenizer.token_to_id(metadata.roles.get("pad_token")?);
        metadata.pad_id.or_else(by_role).or(self.settings.markup.end_of_sequence)
    }

    /// Padding with `id` on the model's own side, for [`pad`](crate::pad).
    pub fn padding(&self, id: u32) -> tok_batch::Padding {
        tok_batch::Padding::new(id).side(self.tokenizer.spec().metadata.pad_side)
    }

    /// The template that shows most of what a reply can hold.
    pub(crate) fn richest(&self) -> &Renderer {
        self.tool_renderer.as_ref().unwrap_or(&self.renderer)
    }

    pub(crate) fn choose(&self, dialogue: &Dialogue) -> &Renderer {
        match &self.tool_renderer {
            Some(for_tools) if *for_tools.template.tools(dialogue) != Json::Null => for_tools,
            _ => &self.renderer,
        }
    }

    pub(crate) fn run<'a>(&self, dialogue: &'a Dialogue, ending: &Ending) -> Result<Rendered<'a>, Error> {
        if dialogue.answers.is_some() {
            return Err(Error::TwoAnswers);
        }
        let mut rendered = self.choose(dialogue).render(dialogue, &self.settings, ending)?;
        rendered.findings.extend(self.missing_role.map(|role| (Warning::NoToken(role), None)));
        Ok(rendered)
    }

    fn mark_with(
        &self,
        dialogue: &Dialogue,
        trained: fn(&Encoding, &[bool]) -> Vec<Range<usize>>,
    ) -> Result<Marked, Error> {
        let mut given = Cow::Borrowed(dialogue);
        if self.last_turn {
            given.to_mut().train_last_turn();
        }
        let mut rendered = self.run(&given, &self.ending)?;
        let untrusted = self.untrusted(&mut rendered);
        let encoding = self.with_offsets(rendered.rendering.text(), &untrusted)?;
        let mut warnings = Vec::new();
        let mut assistant_mask = self.mask(&rendered, &encoding, &mut warnings);
        rendered.findings.extend(warnings.into_iter().map(|warning| (warning, None)));
        let warnings = self.judge(&mut rendered, &self.ending)?;

        let Rendered { dialogue, rendering, placeholders, .. } = rendered;
        let trained = trained(&encoding, &assistant_mask);
        let mut ids = encoding.ids().to_vec();
        let media = media::expand(&dialogue.messages, &placeholders, &mut ids, &mut assistant_mask)?;
        let encoded = Encoded { ids, assistant_mask, media, warnings };
        Ok(Marked { text: rendering.into_text(), trained, encoded })
    }

    /// Takes the findings, of which each is either the error or a warning.
    pub(crate) fn judge(&self, rendered: &mut Rendered<'_>, ending: &Ending) -> Result<Vec<Warning>, Error> {
        // A prompt is not trained on, so its mask doesn't matter.
        let is_fatal =
            |warning: &Warning| warning.is_a_loss() || warning.is_a_doubt() && *ending == Ending::Closed;
        let findings = std::mem::take(&mut rendered.findings);
        if let Some((cause, at)) =
            findings.iter().find(|(warning, _)| self.settings.repairs && is_fatal(warning))
        {
            let message = at.map(|at| rendered.dialogue.numbers[at]).filter(|&number| number > 0);
            return Err(Error::Unsound { cause: cause.clone(), message });
        }
        Ok(distinct(findings))
    }

    /// The bytes in which no control token may match. It adds findings about what the dialogue has there.
    pub(crate) fn untrusted(&self, rendered: &mut Rendered<'_>) -> Vec<Range<usize>> {
        let Rendered { rendering, dialogue, findings, .. } = rendered;
        let mut warnings = Vec::new();
        let untrusted =
            self.controls.untrusted(rendering, &dialogue.messages, &self.settings.markup, &mut warnings);
        let mut arguments =
            dialogue.messages.iter().flat_map(view::arguments_of).filter_map(|(_, it)| it.as_str());
        if arguments.any(|text| view::parse_arguments(text).is_none()) {
            warnings.push(Warning::ArgumentsNotJson);
        }
        findings.extend(warnings.into_iter().map(|warning| (warning, None)));
        untrusted
    }

    pub(crate) fn with_offsets(&self, text: &str, untrusted: &[Range<usize>]) -> Result<Encoding, Error> {
        Ok(self.tokenizer.encode_guarded_full(text, untrusted, &self.encoding)?)
    }

    fn mask(&self, rendered: &Rendered<'_>, encoding: &Encoding, warnings: &mut Vec<Warning>) -> Vec<bool> {
        let Rendered { rendering, dialogue, .. } = rendered;
        let (renderer, markup) = (self.choose(dialogue), &self.settings.markup);
        let conventions = &renderer.conventions(&dialogue.variables, markup);
        let prompt =
            if self.ending == Ending::GenerationPrompt { &conventions.generation_prompt } else { "" };
        let end = rendering.text().strip_suffix(prompt).unwrap_or(rendering.text()).len();
        let messages = &dialogue.messages;
        let masker =
            Masker { rendering, encoding, messages, conventions, markup, end, last_found: Cell::new(0) };
        masker.mask(renderer.template.jinja.has_generation_blocks(), warnings)
    }
}

/// Whether the tokenizer came without a config, so that a role which it doesn't name may still have a token.
fn is_lone(tokenizer: &Tokenizer) -> bool {
    tokenizer.spec().metadata.carried.as_ref().is_none_or(|carried| carried.config.is_none())
}

/// The special tokens by their roles, and the caller's variables.
fn variables(tokenizer: &Tokenizer, options: &ChatOptions) -> Result<BTreeMap<String, Json>, Error> {
    let spec = tokenizer.spec();
    let mut variables = BTreeMap::new();
    if is_lone(tokenizer) && !options.as_given {
        let first = spec.template.single.first();
        let start = first.and_then(|part| if let Part::Special { id, .. } = *part { Some(id) } else { None });
        for (role, id) in ENDS.into_iter().zip([start.or(spec.role_id(ENDS[0])), spec.role_id(ENDS[1])]) {
            variables.extend(id.and_then(|id| Some((role.to_owned(), tokenizer.id_to_token(id)?.into()))));
        }
    }
    for (role, token) in &spec.metadata.roles {
        variables.insert(role.clone(), token.as_str().into());
    }
    for (name, json) in &options.variables {
        let value = Json::parse(name, json)?;
        let value = match name.as_str() {
            "tools" => spellings::tools(spellings::listed(name, value)?),
            "documents" => spellings::listed(name, value)?,
            _ => value,
        };
        variables.insert(name.clone(), value);
    }
    Ok(variables)
}

fn distinct(findings: Vec<Finding>) -> Vec<Warning> {
    let mut warnings = Vec::from_iter(findings.into_iter().map(|(warning, _)| warning));
    warnings.sort_unstable();
    warnings.dedup();
    warnings
}

/// The bytes of each run of masked tokens.
fn masked_bytes(encoding: &Encoding, mask: &[bool]) -> Vec<Range<usize>> {
    let mut trained: Vec<Range<usize>> = Vec::new();
    let mut follows_masked = false;
    for (token, &is_masked) in encoding.offsets().iter().zip(mask) {
        match trained.last_mut() {
            _ if !is_masked => {}
            Some(run) if follows_masked || token.start < run.end => run.end = run.end.max(token.end),
            _ => trained.push(token.clone()),
        }
        follows_masked = is_masked;
    }
    trained
}
