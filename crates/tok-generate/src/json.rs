//! Requests as JSON objects, and the defaults in a model's generation_config.json.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use tok_batch::generate::{EarlyStopping, HiddenLayer};
use tok_chat::Dialogue;

use crate::options::{SearchKind, with_fields};
use crate::{Error, Options, Prompt};

/// The keys that haven't been taken yet. `null` is the same as no key. Values stay as they were written, since the
/// order of their own keys matters to a schema and to a chat template.
struct Keys<'a>(BTreeMap<String, &'a str>);

/// The value of an option.
trait FromJson: Sized {
    fn from_json(json: &str) -> Result<Self, String>;
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    // By way of a value, so that the message has no position within it.
    serde_json::from_str::<Value>(json).and_then(serde_json::from_value).map_err(|error| error.to_string())
}

/// One value or a list of them.
fn list<T: DeserializeOwned>(json: &str) -> Result<Vec<T>, String> {
    if json.starts_with('[') { parse(json) } else { parse(json).map(|one| vec![one]) }
}

fn named<T: Copy>(json: &str, names: &[(&str, T)]) -> Result<T, String> {
    let known = || format!("expected one of {}", Vec::from_iter(names.iter().map(|it| it.0)).join(", "));
    names.iter().find(|it| it.0 == json.trim_matches('"')).map(|it| it.1).ok_or_else(known)
}

fn biases(json: &str) -> Result<Vec<(u32, f32)>, String> {
    let entry = |(id, bias): (String, f32)| {
        Ok((id.parse().map_err(|_| format!("{id:?} is not a token's id"))?, bias))
    };
    parse::<BTreeMap<String, f32>>(json)?.into_iter().map(entry).collect()
}

macro_rules! from_json {
    ($($type:ty => $read:expr,)*) => {$(
        impl FromJson for $type {
            fn from_json(json: &str) -> Result<Self, String> {
                $read(json)
            }
        }
    )*};
}

from_json! {
    bool => parse,
    usize => parse,
    u64 => parse,
    f32 => parse,
    String => parse,
    Vec<u32> => list,
    Vec<String> => list,
    Vec<(u32, f32)> => biases,
    SearchKind => |json| named(json, &[
        ("greedy", Self::Greedy), ("beam", Self::Beam), ("contrastive", Self::Contrastive), ("sample", Self::Sample),
    ]),
    EarlyStopping => |json| named(json, &[("false", Self::Heuristic), ("true", Self::Always), ("never", Self::Never)]),
    HiddenLayer => |json| named(json, &[("last", Self::Last), ("embedding", Self::Embedding)]),
}

impl<'a> Keys<'a> {
    /// Python's `NaN` and `Infinity` are a fault only in a value that is taken.
    fn new(json: &'a str) -> Result<Self, Error> {
        let masked = tok_files::mask_non_finite(json);
        let parsed = masked.as_deref().unwrap_or(json);
        let keys: BTreeMap<String, &RawValue> = serde_json::from_str(parsed)
            .map_err(|error| Error::Request(format!("not a JSON object: {error}")))?;
        let as_written = |value: &RawValue| {
            let start = value.get().as_ptr().addr() - parsed.as_ptr().addr();
            &json[start..start + value.get().len()]
        };
        Ok(Self(keys.into_iter().map(|(key, value)| (key, as_written(value))).collect()))
    }

    fn raw(&mut self, key: &str) -> Option<String> {
        self.0.remove(key).map(str::to_owned).filter(|json| json != "null")
    }

    fn take<T: FromJson>(&mut self, key: &str) -> Result<Option<T>, Error> {
        let read = |json: String| {
            T::from_json(&json).map_err(|why| Error::Request(format!("{key} is {json}: {why}")))
        };
        self.raw(key).map(read).transpose()
    }

    /// The options, and the keys that are left.
    fn into_options(mut self) -> Result<(Options, Vec<String>), Error> {
        // A schema may be an object, or JSON in a string.
        let schema = self.raw("json_schema").map(|json| parse(&json).unwrap_or(json));
        macro_rules! taken {
            ($($name:ident),*) => { Options { $($name: self.take(stringify!($name))?),* } };
        }
        let options = with_fields!(taken);
        Ok((Options { json_schema: schema, ..options }, self.0.into_keys().collect()))
    }
}

impl Options {
    /// The options in a JSON object, and its keys that are none. `stop` and `eos_id` may be one value or a list, and
    /// `logit_bias` is an object from ids to numbers.
    ///
    /// # Errors
    /// [`Error::Request`] if it is no object, or a value has the wrong type.
    pub fn from_json(json: &str) -> Result<(Self, Vec<String>), Error> {
        Keys::new(json)?.into_options()
    }

    /// The search and the penalties that a model's generation_config.json asks for.
    pub(crate) fn from_generation_config(json: &str) -> Result<Self, Error> {
        let mut keys = Keys::new(json)?;
        let (samples, beams) =
            (keys.take("do_sample")? == Some(true), keys.take("num_beams")?.filter(|&it| it > 1));
        let others = if beams.is_some() { SearchKind::Beam } else { SearchKind::Greedy };
        Ok(Self {
            search: Some(if samples { SearchKind::Sample } else { others }),
            beams,
            length_penalty: keys.take("length_penalty")?,
            early_stopping: keys.take("early_stopping")?,
            temperature: keys.take("temperature")?,
            // transformers' own default.
            top_k: keys.take("top_k")?.or(samples.then_some(50)),
            top_p: keys.take("top_p")?,
            min_p: keys.take("min_p")?,
            repetition_penalty: keys.take("repetition_penalty")?,
            min_new_tokens: keys.take("min_new_tokens")?,
            ..Self::default()
        })
    }
}

impl Prompt {
    /// A whole request: a JSON object with a text or a list of ids under `field`, or else `messages` and perhaps `tools`.
    /// Also gives its [options](Options::from_json), and the keys that are neither.
    ///
    /// # Errors
    /// [`Error::Request`] if it hasn't exactly one prompt or a value has the wrong type, and [`Error::Chat`] for bad messages.
    pub fn from_json(json: &str, field: &str) -> Result<(Self, Options, Vec<String>), Error> {
        let mut keys = Keys::new(json)?;
        let messages = keys.raw("messages");
        let is_ids = keys.0.get(field).is_some_and(|it| it.starts_with('['));
        let given = if is_ids { keys.take(field)?.map(Self::Ids) } else { keys.take(field)?.map(Self::Text) };
        let prompt = match (given, messages) {
            (Some(prompt), None) => prompt,
            (None, Some(messages)) => {
                let tools = keys.raw("tools").unwrap_or("null".into());
                Self::Chat(Dialogue::from_json(&format!(r#"{{"messages": {messages}, "tools": {tools}}}"#))?)
            }
            (None, None) => {
                return Err(Error::Request(format!("there is no key {field:?}, and no \"messages\"")));
            }
            _ => return Err(Error::Request(format!("give {field:?} or \"messages\", and not both"))),
        };
        let (options, unknown) = keys.into_options()?;
        Ok((prompt, options, unknown))
    }
}
