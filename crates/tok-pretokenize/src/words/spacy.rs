//! spaCy's tokenizer: a language's rules, and the ways to get, extend and question them.

mod affixes;
mod algorithm;
mod english;
mod exceptions;
mod explanation;
mod file;
mod rules;
mod shape;
mod url;

use std::sync::LazyLock;

pub use self::explanation::Explanation;
pub use self::rules::Spacy;
use super::Word;
use crate::Error;

impl Spacy {
    /// The rules that give the tokens of `spacy.blank("en")`.
    pub fn english() -> Self {
        static ENGLISH: LazyLock<Spacy> =
            LazyLock::new(|| english::rules().expect("the built-in rules are valid"));
        ENGLISH.clone()
    }

    /// Reads a rule file: a JSON object with any of these keys.
    ///
    /// | key | value |
    /// |---|---|
    /// | `extends` | `"en"`, to add to the built-in rules |
    /// | `exceptions` | an object from each text to its tokens |
    /// | `prefixes`, `suffixes`, `infixes` | lists of patterns, in the syntax of Python's `re` |
    /// | `token_match` | a pattern for text that is never cut |
    /// | `url_match` | `true` (the default) for spaCy's URLs, `false` for none, or a pattern |
    ///
    /// # Errors
    ///
    /// [`Error::Rule`] for anything but such an object, a pattern that isn't valid, or tokens that don't spell their
    /// exception.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        file::read(json)
    }

    /// Cuts the text that `tokens` spell together into just those tokens, whatever the other rules say.
    ///
    /// # Errors
    ///
    /// [`Error::Rule`] if there is no token or one is empty, and [`Error::Match`] as for [`explain`](Self::explain).
    pub(super) fn add_exception(&mut self, tokens: &[impl AsRef<str>]) -> Result<(), Error> {
        let text: String = tokens.iter().map(AsRef::as_ref).collect();
        let lengths: Box<[usize]> = tokens.iter().map(|token| token.as_ref().len()).collect();
        if text.is_empty() || lengths.contains(&0) {
            let reason = "it needs one or more tokens, none of them empty".to_owned();
            return Err(Error::Rule { place: format!("the exception {text:?}"), reason });
        }
        self.add_phrase(&text)?;
        self.longest_exception = self.longest_exception.max(text.len());
        self.exception_sieve.insert(&text);
        self.exceptions.insert(text.into(), lengths);
        Ok(())
    }

    /// The tokens of `text`, each with the rule that made it.
    ///
    /// # Errors
    ///
    /// [`Error::Match`] if a rule file's pattern reaches a limit of the regex engine.
    pub fn explain<'a>(&'a self, text: &'a str) -> Result<Vec<Explanation<'a>>, Error> {
        let mut tokens = Vec::new();
        self.run(text, true, &mut tokens).map(|()| tokens)
    }

    pub(super) fn tokenize<'a>(
        &self,
        text: &'a str,
        plain: bool,
        out: &mut Vec<Word<'a>>,
    ) -> Result<(), Error> {
        self.run(text, plain, out)
    }
}
