//! A request's options. Each is both a flag and a key of a JSON line, where it overrides the flag.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tok_batch::generate::{Beam, Contrastive, EarlyStopping, HiddenLayer, Request, Sampling, Search};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Request (also keys of a JSON line, beside \"prompt\", with _ for -)")]
pub struct Options {
    /// How to choose tokens [default: the search whose options are given, otherwise greedy]
    #[arg(long)]
    search: Option<SearchName>,
    /// The most tokens to add [default: 64, unless --max-length is given]
    #[arg(long, value_name = "N")]
    max_new_tokens: Option<usize>,
    /// The most tokens in all, with the prompt [default: the model's maximum]
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// End just before this text; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub stop: Option<Vec<String>>,
    /// End at this token, in place of the model's end tokens; may be repeated
    #[arg(long, value_name = "ID")]
    eos_id: Option<Vec<u32>>,
    /// Beam: how many sequences to follow [default: 4]
    #[arg(long, value_name = "N")]
    beams: Option<usize>,
    /// Beam: higher values favour longer results [default: 1]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    length_penalty: Option<f32>,
    /// Beam: when to stop, as in transformers [default: false]
    #[arg(long, value_name = "WHEN")]
    early_stopping: Option<Stopping>,
    /// Contrastive and sample: how many of the likeliest tokens to consider [default: 4, and all]
    #[arg(long, value_name = "N")]
    top_k: Option<usize>,
    /// Contrastive: the weight of the penalty for repetition, from 0 to 1 [default: 0.6]
    #[arg(long, value_name = "X")]
    alpha: Option<f32>,
    /// Contrastive: which hidden states to compare [default: last]
    #[arg(long, value_name = "LAYER")]
    hidden_layer: Option<Layer>,
    /// Sample: what to divide the logits by [default: 1]
    #[arg(long, value_name = "X")]
    temperature: Option<f32>,
    /// Sample: keep the likeliest tokens up to this total probability [default: 1]
    #[arg(long, value_name = "X")]
    top_p: Option<f32>,
    /// Sample: the same prompt and seed give the same text [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

#[derive(Clone, Copy, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum SearchName {
    Greedy,
    Beam,
    Contrastive,
    Sample,
}

#[derive(Clone, Copy, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Stopping {
    False,
    True,
    Never,
}

#[derive(Clone, Copy, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Layer {
    Last,
    Embedding,
}

/// The keys of a JSON line that haven't been taken yet. `null` is the same as no key.
struct Keys(Map<String, Value>);

impl Keys {
    fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let value = self.0.remove(key).unwrap_or_default();
        Option::deserialize(&value).with_context(|| format!("{key} is {value}"))
    }

    /// One value or a list of them.
    fn take_list<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<Vec<T>>> {
        if let Some(value) = self.0.get_mut(key).filter(|value| !value.is_array() && !value.is_null()) {
            *value = Value::Array(vec![value.take()]);
        }
        self.take(key)
    }
}

/// Writes out what is done for every option alike.
macro_rules! for_each_option {
    ($($name:ident: $take:ident),*) => {
        impl Options {
            fn from_keys(keys: &mut Keys) -> Result<Self> {
                Ok(Self { $($name: keys.$take(stringify!($name))?),* })
            }

            /// These options, with those of `defaults` for the missing ones.
            pub fn or(self, defaults: &Self) -> Self {
                let search = self.search.or(defaults.search).or(self.implied_search());
                Self { search, ..Self { $($name: self.$name.or_else(|| defaults.$name.clone())),* } }
            }
        }
    };
}
for_each_option!(
    search: take, max_new_tokens: take, max_length: take, stop: take_list, eos_id: take_list,
    beams: take, length_penalty: take, early_stopping: take, top_k: take, alpha: take, hidden_layer: take,
    temperature: take, top_p: take, seed: take
);

impl Options {
    /// A JSON line's prompt, its options, and the keys that are neither.
    pub fn parse(line: &str, field: &str) -> Result<(String, Self, Vec<String>)> {
        let mut keys = Keys(serde_json::from_str(line).context("not a JSON object")?);
        let Some(prompt) = keys.take(field)? else {
            bail!("there is no key {field:?}; choose another with --field NAME");
        };
        if let Some(value) = keys.0.get_mut("early_stopping").filter(|value| value.is_boolean()) {
            *value = value.to_string().into();
        }
        let options = Self::from_keys(&mut keys)?;
        Ok((prompt, options, keys.0.into_iter().map(|(key, _)| key).collect()))
    }

    pub fn validate(&self) -> Result<()> {
        ensure!(self.stop.iter().flatten().all(|stop| !stop.is_empty()), "a stop string is empty");
        Ok(self.search().validate()?)
    }

    pub fn request(&self, prompt: Vec<u32>) -> Request {
        let max_new_tokens = self.max_new_tokens.or(self.max_length).unwrap_or(64);
        let request = Request::new(prompt).search(self.search()).max_new_tokens(max_new_tokens);
        let request = request.max_length(self.max_length.unwrap_or(usize::MAX));
        if let Some(ids) = &self.eos_id { request.end_tokens(&ids[..]) } else { request }
    }

    fn implied_search(&self) -> Option<SearchName> {
        if self.beams.is_some() || self.length_penalty.is_some() || self.early_stopping.is_some() {
            Some(SearchName::Beam)
        } else if self.alpha.is_some() || self.hidden_layer.is_some() {
            Some(SearchName::Contrastive)
        } else if self.temperature.is_some() || self.top_p.is_some() || self.top_k.is_some() {
            Some(SearchName::Sample)
        } else {
            None
        }
    }

    fn search(&self) -> Search {
        match self.search.or(self.implied_search()).unwrap_or(SearchName::Greedy) {
            SearchName::Greedy => Search::Greedy,
            SearchName::Beam => Beam::new(self.beams.unwrap_or(4))
                .length_penalty(self.length_penalty.unwrap_or(1.0))
                .early_stopping(match self.early_stopping {
                    None | Some(Stopping::False) => EarlyStopping::Heuristic,
                    Some(Stopping::True) => EarlyStopping::Always,
                    Some(Stopping::Never) => EarlyStopping::Never,
                })
                .into(),
            SearchName::Contrastive => Contrastive::new(self.top_k.unwrap_or(4), self.alpha.unwrap_or(0.6))
                .layer(match self.hidden_layer {
                    None | Some(Layer::Last) => HiddenLayer::Last,
                    Some(Layer::Embedding) => HiddenLayer::Embedding,
                })
                .into(),
            SearchName::Sample => Sampling::new(self.seed.unwrap_or(0))
                .temperature(self.temperature.unwrap_or(1.0))
                .top_k(self.top_k.unwrap_or(0))
                .top_p(self.top_p.unwrap_or(1.0))
                .into(),
        }
    }
}
