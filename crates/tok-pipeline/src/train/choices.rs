//! From options as a user gives them, by name, to a [`Config`].

use tok_models::train::{Criterion, Ties};
use tok_pretokenize::{Dialect, patterns};

use super::config::{Config, Kind, WordBoundary};
use crate::spec::{BertOptions, Form, Normalizer};
use crate::{ChoiceError, Error, Tokenizer};

/// What a user asked for, in a command line or a configuration. What is left unset gets the model's default.
///
/// ```
/// let mut choices = tok_pipeline::train::Choices::default();
/// choices.pattern = Some("gpt2".into());
/// assert_eq!(choices.config()?.pattern.as_deref(), Some(tok_pretokenize::patterns::GPT2));
/// # Ok::<(), tok_pipeline::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Choices {
    /// `bpe`, `byte-bpe`, `wordpiece`, `unigram`, `sentencepiece-bpe` or `wordlevel`. The default is `byte-bpe`,
    /// or `unigram` with `sentencepiece`.
    pub model: Option<String>,
    /// A tokenizer to add tokens to, in place of a model.
    pub extend: Option<Tokenizer>,
    /// Whether the result is for a SentencePiece model file. An extended tokenizer keeps its own stages.
    pub sentencepiece: bool,
    /// The number of ids, special tokens included.
    pub vocab_size: Option<usize>,
    /// Whether to accept fewer if the corpus can't fill that size.
    pub allow_smaller: bool,
    /// The most merges.
    pub merges: Option<usize>,
    /// Special tokens, after the model's usual ones.
    pub special_tokens: Vec<String>,
    /// Whether to leave out the usual ones, except an unknown token that the model needs.
    pub no_default_special_tokens: bool,
    /// See [`Config::user_tokens`].
    pub user_tokens: Vec<String>,
    /// The fewest occurrences that make a token.
    pub min_frequency: Option<u64>,
    /// The most characters in a token, or bytes for `byte-bpe`.
    pub max_token_length: Option<usize>,
    /// Characters that get a token even if the corpus lacks them.
    pub initial_alphabet: String,
    /// The share of the corpus that the alphabet covers.
    pub character_coverage: Option<f64>,
    /// For `unigram` and `sentencepiece-bpe`: see [`Config::byte_fallback`].
    pub byte_fallback: Option<bool>,
    /// For `wordpiece`: `frequency`, `likelihood` or `ratio`.
    pub criterion: Option<String>,
    /// For the models that merge: `first-seen` or `lowest-ids`.
    pub ties: Option<String>,
    /// For `bpe`: the suffix of each word, in place of `</w>`.
    pub end_of_word: Option<String>,
    /// For `bpe`: whether that suffix starts as a symbol of its own.
    pub separate_end_of_word: bool,
    /// For `bpe`: a character before each word, in place of a suffix.
    pub word_start: Option<char>,
    /// What a word is: a name that [`patterns::named`] knows, or a regular expression.
    pub pattern: Option<String>,
    /// `nfc`, `nfd`, `nfkc` or `nfkd`.
    pub form: Option<String>,
    /// Whether to lowercase the text, after the form.
    pub lowercase: bool,
    /// Whether to drop accents after that, which are the nonspacing marks of the decomposed text.
    pub strip_accents: bool,
    /// See [`Config::max_memory`].
    pub max_memory: Option<usize>,
    /// See [`Config::held_out`]. By default nothing is held out.
    pub held_out: f64,
}

impl Choices {
    /// The configuration, which [`Trainer::new`](super::Trainer::new) checks further.
    ///
    /// # Errors
    ///
    /// [`Error::Choice`] for an unknown name, for both `model` and `extend`, and for a `criterion` with any model
    /// but `wordpiece`. For `pattern`, those of [`patterns::resolve`].
    pub fn config(&self) -> Result<Config, Error> {
        let mut config = Config::new(self.kind()?);
        config.sentencepiece = self.sentencepiece && self.extend.is_none();
        config.byte_fallback = self.byte_fallback.unwrap_or(config.byte_fallback);
        config.max_memory = self.max_memory;
        config.held_out = self.held_out;
        config.user_tokens.clone_from(&self.user_tokens);
        let pattern = self.pattern.as_deref().map(|given| patterns::resolve(given, Dialect::Oniguruma));
        config.pattern = pattern.transpose()?.map(str::to_owned);
        config.normalizers = self.normalizers()?;

        let options = &mut config.options;
        options
            .reserved
            .retain(|usual| !self.no_default_special_tokens && !self.special_tokens.contains(usual));
        options.reserved.extend_from_slice(&self.special_tokens);
        options.vocab_size = self.vocab_size;
        options.allow_smaller = self.allow_smaller;
        options.max_merges = self.merges;
        options.min_frequency = self.min_frequency;
        options.max_token_length = self.max_token_length;
        options.coverage = self.character_coverage;
        options.initial_alphabet = self.initial_alphabet.chars().collect();
        let ties = [("first-seen", Ties::FirstSeen), ("lowest-ids", Ties::LowestIds)];
        options.ties = choose("ties", self.ties.as_deref(), ties)?.unwrap_or_default();
        Ok(config)
    }

