//! Renders a dialogue through one template, finds what that lost, and repairs what it can.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

use tok_jinja::{Kind, Rendering};

use crate::conventions::Conventions;
use crate::json::Json;
use crate::losses::{self, Checker, Finding};
use crate::markup::Markup;
use crate::media::{self, Modality};
use crate::probes::{self, Probes};
use crate::repairs::{self, REPAIRS};
use crate::tags::Tags;
use crate::template::{Ending, Template};
use crate::view::{Arguments, Contents, Form};
use crate::{Dialogue, Error, Warning, message};

/// For so many different `chat_template_kwargs`, the conventions are remembered.
const REMEMBERED: usize = 16;

/// What is the same for all of a chat's templates and dialogues.
#[derive(Clone)]
pub struct Settings {
    pub markup: Arc<Markup>,
    pub contents: Contents,
    pub repairs: bool,
    /// The ids of the model's `image_token`, `audio_token` and `video_token`.
    pub media_tokens: Vec<u32>,
}

/// A template, with what was learnt of it.
pub struct Renderer {
    pub template: Template,
    /// The tags that it spells out, and that no probe has.
    pub unseen_tags: Vec<String>,
    conventions: Arc<Conventions>,
    /// A dialogue's variables may change the generation prompt, as `enable_thinking` does.
    by_variables: Mutex<Vec<(Json, Arc<Conventions>)>>,
}

pub struct Rendered<'a> {
    /// As it was rendered, after any repairs.
    pub dialogue: Cow<'a, Dialogue>,
    pub rendering: Rendering,
    pub findings: Vec<Finding>,
    pub placeholders: Vec<(Modality, u32)>,
}

impl Rendered<'_> {
    fn losses(&self) -> usize {
        self.findings.iter().filter(|(warning, _)| warning.is_a_loss()).count()
    }
}

impl Renderer {
    /// Also adds the template's tags to `tags`.
    pub fn new(template: Template, source: &str, markup: &Markup, tags: &mut Tags) -> Self {
        let probes = Probes::of(&template, &Json::Null);
        let conventions = Conventions::of(&template, &probes, markup);
        tags.add(&probes, &conventions, template.jinja.sought(), markup);
        let unseen = markup.find(source).map(|(tag, _)| tag).filter(|tag| !tags.written.contains(&tag.id));
        let unseen_tags = unseen.map(|tag| tag.text.clone()).collect();
        Self { template, unseen_tags, conventions: Arc::new(conventions), by_variables: Mutex::default() }
    }

