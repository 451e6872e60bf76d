//! `control_tokens`: tags that tell a model what kind of answer is wanted.

use crate::{Arguments, Entry, Episode, EpisodeMutator, Error, Example, Mutator, Rng};

pub fn entry() -> Entry {
    Entry::new(
        "control_tokens",
        "Tags each text: with a fixed token, a field's value or its label's length.",
        build,
    )
    .parameter("token", None, "a fixed token")
    .parameter("field", None, "adds <FIELD:value>")
    .parameter("default", None, "the value where that field is missing, which is otherwise an error")
    .parameter("buckets", None, "word counts such as 5|10; adds <length:N> for a label longer than N of them")
    .parameter("position", Some("start"), "start (after the context) or end")
}

struct ControlTokens {
    token: Option<String>,
    field: Option<String>,
    default: Option<String>,
    buckets: Option<Vec<usize>>,
    at_end: bool,
}

fn build(arguments: &Arguments<'_>) -> Result<Mutator, Error> {
    let [token, field, default] =
        ["token", "field", "default"].map(|name| arguments.text(name).map(String::from));
    let buckets = arguments.text("buckets").map(|list| {
        let limits: Result<_, _> = list.split(['|', ',']).map(|limit| limit.trim().parse()).collect();
        limits.map_err(|_| arguments.invalid(format!("buckets={list} is not a list of counts such as 5|10")))
    });
    if token.is_none() && field.is_none() && buckets.is_none() {
        return Err(arguments.invalid("it needs token=..., field=... or buckets=..."));
    }
    let at_end = arguments.choice("position", &["start", "end"])? == "end";
    Ok(Mutator::episode(ControlTokens { token, field, default, buckets: buckets.transpose()?, at_end }))
}

impl ControlTokens {
    fn tags(&self, example: &Example) -> Result<Vec<String>, Error> {
        let mut tags = Vec::from_iter(self.token.clone());
        if let Some(field) = &self.field {
            let value = example.field(field).filter(|value| !value.is_null()).map(ToString::to_string);
            let Some(value) = value.or_else(|| self.default.clone()) else {
                let text: String = example.text.chars().take(60).collect();
                let reason = format!("the example {text:?} has no field {field:?}; give default=VALUE");
                return Err(Error::other(format!("control_tokens: {reason}")));
            };
            tags.push(format!("<{field}:{value}>"));
        }
        if let (Some(limits), Some(label)) = (&self.buckets, example.labels.first()) {
            let words = label.split_whitespace().count();
            tags.push(format!("<length:{}>", limits.iter().filter(|&&limit| words > limit).count()));
        }
        Ok(tags)
    }
}

impl EpisodeMutator for ControlTokens {
    fn mutate(&self, mut episode: Episode, _: &mut Rng) -> Result<Episode, Error> {
        for (index, example) in episode.iter_mut().enumerate() {
            let mut pieces = self.tags(example)?;
            let own = example.text.split_off(if index == 0 { example.last_line_start() } else { 0 });
            if !own.is_empty() {
                pieces.insert(if self.at_end { 0 } else { pieces.len() }, own);
            }
            example.text += &pieces.join(" ");
        }
        Ok(episode)
    }
}
