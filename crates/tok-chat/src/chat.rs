//! From a dialogue to its text, ids and assistant mask.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use minijinja::Value;
use tok_pipeline::{EncodeOptions, Encoding, Segment, Tokenizer};

use crate::mask::Rendering;
use crate::template::Template;
use crate::trust::{self, Controls};
use crate::{ChatOptions, Dialogue, Encoded, Error, dialogue};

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
    template: Template,
    tool_template: Option<Template>,
    variables: BTreeMap<String, Value>,
    generation_prompt: bool,
    controls: Controls,
    added: HashSet<u32>,
    encoding: EncodeOptions,
}

impl Chat {
    /// Compiles the template.
    ///
    /// # Errors
    ///
    /// If the tokenizer has no template or none by the name, the template isn't valid Jinja, or a variable isn't
    /// JSON.
    pub fn new(tokenizer: &Tokenizer, options: ChatOptions) -> Result<Self, Error> {
        let (spec, own) = (tokenizer.spec(), &tokenizer.spec().metadata.chat_templates);
        let roles = spec.metadata.roles.iter().map(|(role, token)| Ok((role.clone(), token.as_str().into())));
        let given =
            options.variables.iter().map(|(name, json)| Ok((name.clone(), dialogue::parse(name, json)?)));
        let variables = roles.chain(given).collect::<Result<_, Error>>()?;

        let name = options.name.as_deref().unwrap_or("default");
        let source = options.source.as_ref().or(own.get(name)).ok_or_else(|| match own.len() {
            0 => Error::NoTemplate,
            _ => Error::UnknownTemplate { name: name.to_owned(), known: own.keys().cloned().collect() },
        })?;
        let for_tools = own.get("tool_use").filter(|_| options.source.is_none() && options.name.is_none());
        let compile = |source: &String| Template::new(source, &variables, options.fuel);

        let contents = |wanted: &dyn Fn(u32) -> bool| {
            spec.added_tokens
                .iter()
                .filter(|token| wanted(token.id))
                .map(|token| token.content.clone())
                .collect()
        };
        Ok(Self {
            tokenizer: tokenizer.clone(),
            template: compile(source)?,
            tool_template: for_tools.map(compile).transpose()?,
            variables,
            generation_prompt: options.generation_prompt,
            controls: Controls::new(
                contents(&|id| tokenizer.is_special(id)),
                contents(&|id| options.markers.contains(&id)),
            ),
            added: spec.added_tokens.iter().map(|token| token.id).collect(),
            // The chat template writes any start token itself.
            encoding: EncodeOptions::new().add_special_tokens(false).markers(options.markers),
        })
    }

    /// The text that transformers' `apply_chat_template` gives. Encoding it would trust the messages: for ids,
    /// call [`encode`](Self::encode).
    ///
    /// # Errors
    ///
    /// [`Error::Template`] if the template refuses the dialogue, fails on it, or goes over a limit.
    pub fn render(&self, dialogue: &Dialogue) -> Result<String, Error> {
        self.prepare(dialogue).map(|(_, _, text)| text)
    }

    /// The ids of that text, except that no control token comes from the dialogue, and the assistant mask.
    ///
    /// # Errors
    ///
    /// As for [`render`](Self::render). [`Error::Untraceable`] if the messages can't be told from the template's
    /// text, and [`Error::Encode`] if the tokenizer fails.
    pub fn encode(&self, dialogue: &Dialogue) -> Result<Encoded, Error> {
        let (template, dialogue, text) = self.prepare(dialogue)?;
        let (mut segments, mut done) = (Vec::new(), 0);
        for range in trust::untrusted(template, &self.controls, &dialogue, self.generation_prompt, &text)? {
            segments.extend([
                Segment::Trusted(&text[done..range.start]),
                Segment::Untrusted(&text[range.clone()]),
            ]);
            done = range.end;
        }
        segments.push(Segment::Trusted(&text[done..]));
        let (encoding, _) = self.tokenizer.encode_segments(&segments, &self.encoding)?;

        let mut assistant_mask = vec![false; encoding.len()];
        let rendering = Rendering {
            template,
            dialogue: &dialogue,
            generation_prompt: self.generation_prompt,
            text: &text,
        };
        for span in rendering.assistant_spans()? {
            assistant_mask[self.turn_tokens(&rendering, &encoding, span)].fill(true);
        }
        Ok(Encoded { ids: encoding.ids().to_vec(), assistant_mask })
    }

    /// Chooses the template and renders. One that fails on a null or a list as content gets strings instead.
    fn prepare<'a>(&self, dialogue: &'a Dialogue) -> Result<(&Template, Cow<'a, Dialogue>, String), Error> {
        let mut dialogue = Cow::Borrowed(dialogue);
        if let Some(tools) = self.variables.get("tools").filter(|_| dialogue.tools.is_none()) {
            dialogue.to_mut().tools = tools.clone();
        }
        if let Some(documents) = self.variables.get("documents").filter(|_| dialogue.documents.is_none()) {
            dialogue.to_mut().documents = documents.clone();
        }
        let template =
            self.tool_template.as_ref().filter(|_| !dialogue.tools.is_none()).unwrap_or(&self.template);
        match template.render(&dialogue, self.generation_prompt) {
            Ok(text) => Ok((template, dialogue, text)),
            Err(error) => {
                let plain = dialogue.with_plain_contents().ok_or(error)?;
                let text = template.render(&plain, self.generation_prompt)?;
                Ok((template, Cow::Owned(plain), text))
            }
        }
    }

    /// The tokens that touch `span`, up to the added token that follows it with at most whitespace between.
    fn turn_tokens(
        &self,
        rendering: &Rendering<'_>,
        encoding: &Encoding,
        span: Range<usize>,
    ) -> Range<usize> {
        let (ids, offsets) = (encoding.ids(), encoding.offsets());
        let first = offsets.partition_point(|token| token.end <= span.start);
        let end = offsets.partition_point(|token| token.start < span.end).max(first);
        let is_special = |&id: &u32| self.tokenizer.is_special(id);
        if rendering.template.has_generation_blocks && ids[first..end].iter().any(is_special) {
            return first..end;
        }
        let is_blank =
            |at: &usize| rendering.text.get(offsets[*at].clone()).is_some_and(|text| text.trim().is_empty());
        let next =
            (offsets.partition_point(|token| token.end <= span.end)..ids.len()).find(|at| !is_blank(at));
        let closer = next.filter(|&at| is_special(&ids[at]) || self.added.contains(&ids[at]));
        first..closer.map_or(end, |at| end.max(at + 1))
    }
}
