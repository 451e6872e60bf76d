//! What the readers and writers of every kind of stage share.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tok_pipeline::spec::Pattern;

use crate::error::{Fault, quoted};

#[derive(Deserialize, Serialize)]
pub(super) enum PatternJson {
    String(String),
    Regex(String),
}

impl PatternJson {
    pub(super) fn read(self) -> Pattern {
        match self {
            Self::String(text) => Pattern::Literal(text),
            Self::Regex(regex) => Pattern::Regex(regex),
        }
    }

    pub(super) fn write(pattern: &Pattern) -> Result<Self, Fault> {
        match pattern {
            Pattern::Literal(text) => Ok(Self::String(text.clone())),
            Pattern::Regex(regex) => Ok(Self::Regex(regex.clone())),
            other => Err(no_place_for(other)),
        }
    }
}

/// Which file the stages are in. A `.tok` file describes them in the same JSON, and has a few more.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Host {
    TokenizerJson,
    Native,
}

/// The most stages of one kind. Each takes a level of the stack, and real files have fewer than ten.
const MAX_STAGES: usize = 64;

/// The stages in `value`, with sequences (whose list is under `key`) flattened.
///
/// Old files leave out some `type` fields. `untyped` gives the type that each telling key implies.
pub(super) fn flatten<T: DeserializeOwned>(
    value: Value,
    key: &str,
    untyped: &[(&str, &str)],
) -> Result<Vec<T>, Fault> {
    let (mut stages, mut pending) = (Vec::new(), vec![value]);
    while let Some(mut value) = pending.pop() {
        if let Some(Value::Array(inner)) = value.get_mut(key).map(Value::take) {
            pending.extend(inner.into_iter().rev());
        } else if !value.is_null() {
            if let Some(fields) = value.as_object_mut().filter(|fields| !fields.contains_key("type"))
                && let Some(&(_, implied)) = untyped.iter().find(|(key, _)| fields.contains_key(*key))
            {
                fields.insert("type".into(), implied.into());
            }
            let name = value["type"].as_str().map(quoted).unwrap_or_else(|| "a stage".into());
            stages.push(
                serde_json::from_value(value).map_err(|error| format!("{name} cannot be read: {error}"))?,
            );
        }
        if stages.len() > MAX_STAGES {
            return Err(format!("there are more than {MAX_STAGES} stages, which is the limit"));
        }
    }
    Ok(stages)
}

pub(super) fn sequence(key: &str, mut stages: Vec<Value>) -> Value {
    if stages.len() > 1 { json!({"type": "Sequence", key: stages}) } else { stages.pop().unwrap_or_default() }
}

pub(super) fn to_value(stage: impl Serialize) -> Result<Value, Fault> {
    serde_json::to_value(stage).map_err(|error| error.to_string())
}

pub(super) fn no_place_for(stage: &impl std::fmt::Debug) -> Fault {
    let name: String = format!("{stage:?}").chars().take_while(char::is_ascii_alphanumeric).collect();
    format!("it has no place for the stage {name}")
}