    /// If an option is set that the model has no use for, an error that says so.
    pub fn ignored(&self) -> Option<ChoiceError> {
        let bpe = &["bpe"][..];
        let on_raw_text = &["unigram", "sentencepiece-bpe"][..];
        let merging = &["bpe", "byte-bpe", "wordpiece", "sentencepiece-bpe"][..];
        let options = [
            ("end_of_word", self.end_of_word.is_some(), bpe),
            ("separate_end_of_word", self.separate_end_of_word, bpe),
            ("word_start", self.word_start.is_some(), bpe),
            ("merges", self.merges.is_some() && self.extend.is_none(), merging),
            ("ties", self.ties.is_some() && self.extend.is_none(), merging),
            ("byte_fallback", self.byte_fallback == Some(false), on_raw_text),
        ];
        let is_used = |models: &[&str]| self.model_name().is_some_and(|model| models.contains(&model));
        let (field, _, models) =
            options.into_iter().find(|&(_, is_given, models)| is_given && !is_used(models))?;
        Some(ChoiceError::OnlyForModels(field, models))
    }

    fn normalizers(&self) -> Result<Vec<Normalizer>, Error> {
        let forms = [("nfc", Form::Nfc), ("nfd", Form::Nfd), ("nfkc", Form::Nfkc), ("nfkd", Form::Nfkd)];
        let form = choose("form", self.form.as_deref(), forms)?;
        // The form can uncover capitals and accents, and lowercasing İ makes one, so the accents go last.
        let mut normalizers = Vec::from_iter(form.map(Normalizer::Form));
        normalizers.extend(self.lowercase.then_some(Normalizer::Lowercase));
        if self.strip_accents {
            // tokenizer.json's StripAccents would drop spacing marks too, which are the vowels of Indian scripts.
            let only_accents =
                BertOptions { clean_text: false, pad_cjk: false, strip_accents: true, lowercase: false };
            normalizers.push(Normalizer::Bert(only_accents));
            // That decomposes, which would leave Hangul in pieces.
            let is_composed = !matches!(form, Some(Form::Nfd | Form::Nfkd));
            normalizers.extend(is_composed.then_some(Normalizer::Form(Form::Nfc)));
        }
        Ok(normalizers)
    }

    fn model_name(&self) -> Option<&str> {
        let usual = if self.sentencepiece { "unigram" } else { "byte-bpe" };
        self.model.as_deref().or(self.extend.is_none().then_some(usual))
    }

    fn kind(&self) -> Result<Kind, Error> {
        if self.criterion.is_some() && self.model_name() != Some("wordpiece") {
            return Err(ChoiceError::OnlyForModels("criterion", &["wordpiece"]).into());
        }
        let suffix = self.end_of_word.clone().unwrap_or_else(|| "</w>".into());
        let boundary = match self.word_start {
            Some(marker) => WordBoundary::Marker(marker),
            None if self.separate_end_of_word => WordBoundary::Symbol(suffix),
            None => WordBoundary::Suffix(suffix),
        };
        let criteria = [
            ("frequency", Criterion::Frequency),
            ("likelihood", Criterion::Likelihood),
            ("ratio", Criterion::Ratio),
        ];
        let criterion = choose("criterion", self.criterion.as_deref(), criteria)?.unwrap_or_default();
        let kinds = [
            ("bpe", Kind::Bpe(boundary)),
            ("byte-bpe", Kind::ByteBpe),
            ("wordpiece", Kind::WordPiece(criterion)),
            ("unigram", Kind::Unigram),
            ("sentencepiece-bpe", Kind::SentencePieceBpe),
            ("wordlevel", Kind::WordLevel),
        ];
        let kind = choose("model", self.model_name(), kinds)?.xor(self.extend.clone().map(Kind::Extend));
        Ok(kind.ok_or(ChoiceError::Conflict("model", "extend"))?)
    }
}

/// What the name in `field` stands for, if one was given.
fn choose<T, const N: usize>(
    field: &'static str,
    given: Option<&str>,
    known: [(&str, T); N],
) -> Result<Option<T>, ChoiceError> {
    let Some(given) = given else { return Ok(None) };
    let names = known.each_ref().map(|&(name, _)| name);
    match known.into_iter().find(|&(name, _)| name == given) {
        Some((_, value)) => Ok(Some(value)),
        None => Err(ChoiceError::Invalid(field, format!("is {given:?}; choose from {}", names.join(", ")))),
    }
}
