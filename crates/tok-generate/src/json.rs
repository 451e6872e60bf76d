//! Requests as JSON objects, and the defaults in a model's generation_config.json.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use tok_batch::generate::{EarlyStopping, HiddenLayer};
use tok_chat::Request;

use crate::options::{SearchKind, with_fields};
use crate::{Error, Options, Prompt};

/// OpenAI's keys that change no result.
const IDLE_KEYS: [&str; 12] = [
    "model",
    "user",
    "stream",
    "stream_options",
    "metadata",
    "store",
    "service_tier",
    "safety_identifier",
    "prompt_cache_key",
    "prompt_cache_retention",
    "prediction",
    "request_id",
];
/// OpenAI's names for what [`Options`] has.
const OPENAI_KEYS: [&str; 5] =
    ["max_tokens", "max_completion_tokens", "top_logprobs", "response_format", "parallel_tool_calls"];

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

    /// The options. Any key that is left then is an error.
    fn into_options(mut self) -> Result<Options, Error> {
        let schema = self.schema()?;
        let logprobs = match self.0.get("logprobs") {
            Some(&"true") => Some(self.take("top_logprobs")?.unwrap_or(0)),
            Some(&"false") => None,
            _ => self.take("logprobs")?.or(self.take("top_logprobs")?),
        };
        let limit = self.take("max_completion_tokens")?.or(self.take("max_tokens")?);
        ["logprobs", "top_logprobs"].into_iter().chain(IDLE_KEYS).for_each(|key| _ = self.0.remove(key));
        macro_rules! taken {
            ($($name:ident),*) => { (Options { $($name: self.take(stringify!($name))?),* }, [$(stringify!($name)),*]) };
        }
        let (options, names) = with_fields!(taken);
        if limit.zip(options.max_new_tokens).is_some_and(|(theirs, ours)| theirs != ours) {
            return Err(Error::Request("max_new_tokens and max_tokens differ".into()));
        }
        if let Some((key, _)) = self.0.into_iter().find(|&(_, value)| value != "null") {
            if Request::KEYS.contains(&&*key) {
                return Err(Error::Request(format!("{key} needs \"messages\"")));
            }
            let known =
                names.into_iter().chain(OPENAI_KEYS).chain(IDLE_KEYS).chain(Request::KEYS).chain(["prompt"]);
            let nearest = known.min_by_key(|name| strsim::osa_distance(key.get(..64).unwrap_or(&key), name));
            return Err(Error::UnknownKey { key, nearest });
        }
        Ok(Options {
            json_schema: schema,
            logprobs,
            max_new_tokens: limit.or(options.max_new_tokens),
            ..options
        })
    }

    /// That of `json_schema`, which may be JSON in a string, or else the one that `response_format` asks for.
    fn schema(&mut self) -> Result<Option<String>, Error> {
        let own = self.raw("json_schema").map(|json| parse(&json).unwrap_or(json));
        let Some(format) = self.raw("response_format") else { return Ok(own) };
        let mut format =
            Keys::new(&format).map_err(|error| Error::Request(format!("response_format: {error}")))?;
        let fault = |why: &str| Err(Error::Request(format!("response_format: {why}")));
        match format.take::<String>("type")?.as_deref() {
            Some("text") => Ok(own),
            _ if own.is_some() => fault("give it or json_schema, and not both"),
            Some("json_object") => {
                Ok(Some(format.raw("schema").unwrap_or_else(|| r#"{"type": "object"}"#.into())))
            }
            Some("json_schema") => format
                .raw("json_schema")
                .or(format.raw("schema"))
                .map_or(fault("it has no json_schema"), |it| Ok(Some(it))),
            _ => fault("its type must be text, json_object or json_schema"),
        }
    }

    /// The keys that shape a chat's prompt, as a request. `response_format` stays, since it is an option too.
    fn take_request(&mut self) -> Result<Request, Error> {
        let given = |key: &str| self.0.get(key).copied().filter(|&json| json != "null");
        if given("tool_choice").is_some_and(|choice| ![r#""auto""#, r#""none""#].contains(&choice)) {
            return Err(Error::Request(
                "tool_choice must be auto or none, since a call can't be enforced".into(),
            ));
        }
        let must_call_once = given("parallel_tool_calls") == Some("false");
        let fields = Request::KEYS.into_iter().filter_map(|key| Some(format!("{key:?}: {}", given(key)?)));
        let request = Request::from_json(&format!("{{{}}}", Vec::from_iter(fields).join(", ")))?;
        if must_call_once && !request.tools().is_empty() {
            return Err(Error::Request(
                "parallel_tool_calls can't be false, since one call at most can't be enforced".into(),
            ));
        }
        self.0.retain(|key, _| {
            key == "response_format" || !Request::KEYS.contains(&&**key) && key != "parallel_tool_calls"
        });
        Ok(request)
    }
}

impl Options {
    /// The options in a JSON object, under their own names or OpenAI's. `stop` and `eos_id` may be one value or a list, and
    /// `logit_bias` is an object from ids to numbers. Keys that change no result, such as `model`, are passed over.
    ///
    /// # Errors
    /// [`Error::Request`] if it is no object, or a value has the wrong type. [`Error::UnknownKey`] for any other key.
    pub fn from_json(json: &str) -> Result<Self, Error> {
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
    /// A whole request, with its [options](Options::from_json): a JSON object with a text or a list of ids under `field`,
    /// or else `messages` and the other keys of a [`Request`].
    ///
    /// # Errors
    /// As for the options, [`Error::Request`] if it hasn't exactly one prompt, and [`Error::Chat`] for bad messages.
    pub fn from_json(json: &str, field: &str) -> Result<(Self, Options), Error> {
        let mut keys = Keys::new(json)?;
        let has_messages = keys.0.get("messages").is_some_and(|&json| json != "null");
        let is_ids = keys.0.get(field).is_some_and(|it| it.starts_with('['));
        let given = if is_ids { keys.take(field)?.map(Self::Ids) } else { keys.take(field)?.map(Self::Text) };
        let prompt = match (given, has_messages) {
            (Some(prompt), false) => prompt,
            (None, true) => Self::Request(keys.take_request()?),
            (None, false) => {
                return Err(Error::Request(format!("there is no key {field:?}, and no \"messages\"")));
            }
            _ => return Err(Error::Request(format!("give {field:?} or \"messages\", and not both"))),
        };
        Ok((prompt, keys.into_options()?))
    }
}
