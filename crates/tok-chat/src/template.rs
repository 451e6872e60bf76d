//! Jinja, set up as transformers sets it up, with limits for templates from strangers.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io;

use minijinja::{Environment, ErrorKind, State, Value};

use crate::{Dialogue, Error, MAX_BYTES, budget, guard, python};

const NAME: &str = "template";
/// The variable that, if set, is put on both sides of each `{% generation %}` block.
const FENCE: &str = "__generation_fence";

pub struct Template {
    environment: Environment<'static>,
    fuel: u64,
    pub has_generation_blocks: bool,
    /// The strings that the template may look for in a message.
    pub tested: Vec<String>,
}

impl Template {
    pub fn new(source: &str, variables: &BTreeMap<String, Value>, fuel: u64) -> Result<Self, Error> {
        let mut environment = Environment::new();
        environment.remove_global("debug");
        budget::add_guards(&mut environment);
        environment.set_fuel(Some(fuel.min(i32::MAX as u64)));
        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.set_formatter(|out, _, value| {
            budget::weigh(value, 1, 0)?;
            match value.as_str() {
                Some(text) => Ok(out.write_str(text)?),
                None => Ok(out.write_str(&python::str(value)?)?),
            }
        });
        // minijinja's own would pass none as iterable, and no string or map as a sequence.
        for test in ["iterable", "sequence"] {
            environment.add_test(test, |value: &Value| !value.is_none() && value.try_iter().is_ok());
        }
        environment.add_filter("string", python::str);
        environment.add_filter("tojson", python::tojson);
        environment.add_filter("__generation", |state: &State, block: &str| {
            let fence = state.lookup(FENCE).unwrap_or_default();
            budget::weigh(&fence, 2, 0).map(|()| format!("{fence}{block}{fence}"))
        });
        environment.add_function("raise_exception", |message: String| {
            Err::<(), _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
        });
        // One moment for all renderings, since those of a dialogue are compared.
        let now = chrono::Utc::now();
        environment.add_function("strftime_now", move |format: &str| {
            budget::spend(format.len(), 16)?;
            let mut text = String::new();
            write!(text, "{}", now.format(format)).map(|()| text).map_err(minijinja::Error::from)
        });
        variables.iter().for_each(|(name, value)| environment.add_global(name.clone(), value.clone()));

        // Jinja reads every line ending of a template as LF.
        let source = source.replace("\r\n", "\n").replace('\r', "\n");
        let rewritten = generation_as_filter(&source);
        let has_generation_blocks = rewritten != source;
        environment
            .add_template_owned(NAME, guard::rewrite(&rewritten).map_err(explain)?)
            .map_err(explain)?;
        Ok(Self { environment, fuel, has_generation_blocks, tested: tested_strings(&source) })
    }

    pub fn render(&self, dialogue: &Dialogue, generation_prompt: bool) -> Result<String, Error> {
        self.render_fenced(dialogue, generation_prompt, "")
    }

    pub fn render_fenced(
        &self,
        dialogue: &Dialogue,
        generation_prompt: bool,
        fence: &str,
    ) -> Result<String, Error> {
        let context = Value::from_iter([
            ("messages", Value::from(dialogue.messages.clone())),
            ("tools", dialogue.tools.clone()),
            ("documents", dialogue.documents.clone()),
            ("add_generation_prompt", generation_prompt.into()),
            (FENCE, fence.into()),
        ]);
        budget::start(self.fuel);
        let mut out = Limited(Vec::new());
        let template = self.environment.get_template(NAME).map_err(explain)?;
        template.render_captured_to(context, &mut out).map_err(explain)?;
        String::from_utf8(out.0).map_err(|error| Error::Template(error.to_string()))
    }
}

struct Limited(Vec<u8>);

impl io::Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_BYTES {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            self.0.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn explain(error: minijinja::Error) -> Error {
    let cause = match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => {
            "it ran out of fuel: it loops too long, or the dialogue needs more".to_owned()
        }
        (ErrorKind::WriteFailure, _) => {
            format!("the text is over {} MiB, or can't be formatted", MAX_BYTES >> 20)
        }
        (ErrorKind::InvalidOperation, Some(detail)) => detail.to_owned(),
        (kind, Some(detail)) => format!("{kind}: {detail}"),
        (kind, None) => kind.to_string(),
    };
    Error::Template(error.line().map_or_else(|| cause.clone(), |line| format!("line {line}: {cause}")))
}

/// minijinja has no custom tags, so `{% generation %}` becomes a filter block with the same whitespace control.
fn generation_as_filter(source: &str) -> String {
    let rewrite = |piece: &str| {
        let tag = piece
            .split_once("%}")
            .map(|(tag, _)| tag.trim_matches(|c: char| c.is_whitespace() || "-+".contains(c)));
        match tag {
            Some(tag @ "generation") => piece.replacen(tag, "filter __generation", 1),
            Some(tag @ "endgeneration") => piece.replacen(tag, "endfilter", 1),
            _ => piece.to_owned(),
        }
    };
    source.split("{%").map(rewrite).collect::<Vec<_>>().join("{%")
}

/// The quoted strings that are an argument, an item of a list, or one side of a comparison.
fn tested_strings(source: &str) -> Vec<String> {
    let strings = source.match_indices(['\'', '"']).filter_map(|(at, quote)| {
        let (before, (text, after)) = (source[..at].trim_end(), source[at + 1..].split_once(quote)?);
        let tested = ["(", "[", ",", "==", "!="].iter().any(|sign| before.ends_with(sign))
            || ["in ", "not in ", "==", "!="].iter().any(|sign| after.trim_start().starts_with(sign));
        (tested && !text.trim().is_empty()).then(|| text.replace("\\n", "\n"))
    });
    strings.collect()
}
