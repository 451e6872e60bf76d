//! spaCy's tokenizer: a language's rules, and the ways to get, extend and question them.

mod affixes;
mod algorithm;
mod english;
mod exceptions;
mod file;
mod shape;
mod url;

use std::fmt;
use std::sync::LazyLock;

use ahash::AHashMap;

use self::affixes::Affixes;
use super::Word;
use super::python::Regex;
use super::sieve::Sieve;
use super::trie::Trie;
use crate::Error;

/// One language's rules for spaCy's algorithm. [`WordTokenizer::spacy`](super::WordTokenizer::spacy) runs them.
///
/// ```
/// use tok_pretokenize::words::{Spacy, Step};
///
/// let mut rules = Spacy::english();
/// rules.add_exception(&["gim", "me"])?;
/// let steps: Vec<Step> = rules.explain("(gimme)")?.iter().map(|token| token.step).collect();
/// assert_eq!(steps, [Step::Prefix, Step::Exception(1), Step::Exception(2), Step::Suffix]);
/// # Ok::<(), tok_pretokenize::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Spacy {
    prefixes: Affixes,
    suffixes: Affixes,
    infixes: Affixes,
    token_match: Option<Regex>,
    urls: Urls,
    /// The lengths of each exception's tokens.
    exceptions: AHashMap<Box<str>, Box<[usize]>>,
    longest_exception: usize,
    exception_sieve: Sieve,
    /// Exceptions as the affix rules alone would cut them, to find those that sit inside a chunk or span several.
    phrases: Trie,
}

#[derive(Clone, Debug)]
enum Urls {
    None,
    Standard,
    Matching(Regex),
}

/// The step of the algorithm that made a token. It prints as spaCy's label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Taken off the front.
    Prefix,
    /// Taken off the end.
    Suffix,
    /// Cut out of the middle.
    Infix,
    /// This part of an exception, counting from 1.
    Exception(usize),
    /// Kept whole by the `token_match` pattern.
    TokenMatch,
    /// Kept whole as a URL.
    Url,
    /// What the rules left.
    Token,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Prefix => "PREFIX",
            Self::Suffix => "SUFFIX",
            Self::Infix => "INFIX",
            Self::Exception(part) => return write!(f, "SPECIAL-{part}"),
            Self::TokenMatch => "TOKEN_MATCH",
            Self::Url => "URL_MATCH",
            Self::Token => "TOKEN",
        })
    }
}

/// A token and the reason for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation<'a> {
    /// The token.
    pub word: Word<'a>,
    /// The step that made it.
    pub step: Step,
    /// The exception's text, or the affix rule: a built-in one's name or a file's pattern. Otherwise empty.
    pub rule: &'a str,
}

impl Spacy {
    fn empty() -> Self {
        Self {
            prefixes: Affixes::new(affixes::Side::Prefix),
            suffixes: Affixes::new(affixes::Side::Suffix),
            infixes: Affixes::new(affixes::Side::Infix),
            token_match: None,
            urls: Urls::Standard,
            exceptions: AHashMap::new(),
            longest_exception: 0,
            exception_sieve: Sieve::new(),
            phrases: Trie::new(),
        }
    }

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
    pub fn from_json(json: &str) -> Result<Self, Error> {
        file::read(json)
    }

    /// Cuts the text that `tokens` spell together into just those tokens, whatever the other rules say.
    pub fn add_exception(&mut self, tokens: &[impl AsRef<str>]) -> Result<(), Error> {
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
