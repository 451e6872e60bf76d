//! A word tokenizer by name, with its options as a user gives them.

use std::path::PathBuf;

use super::punkt::files;
use super::{Expressions, Punkt, Spacy, TweetOptions, WordTokenizer};
use crate::{ChoiceError, Error};

type Build = fn(&Choices) -> Result<WordTokenizer, Error>;

const RULES: [(&str, Build); 13] = [
    ("whitespace", |_| Ok(WordTokenizer::whitespace())),
    ("blankline", |_| Ok(WordTokenizer::blankline())),
    ("wordpunct", |_| Ok(WordTokenizer::wordpunct())),
    ("regex", Choices::regex),
    ("treebank", |it| Ok(WordTokenizer::treebank_with(it.convert_parentheses))),
    ("nltk", |it| Ok(WordTokenizer::nltk_with(it.convert_parentheses))),
    ("tweet", |it| Ok(WordTokenizer::tweet(it.tweet()))),
    ("spacy", |it| it.spacy().map(WordTokenizer::spacy)),
    ("chars", |_| Ok(WordTokenizer::chars())),
    ("graphemes", |_| Ok(WordTokenizer::graphemes())),
    ("sentences", |_| Ok(WordTokenizer::sentences())),
    ("punkt", |it| it.punkt().map(WordTokenizer::punkt)),
    ("word_tokenize", |it| it.punkt().map(WordTokenizer::word_tokenize)),
];

/// What a user asked for, in a command line or a configuration. An error names a field in backticks.
///
/// ```
/// let mut choices = tok_pretokenize::words::Choices::default();
/// choices.strip_handles = true;
/// assert_eq!(choices.rules()?, "tweet");
/// assert_eq!(choices.tokenizer()?.tokenize("@you hi")?[0].text, "hi");
/// # Ok::<(), tok_pretokenize::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Choices {
    /// One of `whitespace`, `blankline`, `wordpunct`, `regex`, `treebank`, `nltk`, `tweet`, `spacy`, `chars`,
    /// `graphemes`, `sentences`, `punkt` and `word_tokenize`. By default it is the one that the other options are for,
    /// or else `nltk`.
    pub rules: Option<String>,
    /// For `regex`: the pattern, in Python's syntax. `.` matches a newline, and `^` and `$` match at each line.
    pub pattern: Option<String>,
    /// For `regex`: the pattern matches what lies between tokens.
    pub gaps: bool,
    /// For `nltk` and `treebank`: write brackets by the Treebank's names, such as `-LRB-` for `(`.
    pub convert_parentheses: bool,
    /// For `tweet`: lowercase all but emoticons.
    pub lowercase: bool,
    /// For `tweet`: shorten runs of one character to three.
    pub reduce_len: bool,
    /// For `tweet`: drop handles.
    pub strip_handles: bool,
    /// For `tweet`: whether to keep phone numbers whole, as it does by default.
    pub phone_numbers: Option<bool>,
    /// For `spacy`: the rules [from a file](Spacy::from_json), in place of English.
    pub rule_file: Option<Spacy>,
    /// For `spacy`: the tokens of each further exception, which is cut into just those whatever the other rules say.
    pub exceptions: Vec<Vec<String>>,
    /// For `punkt` and `word_tokenize`: NLTK's data. It is a language's folder, or `punkt_tab` or `nltk_data` above it.
    /// By default NLTK's usual folders are searched, and English falls back on [`Punkt::english`].
    pub punkt_model: Option<PathBuf>,
    /// For those rules: the name of the language's folder, in place of `english`.
    pub language: Option<String>,
    /// Python's `sys.prefix`, which has some of the usual folders. By default it is the active environment's.
    pub python_prefix: Option<PathBuf>,
    /// The tokens of each expression to join into one.
    pub mwe: Vec<Vec<String>>,
    /// What joins them, in place of `_`.
    pub mwe_separator: Option<String>,
}

