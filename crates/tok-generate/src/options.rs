//! What a request may ask for, and the search and the penalties that follow from it.

use std::hash::{BuildHasher, RandomState};

use tok_batch::generate::{Beam, Contrastive, EarlyStopping, HiddenLayer, Penalties, Sampling, Search};

use crate::Error;

const MAX_LOGPROBS: usize = 256;
const MAX_CHOICES: usize = 128;

/// How tokens are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SearchKind {
    /// Always the likeliest token.
    Greedy,
    /// The likeliest sequence that several beams can find.
    Beam,
    /// A likely token that is unlike those before it.
    Contrastive,
    /// A seeded random draw.
    Sample,
}

/// A request's options. Each field is also a key of [its JSON](Self::from_json), and `None` is the default.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// By default the search whose options are given, and otherwise greedy.
    pub search: Option<SearchKind>,
    /// The most tokens to add. Without `max_length` it is 64, or 1,024 for a chat or a constrained answer.
    pub max_new_tokens: Option<usize>,
    /// The most tokens with the prompt. It is the model's maximum.
    pub max_length: Option<usize>,
    /// No end token comes before this many tokens.
    pub min_new_tokens: Option<usize>,
    /// The text ends before the first of these.
    pub stop: Option<Vec<String>>,
    /// The tokens that end the request, in place of the model's.
    pub eos_id: Option<Vec<u32>>,
    /// Whether to leave special tokens out of the text, as is done for a chat.
    pub skip_special_tokens: Option<bool>,
    /// For beam search: the number of beams, in place of 4.
    pub beams: Option<usize>,
    /// For beam search: see [`Beam::length_penalty`].
    pub length_penalty: Option<f32>,
    /// For beam search: when to stop.
    pub early_stopping: Option<EarlyStopping>,
    /// How many of the likeliest tokens contrastive search (4) and sampling (all) consider.
    pub top_k: Option<usize>,
    /// For contrastive search: the weight of its penalty, in place of 0.6.
    pub alpha: Option<f32>,
    /// For contrastive search: the hidden states to compare.
    pub hidden_layer: Option<HiddenLayer>,
    /// For sampling: see [`Sampling::temperature`].
    pub temperature: Option<f32>,
    /// For sampling: see [`Sampling::top_p`].
    pub top_p: Option<f32>,
    /// For sampling: see [`Sampling::min_p`].
    pub min_p: Option<f32>,
    /// For sampling: the seed. With none, each request gets a new one.
    pub seed: Option<u64>,
    /// How many answers to give, through [`submit_all`](crate::Generator::submit_all). Several imply sampling.
    pub n: Option<usize>,
    /// See [`Penalties::repetition`].
    pub repetition_penalty: Option<f32>,
    /// See [`Penalties::presence`].
    pub presence_penalty: Option<f32>,
    /// See [`Penalties::frequency`].
    pub frequency_penalty: Option<f32>,
    /// See [`Penalties::bias`].
    pub logit_bias: Option<Vec<(u32, f32)>>,
    /// Asks for each token's [log-probability](crate::Logprob), with this many of the likeliest tokens beside it.
    pub logprobs: Option<usize>,
    /// A JSON Schema, as JSON, that a text which ends with an end token satisfies.
    pub json_schema: Option<String>,
    /// A regular expression that the whole of such a text matches.
    pub regex: Option<String>,
    /// Whether the [model's own defaults](crate::Generator::model_defaults) stand in for missing options.
    pub model_defaults: Option<bool>,
}

/// Gives a macro the name of each field that is treated like the others.
macro_rules! with_fields {
    ($then:ident) => {
        $then!(
            search,
            max_new_tokens,
            max_length,
            min_new_tokens,
            stop,
            eos_id,
            skip_special_tokens,
            beams,
            length_penalty,
            early_stopping,
            top_k,
            alpha,
            hidden_layer,
            temperature,
            top_p,
            min_p,
            seed,
            n,
            repetition_penalty,
            presence_penalty,
            frequency_penalty,
            logit_bias,
            logprobs,
            json_schema,
            regex,
            model_defaults
        )
    };
}
pub(crate) use with_fields;