    pub fn render<'a>(
        &self,
        dialogue: &'a Dialogue,
        settings: &Settings,
        ending: &Ending,
    ) -> Result<Rendered<'a>, Error> {
        if !settings.repairs {
            return self.attempt(Cow::Borrowed(dialogue), settings, ending);
        }
        let dialogue = repairs::without_arrow_nulls(dialogue).map_or(Cow::Borrowed(dialogue), Cow::Owned);
        let mut best = self.attempt(dialogue.clone(), settings, ending);
        // While the template refuses the dialogue, it isn't known which repairs help, so they add up.
        let mut refused = dialogue;
        for repair in REPAIRS {
            let (start, losses) = match &best {
                Ok(rendered) if rendered.losses() == 0 => break,
                Ok(rendered) => (&rendered.dialogue, rendered.losses()),
                Err(_) => (&refused, usize::MAX),
            };
            let mut repaired = Dialogue::clone(start);
            if !repair(&mut repaired) {
                continue;
            }
            let has_more_messages = |it: &Rendered<'_>| it.dialogue.messages.len() > start.messages.len();
            match self.attempt(Cow::Borrowed(&repaired), settings, ending) {
                // A template that refused the dialogue did mean to, if it gets by only by mishandling the parts.
                Ok(it)
                    if it.losses() < losses
                        && (best.is_ok() || it.losses() == 0 || has_more_messages(&it)) =>
                {
                    let Rendered { rendering, findings, placeholders, .. } = it;
                    let dialogue = Cow::Owned(repaired);
                    best = Ok(Rendered { dialogue, rendering, findings, placeholders });
                }
                _ => refused = Cow::Owned(repaired),
            }
        }
        best
    }

    pub fn conventions(&self, variables: &Json, markup: &Markup) -> Arc<Conventions> {
        if *variables == Json::Null {
            return self.conventions.clone();
        }
        let known = || self.by_variables.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, conventions)) = known().iter().find(|(own, _)| own == variables) {
            return conventions.clone();
        }
        let conventions =
            Arc::new(Conventions::of(&self.template, &Probes::of(&self.template, variables), markup));
        let mut known = known();
        known.insert(0, (variables.clone(), conventions.clone()));
        known.truncate(REMEMBERED);
        conventions
    }

    fn attempt<'a>(
        &self,
        dialogue: Cow<'a, Dialogue>,
        settings: &Settings,
        ending: &Ending,
    ) -> Result<Rendered<'a>, Error> {
        let arguments =
            if self.conventions.wants_string_arguments { Arguments::AsGiven } else { Arguments::Objects };
        let form = Form { contents: settings.contents, arguments };
        let rendering = self.template.render(&dialogue, form, ending)?;
        let mut findings = self.losses(&dialogue, &rendering, form, settings, ending);
        let placeholders = self.placeholders(&dialogue, &rendering, settings, &mut findings)?;
        Ok(Rendered { dialogue, rendering, findings, placeholders })
    }

    fn losses(
        &self,
        dialogue: &Dialogue,
        rendering: &Rendering,
        form: Form,
        settings: &Settings,
        ending: &Ending,
    ) -> Vec<Finding> {
        let sought = self.template.jinja.sought();
        let whole = Checker::new(rendering, &settings.markup, sought);
        // A message that is left open has been found in the text, and what comes after that place is cut on purpose.
        let is_open = matches!(ending, Ending::Continued(_));
        let mut findings = whole.messages(dialogue, dialogue.messages.len() - usize::from(is_open));
        findings.extend(whole.shared(
            dialogue,
            self.template.tools(dialogue),
            self.template.documents(dialogue),
        ));

        findings.extend(losses::mislabelled_results(rendering, &dialogue.messages));

        if findings.is_empty() {
            return findings;
        }

        // What a template drops by design, it does write while that message is the last.
        let is_whole_as_last = |at: usize| {
            let start = dialogue.up_to(at + 1);
            self.template.render(&start, form, &Ending::Closed).is_ok_and(|rendering| {
                let findings = Checker::new(&rendering, &settings.markup, sought).messages(&start, at + 1);
                findings.iter().all(|(_, place)| *place != Some(at))
            })
        };
        // gpt-oss takes the words beside a call for reasoning.
        let is_beside_call = |(warning, at): &Finding| {
            *warning == Warning::ContentLeftOut
                && at.is_some_and(|at| !message::calls(&dialogue.messages[at]).is_empty())
        };
        if findings.iter().find(|it| is_beside_call(it)).and_then(|(_, at)| *at).is_some_and(is_whole_as_last)
        {
            let beside_calls = findings.iter_mut().filter(|it| is_beside_call(it));
            beside_calls.for_each(|(warning, _)| *warning = Warning::EarlierReasoningLeftOut);
        }
        // Reasoning matters only where it would have been trained on.
        findings.retain(|(warning, at)| {
            let is_trained = *ending == Ending::Closed
                && at.is_some_and(|at| message::is_trained_on(&dialogue.messages[at]));
            is_trained || !matches!(warning, Warning::ReasoningLeftOut | Warning::EarlierReasoningLeftOut)
        });
        let last_answer = dialogue.messages.iter().rposition(|it| message::role(it) == "assistant");
        for (warning, at) in findings.iter_mut().filter(|(_, at)| *at == last_answer) {
            if *warning == Warning::EarlierReasoningLeftOut && !at.is_some_and(is_whole_as_last) {
                *warning = Warning::ReasoningLeftOut;
            }
        }
        findings
    }

    /// The token that stands for each modality of the dialogue's parts. Adds a finding for a part that has none.
    fn placeholders(
        &self,
        dialogue: &Dialogue,
        rendering: &Rendering,
        settings: &Settings,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<(Modality, u32)>, Error> {
        let mut placeholders = Vec::new();
        let mut seen = Vec::new();
        for first in media::parts(&dialogue.messages) {
            if seen.contains(&first.modality) {
                continue;
            }
            seen.push(first.modality);
            let parts =
                Vec::from_iter(media::parts(&dialogue.messages).filter(|it| it.modality == first.modality));
            let tags = probes::tags_for(&self.template, first.json, &settings.markup);
            let named = tags.iter().flatten().find(|id| settings.media_tokens.contains(id));
            let placeholder = named.or_else(|| tags.as_ref().and_then(|tags| tags.get(tags.len() / 2)));
            let rendered = match (placeholder, &tags) {
                (Some(&id), _) => {
                    placeholders.push((first.modality, id));
                    let own = rendering
                        .runs()
                        .filter(|(_, it)| matches!(it.source.kind, Kind::Template | Kind::Word));
                    let text: String = own.map(|(bytes, _)| &rendering.text()[bytes]).collect();
                    settings.markup.find(&text).filter(|(tag, _)| tag.id == id).count()
                }
                // A placeholder that is no token can't be repeated.
                (None, Some(_)) => parts.iter().take_while(|part| part.json.get("tokens").is_none()).count(),
                (None, None) => 0,
            };
            parts.iter().try_for_each(|part| part.tokens().map(drop))?;
            findings.extend(parts.get(rendered).map(|part| (Warning::MediaLeftOut, Some(part.message))));
        }
        Ok(placeholders)
    }
}