impl Choices {
    /// The name of the rules that apply.
    ///
    /// # Errors
    ///
    /// [`Error::Choice`] for an option that those rules would ignore.
    pub fn rules(&self) -> Result<&str, Error> {
        let options = [
            ("pattern", self.pattern.is_some(), &["regex"][..]),
            ("gaps", self.gaps, &["regex"]),
            ("convert_parentheses", self.convert_parentheses, &["nltk", "treebank"]),
            ("lowercase", self.lowercase, &["tweet"]),
            ("reduce_len", self.reduce_len, &["tweet"]),
            ("strip_handles", self.strip_handles, &["tweet"]),
            ("phone_numbers", self.phone_numbers == Some(false), &["tweet"]),
            ("rule_file", self.rule_file.is_some(), &["spacy"]),
            ("exceptions", !self.exceptions.is_empty(), &["spacy"]),
            ("punkt_model", self.punkt_model.is_some(), &["punkt", "word_tokenize"]),
            ("language", self.language.is_some(), &["punkt", "word_tokenize"]),
        ];
        let mut given = options.into_iter().filter(|&(_, is_given, _)| is_given).peekable();
        let rules = self.rules.as_deref().or(given.peek().map(|(_, _, owners)| owners[0])).unwrap_or("nltk");
        match given.find(|(_, _, owners)| !owners.contains(&rules)) {
            Some((field, _, owners)) => {
                Err(ChoiceError::OnlyForRules(field, format!("{}, not {rules}", owners.join(" or "))).into())
            }
            None => Ok(rules),
        }
    }

    /// The tokenizer.
    ///
    /// # Errors
    ///
    /// [`Error::Choice`] if the rules are unknown, lack their pattern or would ignore an option. [`Error::Rule`] if an
    /// exception is empty. [`Error::Pattern`] if the pattern isn't valid.
    pub fn tokenizer(&self) -> Result<WordTokenizer, Error> {
        let rules = self.rules()?;
        let (_, build) = RULES.iter().find(|(name, _)| *name == rules).ok_or_else(|| {
            ChoiceError::Invalid(
                "rules",
                format!("there are no {rules:?}; choose from {}", RULES.map(|(name, _)| name).join(", ")),
            )
        })?;
        let expressions = (!self.mwe.is_empty()).then(|| {
            self.mwe_separator
                .as_deref()
                .into_iter()
                .fold(Expressions::new(&self.mwe), Expressions::separator)
        });
        Ok(expressions.into_iter().fold(build(self)?, WordTokenizer::merging))
    }

    /// The rules that `spacy` runs, to have them [explain](Spacy::explain) a text.
    ///
    /// # Errors
    ///
    /// [`Error::Rule`] if an exception has no token, or an empty one.
    pub fn spacy(&self) -> Result<Spacy, Error> {
        let mut spacy = self.rule_file.clone().unwrap_or_else(Spacy::english);
        self.exceptions.iter().try_for_each(|tokens| spacy.add_exception(tokens))?;
        Ok(spacy)
    }

    /// The folder that `punkt` and `word_tokenize` read their model from, if there is one.
    pub fn punkt_folder(&self) -> Option<PathBuf> {
        let (given, language) = (self.punkt_model.as_deref(), self.language.as_deref().unwrap_or("english"));
        let itself = given.filter(|it| self.language.is_none() || it.ends_with(language));
        files::find(given, self.python_prefix.as_deref(), language).or(itself.map(PathBuf::from))
    }

    fn punkt(&self) -> Result<Punkt, Error> {
        match (self.punkt_folder(), self.language.as_deref()) {
            (Some(folder), _) => Punkt::from_folder(folder),
            (None, None | Some("english")) if self.punkt_model.is_none() => Ok(Punkt::english()),
            (None, language) => {
                let reason = format!(
                    "found no punkt_tab data for {:?}; run nltk.download(\"punkt_tab\"), or give its folder as",
                    language.unwrap_or_default()
                );
                Err(ChoiceError::Needs("language", reason, "punkt_model").into())
            }
        }
    }

    fn regex(&self) -> Result<WordTokenizer, Error> {
        let pattern = self
            .pattern
            .as_ref()
            .ok_or_else(|| ChoiceError::Needs("rules", "regex needs".into(), "pattern"))?;
        if self.gaps { WordTokenizer::regex_gaps(pattern) } else { WordTokenizer::regex(pattern) }
    }

    fn tweet(&self) -> TweetOptions {
        TweetOptions {
            preserve_case: !self.lowercase,
            reduce_len: self.reduce_len,
            strip_handles: self.strip_handles,
            match_phone_numbers: self.phone_numbers != Some(false),
        }
    }
}
