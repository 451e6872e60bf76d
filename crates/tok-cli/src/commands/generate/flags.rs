//! A request's options as flags. Each is also a key of a JSON line, where it overrides the flag.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use tok_generate::Options;

use crate::exit::Usage;

#[derive(Serialize, clap::Args)]
#[command(next_help_heading = "Request (also keys of a JSON line, beside \"prompt\", with _ for -)")]
pub struct Flags {
    /// How to choose tokens [default: the search whose options are given, otherwise greedy]
    #[arg(long)]
    search: Option<SearchName>,
    /// The most tokens to add [default: 64, or 1024 for a chat or a constrained answer, unless --max-length is given]
    #[arg(long, value_name = "N")]
    max_new_tokens: Option<usize>,
    /// The most tokens in all, with the prompt [default: the model's maximum]
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// End just before this text; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    stop: Option<Vec<String>>,
    /// End at this token, in place of the model's end tokens; may be repeated
    #[arg(long, value_name = "ID")]
    eos_id: Option<Vec<u32>>,
    /// Beam: how many sequences to follow [default: 4]
    #[arg(long, value_name = "N")]
    beams: Option<usize>,
    /// Beam: higher values favour longer results [default: 1]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    length_penalty: Option<Finite>,
    /// Beam: when to stop, as in transformers [default: false]
    #[arg(long, value_name = "WHEN")]
    early_stopping: Option<Stopping>,
    /// Contrastive and sample: how many of the likeliest tokens to consider [default: 4, and all]
    #[arg(long, value_name = "N")]
    top_k: Option<usize>,
    /// Contrastive: the weight of the penalty for repetition, from 0 to 1 [default: 0.6]
    #[arg(long, value_name = "X")]
    alpha: Option<Finite>,
    /// Contrastive: which hidden states to compare [default: last]
    #[arg(long, value_name = "LAYER")]
    hidden_layer: Option<Layer>,
    /// Sample: what to divide the logits by [default: 1]
    #[arg(long, value_name = "X")]
    temperature: Option<Finite>,
    /// Sample: keep the likeliest tokens up to this total probability [default: 1]
    #[arg(long, value_name = "X")]
    top_p: Option<Finite>,
    /// Sample: the same prompt and seed give the same text [default: a new one for each request]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Sample: how many answers to give, each on a line of its own [default: 1]
    #[arg(long, value_name = "N")]
    n: Option<usize>,
    /// Sample: keep the tokens that are at least this share as likely as the likeliest [default: 0]
    #[arg(long, value_name = "X")]
    min_p: Option<Finite>,
    /// Allow no end token before this many tokens
    #[arg(long, value_name = "N")]
    min_new_tokens: Option<usize>,
    /// Make the tokens of the prompt and the text less likely, as in transformers [default: 1]
    #[arg(long, value_name = "X")]
    repetition_penalty: Option<Finite>,
    /// Subtract this from the logit of each token that has been generated
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    presence_penalty: Option<Finite>,
    /// The same, once for each time that it has
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    frequency_penalty: Option<Finite>,
    /// Add a number to a token's logit, as in 50256=-inf; may be repeated
    #[arg(long, value_name = "ID=X", value_parser = bias)]
    #[serde(skip)]
    logit_bias: Option<Vec<(u32, f32)>>,
    /// With --output jsonl, give each token's log-probability, and those of the N likeliest at its place
    #[arg(long, value_name = "N")]
    logprobs: Option<usize>,
    /// A file with a JSON Schema that the text must satisfy. As a key, it is the schema itself
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    json_schema: Option<PathBuf>,
    /// A regular expression that the whole text must match
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    regex: Option<String>,
    /// Take missing options from the model's generation_config.json
    #[arg(long)]
    model_defaults: bool,
    /// Leave special tokens, such as the end token, out of the text, as is done for a chat
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    skip_special_tokens: bool,
}

#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum SearchName {
    Greedy,
    Beam,
    Contrastive,
    Sample,
}

#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Stopping {
    False,
    True,
    Never,
}

#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Layer {
    Last,
    Embedding,
}

/// A number that JSON can hold. It would write any other as null, which stands for no option.
#[derive(Clone, Copy, Serialize)]
struct Finite(f32);

impl std::str::FromStr for Finite {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().ok().filter(|it: &f32| it.is_finite()).map(Self).ok_or("it is not a finite number")
    }
}

fn bias(text: &str) -> Result<(u32, f32), &'static str> {
    let parts =
        text.split_once('=').and_then(|(id, bias)| id.trim().parse().ok().zip(bias.trim().parse().ok()));
    parts.ok_or("it is not a token's id, an equals sign and a number")
}

impl Flags {
    pub fn options(&self) -> Result<Options> {
        let mut options =
            Options::from_json(&serde_json::to_string(self)?).map_err(|it| Usage(it.to_string()))?;
        options.logit_bias.clone_from(&self.logit_bias);
        options.json_schema = self.json_schema.as_deref().map(crate::files::read_text).transpose()?;
        Ok(options)
    }
}
