//! Rule-based word tokenizers that give NLTK's and spaCy's tokens, each with its range in the text.
//!
//! ```
//! use tok_pretokenize::words::WordTokenizer;
//!
//! let words = WordTokenizer::treebank().tokenize("\"Don't\"")?;
//! let found: Vec<_> = words.iter().map(|word| (&*word.text, word.range.clone())).collect();
//! assert_eq!(found, [("``", 0..1), ("Do", 1..3), ("n't", 3..6), ("''", 6..7)]);
//! # Ok::<(), tok_pretokenize::Error>(())
//! ```

mod chars;
mod expressions;
mod python;
mod sieve;
mod simple;
mod spacy;
mod treebank;
mod trie;
mod tweet;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;

pub use self::expressions::Expressions;
use self::python::{Module, Regex};
pub use self::spacy::{Explanation, Spacy, Step};
use self::treebank::Treebank;
pub use self::treebank::{Brackets, detokenize};
pub use self::tweet::TweetOptions;
use crate::{Error, Split};

/// A token and where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Word<'a> {
    /// The token. It differs from the text in `range` only where a rule rewrote it.
    pub text: Cow<'a, str>,
    /// Its bytes in the original text.
    pub range: Range<usize>,
}

impl<'a> Word<'a> {
    /// The token that is `range` of `text`.
    ///
    /// # Panics
    ///
    /// If `range` is not a slice of `text`.
    #[inline]
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        Self { text: Cow::Borrowed(&text[range.clone()]), range }
    }
}

/// Cuts text into [`Word`]s that are in order, not empty, and don't overlap.
///
/// As a [`Split`] it gives their ranges, so the model behind it sees the original text of each.
#[derive(Clone, Debug)]
pub struct WordTokenizer {
    kind: Kind,
    expressions: Vec<Arc<Expressions>>,
    plain: bool,
}

#[derive(Clone, Debug)]
enum Kind {
    Whitespace,
    Blankline,
    WordPunct,
    Matches(Arc<Regex>),
    Gaps(Arc<Regex>),
    Chars,
    Graphemes,
    Sentences,
    Treebank(Treebank),
    Tweet(TweetOptions),
    Spacy(Arc<Spacy>),
}

impl WordTokenizer {
    fn new(kind: Kind) -> Self {
        Self { kind, expressions: Vec::new(), plain: false }
    }

    /// What lies between whitespace.
    pub fn whitespace() -> Self {
        Self::new(Kind::Whitespace)
    }

    /// Paragraphs: what lies between blank lines.
    pub fn blankline() -> Self {
        Self::new(Kind::Blankline)
    }

    /// Runs of word characters, and runs of punctuation.
    pub fn wordpunct() -> Self {
        Self::new(Kind::WordPunct)
    }

    /// The matches of a pattern in Python's syntax. `.` matches a newline, and `^` and `$` match at each line.
    pub fn regex(pattern: &str) -> Result<Self, Error> {
        Ok(Self::new(Kind::Matches(Arc::new(Regex::new(pattern, Module::Regex, "(?ms)", "")?))))
    }

    /// What lies between the matches of a pattern, which is read as by [`regex`](Self::regex).
    pub fn regex_gaps(pattern: &str) -> Result<Self, Error> {
        Ok(Self::new(Kind::Gaps(Arc::new(Regex::new(pattern, Module::Regex, "(?ms)", "")?))))
    }

    /// Each code point.
    pub fn chars() -> Self {
        Self::new(Kind::Chars)
    }

    /// Each extended grapheme cluster of UAX #29.
    pub fn graphemes() -> Self {
        Self::new(Kind::Graphemes)
    }

    /// Each sentence of UAX #29, without the whitespace around it.
    pub fn sentences() -> Self {
        Self::new(Kind::Sentences)
    }

    /// The Penn Treebank's rules, as in NLTK's `TreebankWordTokenizer`. They take the text for one sentence.
    pub fn treebank() -> Self {
        Self::treebank_with(Brackets::Kept)
    }

    /// [`treebank`](Self::treebank), with a choice of how to write brackets.
    pub fn treebank_with(brackets: Brackets) -> Self {
        Self::new(Kind::Treebank(Treebank { improved: false, brackets }))
    }

    /// NLTK's improved Treebank rules, as in `NLTKWordTokenizer`. They take the text for one sentence.
    pub fn nltk() -> Self {
        Self::nltk_with(Brackets::Kept)
    }

    /// [`nltk`](Self::nltk), with a choice of how to write brackets.
    pub fn nltk_with(brackets: Brackets) -> Self {
        Self::new(Kind::Treebank(Treebank { improved: true, brackets }))
    }

    /// NLTK's `TweetTokenizer`, which keeps emoticons, handles, hashtags and URLs whole.
    pub fn tweet(options: TweetOptions) -> Self {
        Self::new(Kind::Tweet(options))
    }

    /// spaCy's algorithm, over the rules of one language.
    pub fn spacy(rules: Spacy) -> Self {
        Self::new(Kind::Spacy(Arc::new(rules)))
    }

    /// Also joins each of `expressions` into one token.
    pub fn merging(mut self, expressions: Expressions) -> Self {
        self.expressions.push(Arc::new(expressions));
        self
    }

    /// The same tokenizer without its shortcuts. It gives the same tokens.
    pub fn plain(&self) -> Self {
        Self { plain: true, ..self.clone() }
    }

    /// The tokens of `text`. Only a user's pattern can fail, by reaching a limit of the regex engine.
    pub fn tokenize<'a>(&self, text: &'a str) -> Result<Vec<Word<'a>>, Error> {
        let mut words = Vec::new();
        self.tokenize_into(text, &mut words).map(|()| words)
    }

    /// Appends the tokens of `text` to `out`. On an error, `out` is left as it was.
    pub fn tokenize_into<'a>(&self, text: &'a str, out: &mut Vec<Word<'a>>) -> Result<(), Error> {
        let first = out.len();
        self.cut(text, out).inspect_err(|_| out.truncate(first))?;
        for expressions in &self.expressions {
            expressions.merge_from(out, first);
        }
        Ok(())
    }

    fn cut<'a>(&self, text: &'a str, out: &mut Vec<Word<'a>>) -> Result<(), Error> {
        let mut emit = |range: Range<usize>| {
            if !range.is_empty() {
                out.push(Word::new(text, range));
            }
        };
        match &self.kind {
            Kind::Whitespace => simple::runs(text, |_| (), emit),
            Kind::WordPunct => simple::runs(text, chars::is_word, emit),
            Kind::Blankline => simple::paragraphs(text, emit),
            Kind::Matches(regex) => regex.for_each_match(text, emit)?,
            Kind::Gaps(regex) => simple::gaps(text, regex, emit)?,
            Kind::Chars => text.char_indices().for_each(|(at, c)| emit(at..at + c.len_utf8())),
            Kind::Graphemes => text.grapheme_indices(true).for_each(|(at, found)| emit(at..at + found.len())),
            Kind::Sentences => simple::sentences(text, emit),
            Kind::Treebank(treebank) => treebank.tokenize(text, self.plain, out),
            Kind::Tweet(options) => tweet::tokenize(text, options, self.plain, out),
            Kind::Spacy(rules) => rules.tokenize(text, self.plain, out)?,
        }
        Ok(())
    }
}

impl Split for WordTokenizer {
    fn split(&self, text: &str, out: &mut Vec<Range<usize>>) -> Result<(), Error> {
        out.extend(self.tokenize(text)?.into_iter().map(|word| word.range));
        Ok(())
    }
}
