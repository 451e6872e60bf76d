//! The options of `tok train`, which the library interprets.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use tok::formats::Format;
use tok::train::{Choices, Trainer};

use crate::commands::normalize::FormName;
use crate::exit::Usage;
use crate::flags;

#[derive(clap::Args)]
pub struct Settings {
    /// What to train [default: byte-bpe, or unigram for a .model file]
    #[arg(long)]
    model: Option<Model>,
    /// Add tokens to this BPE, Unigram or WordPiece tokenizer instead, keeping all its ids
    #[arg(long, value_name = "TOKENIZER", conflicts_with = "model")]
    pub extend: Option<PathBuf>,
    /// The number of ids, special tokens included [default: merge until no pair repeats]
    #[arg(long, value_name = "N")]
    vocab_size: Option<usize>,
    /// Accept a smaller vocabulary if the corpus can't fill that size
    #[arg(long, requires = "vocab_size")]
    allow_smaller: bool,
    /// Stop after this many merges
    #[arg(long, value_name = "N")]
    merges: Option<usize>,
    /// A special token, after the model's usual ones. Repeat it for more
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    special_token: Vec<String>,
    /// A token that stays whole in any text, and isn't special. Repeat it for more
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    user_token: Vec<String>,
    /// Leave out the model's usual special tokens, except an unknown token that it needs
    #[arg(long)]
    no_default_special_tokens: bool,
    /// The fewest occurrences that make a token [default: 1, or 2 for unigram and when there is no other limit]
    #[arg(long, value_name = "N")]
    min_frequency: Option<u64>,
    /// The most characters in a token, or bytes for byte-bpe [default: 16 for unigram and sentencepiece-bpe]
    #[arg(long, value_name = "N")]
    max_token_length: Option<usize>,
    /// Characters that get a token even if the corpus lacks them
    #[arg(long, value_name = "CHARS", allow_hyphen_values = true)]
    initial_alphabet: Option<String>,
    /// The share of the corpus that the alphabet covers [default: 1, or 0.9995 with byte fallback]
    #[arg(long, value_name = "SHARE")]
    character_coverage: Option<f64>,
    /// For unigram and sentencepiece-bpe: a character with no token is unknown, and not spelled in bytes
    #[arg(long)]
    no_byte_fallback: bool,
    /// For wordpiece: which pair to merge [default: frequency]
    #[arg(long)]
    criterion: Option<Criterion>,
    /// Which of two equally good pairs merges first [default: first-seen]
    #[arg(long, value_name = "RULE")]
    ties: Option<Ties>,
    /// For bpe: the suffix of each word [default: </w>]
    #[arg(long, value_name = "SUFFIX", allow_hyphen_values = true)]
    end_of_word: Option<String>,
    /// For bpe: that suffix starts as a symbol of its own, which only a .tok file can hold
    #[arg(long)]
    separate_end_of_word: bool,
    /// For bpe: mark the start of each word with this character instead, such as ▁
    #[arg(long, value_name = "CHAR", conflicts_with_all = ["end_of_word", "separate_end_of_word"])]
    word_start: Option<char>,
    /// What a word is: gpt2, cl100k, llama3, qwen, o200k, tekken, or a regular expression [default: the model's]
    #[arg(long, value_name = "PATTERN")]
    pattern: Option<String>,
    /// Put the text in a Unicode form
    #[arg(long)]
    form: Option<FormName>,
    /// Lowercase the text
    #[arg(long)]
    lowercase: bool,
    /// Drop accents from the text
    #[arg(long)]
    strip_accents: bool,
    /// Take no more memory than this, as in 500M or 2G, above a floor of about 64 MB, by dropping the rarest words
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub max_memory: Option<usize>,
    /// The share of the text to keep out of training and measure the result on, up to 1 MiB
    #[arg(long, value_name = "SHARE", default_value_t = 0.01)]
    held_out: f64,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Model {
    /// BPE over the characters of words
    Bpe,
    /// BPE over bytes, which restores any text
    ByteBpe,
    /// WordPiece, as in BERT
    Wordpiece,
    /// Unigram on raw text, as in SentencePiece
    Unigram,
    /// BPE on raw text, as in SentencePiece
    SentencepieceBpe,
    /// A token for each word
    Wordlevel,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Criterion {
    /// The one that most raises the corpus's likelihood
    Likelihood,
    /// The one with the highest freq(ab) / (freq(a) × freq(b))
    Ratio,
    /// The commonest, as in tokenizers
    Frequency,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Ties {
    /// The one that comes first in the corpus
    FirstSeen,
    /// The one with the lower ids, as in tokenizers
    LowestIds,
}

impl Settings {
    /// The trainer for a file in `format`. An option that the model would ignore is an error.
    pub fn trainer(self, format: Format, base: Option<tok::Tokenizer>) -> Result<Trainer> {
        self.check_that_it_fits(format)?;
        let mut choices = Choices::default();
        choices.model = self.model.map(flags::name);
        choices.extend = base;
        choices.sentencepiece = format == Format::SentencePiece;
        choices.vocab_size = self.vocab_size;
        choices.allow_smaller = self.allow_smaller;
        choices.merges = self.merges;
        choices.min_frequency = self.min_frequency;
        choices.special_tokens = self.special_token;
        choices.user_tokens = self.user_token;
        choices.no_default_special_tokens = self.no_default_special_tokens || format == Format::Ranks;
        choices.max_token_length = self.max_token_length;
        choices.character_coverage = self.character_coverage;
        choices.initial_alphabet = self.initial_alphabet.unwrap_or_default();
        choices.byte_fallback = Some(!self.no_byte_fallback);
        choices.criterion = self.criterion.map(flags::name);
        choices.ties = self.ties.map(flags::name);
        choices.end_of_word = self.end_of_word;
        choices.separate_end_of_word = self.separate_end_of_word;
        choices.word_start = self.word_start;
        choices.pattern = self.pattern;
        choices.form = self.form.map(flags::name);
        choices.lowercase = self.lowercase;
        choices.strip_accents = self.strip_accents;
        choices.max_memory = self.max_memory;
        choices.held_out = self.held_out;
        if let Some(ignored) = choices.ignored() {
            return Err(flags::usage::<Self>(ignored).into());
        }
        Ok(choices.config().and_then(Trainer::new).map_err(flags::usage::<Self>)?)
    }

    /// Saving would find these out too, but only after the training.
    fn check_that_it_fits(&self, format: Format) -> Result<()> {
        let only_native = "only a .tok file can hold --separate-end-of-word";
        ensure!(format == Format::Native || !self.separate_end_of_word, Usage(only_native.into()));
        let adds_stages = self.form.is_some()
            || self.lowercase
            || self.strip_accents
            || self.special_token.len() + self.user_token.len() > 0;
        let only_ranks = "a .tiktoken file holds only --model byte-bpe, with no normalizer or special token";
        let is_ranks = !adds_stages && self.model.is_none_or(|model| model == Model::ByteBpe);
        ensure!(format != Format::Ranks || is_ranks, Usage(only_ranks.into()));
        Ok(())
    }
}

fn parse_size(text: &str) -> Result<usize, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_ascii_uppercase();
    let unit = unit.strip_suffix("IB").or(unit.strip_suffix('B')).unwrap_or(&unit);
    let power = (0..).zip(["", "K", "M", "G", "T"]).find(|&(_, known)| known == unit);
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0);
    let size = number.zip(power).map(|(number, (power, _))| (number * 1024f64.powi(power)) as usize);
    size.ok_or("a size is a number of bytes, with K, M, G or T if you like")
}
