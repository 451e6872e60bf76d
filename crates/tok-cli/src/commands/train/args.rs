//! The options of `tok train`, and the configuration that they stand for.

use std::path::PathBuf;

use anyhow::{Result, bail};
use tok::formats::Format;
use tok::pretokenize::patterns;
use tok::spec::{Form, Normalizer};
use tok::train::{self, Config, Kind, WordBoundary};

use crate::exit::Usage;

#[derive(clap::Args)]
pub struct Settings {
    /// What to train [default: byte-bpe, or unigram for a .model file]
    #[arg(long)]
    model: Option<Model>,
    /// Add merges to this BPE tokenizer instead, keeping all its ids
    #[arg(long, value_name = "TOKENIZER", conflicts_with = "model")]
    extend: Option<PathBuf>,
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
    form: Option<UnicodeForm>,
    /// Lowercase the text
    #[arg(long)]
    lowercase: bool,
    /// Drop accents from the text
    #[arg(long)]
    strip_accents: bool,
    /// Bound the word counts, as in 500M or 2G, by dropping the rarest words
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_memory: Option<usize>,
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum UnicodeForm {
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
}

impl Settings {
    pub fn config(self, format: Format) -> Result<Config> {
        let usual = if format == Format::SentencePiece { Model::Unigram } else { Model::ByteBpe };
        let model = self.extend.is_none().then_some(self.model.unwrap_or(usual));
        self.check(model, format)?;
        let mut config = Config::new(self.kind(model)?);
        config.sentencepiece = format == Format::SentencePiece && model.is_some();
        config.byte_fallback = !self.no_byte_fallback;
        (config.max_memory, config.held_out) = (self.max_memory, self.held_out);
        config.pattern = self.pattern.as_deref().map(|name| named_pattern(name).to_owned());
        if self.strip_accents {
            config.normalizers.extend([Normalizer::Form(Form::Nfd), Normalizer::StripMarks]);
        }
        config.normalizers.extend(self.form.map(|form| {
            Normalizer::Form(match form {
                UnicodeForm::Nfc => Form::Nfc,
                UnicodeForm::Nfd => Form::Nfd,
                UnicodeForm::Nfkc => Form::Nfkc,
                UnicodeForm::Nfkd => Form::Nfkd,
            })
        }));
        config.normalizers.extend(self.lowercase.then_some(Normalizer::Lowercase));

        let options = &mut config.options;
        let keeps_usual = !self.no_default_special_tokens && format != Format::Ranks;
        options.reserved.retain(|token| keeps_usual && !self.special_token.contains(token));
        options.reserved.extend(self.special_token);
        (options.vocab_size, options.allow_smaller) = (self.vocab_size, self.allow_smaller);
        (options.max_merges, options.min_frequency) = (self.merges, self.min_frequency);
        (options.max_token_length, options.coverage) = (self.max_token_length, self.character_coverage);
        options.initial_alphabet = self.initial_alphabet.unwrap_or_default().chars().collect();
        if let Some(Ties::LowestIds) = self.ties {
            options.ties = train::Ties::LowestIds;
        }
        Ok(config)
    }

    fn kind(&self, model: Option<Model>) -> Result<Kind> {
        let suffix = self.end_of_word.clone().unwrap_or_else(|| "</w>".into());
        Ok(match model {
            None => Kind::Extend(tok::load(self.extend.clone().unwrap_or_default())?),
            Some(Model::Bpe) => Kind::Bpe(match self.word_start {
                Some(marker) => WordBoundary::Marker(marker),
                None if self.separate_end_of_word => WordBoundary::Symbol(suffix),
                None => WordBoundary::Suffix(suffix),
            }),
            Some(Model::ByteBpe) => Kind::ByteBpe,
            Some(Model::Wordpiece) => Kind::WordPiece(match self.criterion {
                None => train::Criterion::default(),
                Some(Criterion::Likelihood) => train::Criterion::Likelihood,
                Some(Criterion::Ratio) => train::Criterion::Ratio,
                Some(Criterion::Frequency) => train::Criterion::Frequency,
            }),
            Some(Model::Unigram) => Kind::Unigram,
            Some(Model::SentencepieceBpe) => Kind::SentencePieceBpe,
            Some(Model::Wordlevel) => Kind::WordLevel,
        })
    }

    /// Refuses an option that the model would ignore, or that the file couldn't hold.
    fn check(&self, model: Option<Model>, format: Format) -> Result<()> {
        let is = |models: &[Model]| model.is_some_and(|model| models.contains(&model));
        let marks_words =
            self.end_of_word.is_some() || self.separate_end_of_word || self.word_start.is_some();
        let adds_stages =
            self.form.is_some() || self.lowercase || self.strip_accents || !self.special_token.is_empty();
        let faults = [
            (self.vocab_size.is_none() && is(&[Model::Unigram]), "--model unigram needs --vocab-size"),
            (
                self.criterion.is_some() && !is(&[Model::Wordpiece]),
                "--criterion is only for --model wordpiece",
            ),
            (marks_words && !is(&[Model::Bpe]), "a word suffix or marker is only for --model bpe"),
            (
                (self.merges.is_some() || self.ties.is_some()) && is(&[Model::Unigram, Model::Wordlevel]),
                "--merges and --ties are only for models that merge",
            ),
            (
                self.no_byte_fallback && !is(&[Model::Unigram, Model::SentencepieceBpe]),
                "--no-byte-fallback is only for --model unigram and sentencepiece-bpe",
            ),
            (
                self.separate_end_of_word && format != Format::Native,
                "only a .tok file can hold --separate-end-of-word",
            ),
            (
                format == Format::Ranks && (adds_stages || model.is_some() && !is(&[Model::ByteBpe])),
                "a .tiktoken file holds only --model byte-bpe, with no normalizer or special token",
            ),
        ];
        match faults.into_iter().find(|&(found, _)| found) {
            Some((_, fault)) => bail!(Usage(fault.into())),
            None => Ok(()),
        }
    }
}

/// In the dialect of tokenizer.json.
fn named_pattern(name: &str) -> &str {
    match name {
        "gpt2" => patterns::GPT2,
        "cl100k" => patterns::CL100K_PORTABLE,
        "llama3" => patterns::LLAMA3,
        "qwen" => patterns::QWEN,
        "o200k" => patterns::O200K,
        "tekken" => patterns::TEKKEN,
        pattern => pattern,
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