impl Options {
    /// These options, with those of `defaults` for the missing ones.
    #[must_use]
    pub fn or(self, defaults: &Self) -> Self {
        let search = self.search.or(defaults.search).or(self.implied_search());
        let own_constraint = self.is_constrained().then(|| (self.json_schema.clone(), self.regex.clone()));
        macro_rules! merged {
            ($($name:ident),*) => { Self { $($name: self.$name.or_else(|| defaults.$name.to_owned())),* } };
        }
        let merged = with_fields!(merged);
        let (json_schema, regex) = own_constraint.unwrap_or((merged.json_schema, merged.regex));
        Self { search, json_schema, regex, ..merged }
    }

    /// Checks what can be checked without a model, as submitting a request does.
    ///
    /// # Errors
    /// If an option is out of range, or two contradict each other.
    pub fn validate(&self) -> Result<(), Error> {
        let (stops, is_constrained) = (self.stop.as_deref().unwrap_or_default(), self.is_constrained());
        let faults = [
            (stops.iter().any(String::is_empty), "a stop string is empty"),
            (self.logprobs > Some(MAX_LOGPROBS), "logprobs is at most 256"),
            (self.n.is_some_and(|n| !(1..=MAX_CHOICES).contains(&n)), "n must be from 1 to 128"),
            (self.json_schema.is_some() && self.regex.is_some(), "give json_schema or regex, and not both"),
            (
                is_constrained && !stops.is_empty(),
                "a stop string could cut short what json_schema or regex asks for",
            ),
            (
                is_constrained && !cfg!(feature = "structured"),
                "json_schema and regex need the feature `structured`",
            ),
        ];
        if let Some((_, fault)) = faults.into_iter().find(|&(applies, _)| applies) {
            return Err(Error::Request(fault.into()));
        }
        self.penalties(&[]).validate()?;
        Ok(self.to_search().validate()?)
    }

    pub(crate) fn is_constrained(&self) -> bool {
        self.json_schema.is_some() || self.regex.is_some()
    }

    pub(crate) fn implied_search(&self) -> Option<SearchKind> {
        if self.beams.is_some() || self.length_penalty.is_some() || self.early_stopping.is_some() {
            Some(SearchKind::Beam)
        } else if self.alpha.is_some() || self.hidden_layer.is_some() {
            Some(SearchKind::Contrastive)
        } else {
            let is_shaped = self.temperature.or(self.top_p).or(self.min_p).is_some() || self.top_k.is_some();
            (is_shaped || self.n > Some(1)).then_some(SearchKind::Sample)
        }
    }

    pub(crate) fn to_search(&self) -> Search {
        match self.search.or(self.implied_search()).unwrap_or(SearchKind::Greedy) {
            SearchKind::Greedy => Search::Greedy,
            SearchKind::Beam => Beam::new(self.beams.unwrap_or(4))
                .length_penalty(self.length_penalty.unwrap_or(1.0))
                .early_stopping(self.early_stopping.unwrap_or_default())
                .into(),
            SearchKind::Contrastive => Contrastive::new(self.top_k.unwrap_or(4), self.alpha.unwrap_or(0.6))
                .layer(self.hidden_layer.unwrap_or_default())
                .into(),
            SearchKind::Sample => Sampling::new(self.seed.unwrap_or_else(new_seed))
                .temperature(self.temperature.unwrap_or(1.0))
                .top_k(self.top_k.unwrap_or(0))
                .top_p(self.top_p.unwrap_or(1.0))
                .min_p(self.min_p.unwrap_or(0.0))
                .into(),
        }
    }

    pub(crate) fn penalties(&self, end_tokens: &[u32]) -> Penalties {
        let penalties = Penalties::new()
            .bias(self.logit_bias.iter().flatten().copied())
            .repetition(self.repetition_penalty.unwrap_or(1.0))
            .presence(self.presence_penalty.unwrap_or(0.0))
            .frequency(self.frequency_penalty.unwrap_or(0.0));
        self.min_new_tokens.into_iter().fold(penalties, |it, count| it.min_new_tokens(count, end_tokens))
    }
}

/// Each `RandomState` of a process differs, but the workers that it forks would all repeat its own.
fn new_seed() -> u64 {
    RandomState::new().hash_one(if cfg!(target_family = "wasm") { 0 } else { std::process::id() })
}
