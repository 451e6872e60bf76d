//! Each set of rules behind one type.

mod cuts;

use std::ops::Range;
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;

use super::python::{Module, Regex};
use super::treebank::Treebank;
use super::{Expressions, Punkt, Spacy, TweetOptions, Word, chars, sentences, simple, tweet};
use crate::{Error, Split};

/// Cuts text into [`Word`]s that are in order, not empty, and don't overlap.
///
/// The commonest rules have a constructor here. [`Choices`](super::Choices) gives all of them, with their options.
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
    /// With the rules for the words of each sentence, if words are wanted.
    Punkt(Arc<Punkt>, Option<Treebank>),
    Treebank(Treebank),
    Tweet(TweetOptions),
    Spacy(Arc<Spacy>),
}

impl WordTokenizer {
    fn new(kind: Kind) -> Self {
        Self { kind, expressions: Vec::new(), plain: false }
    }

    /// What lies between whitespace.
    pub(super) fn whitespace() -> Self {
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
    ///
    /// # Errors
    ///
    /// [`Error::Pattern`] if it isn't valid.
    pub(super) fn regex(pattern: &str) -> Result<Self, Error> {
        Ok(Self::new(Kind::Matches(Arc::new(Regex::new(pattern, Module::Regex, "(?ms)", "")?))))
    }

    /// What lies between the matches of a pattern, which is read as by [`regex`](Self::regex).
    ///
    /// # Errors
    ///
    /// [`Error::Pattern`] if it isn't valid.
    pub(super) fn regex_gaps(pattern: &str) -> Result<Self, Error> {
        Ok(Self::new(Kind::Gaps(Arc::new(Regex::new(pattern, Module::Regex, "(?ms)", "")?))))
    }

    /// Each code point.
    pub(super) fn chars() -> Self {
        Self::new(Kind::Chars)
    }

    /// Each extended grapheme cluster of UAX #29.
    pub(super) fn graphemes() -> Self {
        Self::new(Kind::Graphemes)
    }

    /// Each sentence of UAX #29, without the whitespace around it.
    pub fn sentences() -> Self {
        Self::new(Kind::Sentences)
    }

    /// Each sentence, as NLTK's `sent_tokenize` finds it with that model.
    pub fn punkt(model: Punkt) -> Self {
        Self::new(Kind::Punkt(Arc::new(model), None))
    }

    /// NLTK's `word_tokenize`: the [`nltk`](Self::nltk) rules on each sentence of [`punkt`](Self::punkt).
    pub(super) fn word_tokenize(model: Punkt) -> Self {
        Self::new(Kind::Punkt(Arc::new(model), Some(Treebank { improved: true, names_brackets: false })))
    }

    /// The Penn Treebank's rules, as in NLTK's `TreebankWordTokenizer`. They take the text for one sentence.
    pub fn treebank() -> Self {
        Self::treebank_with(false)
    }

    /// [`treebank`](Self::treebank), which may write `(` as `-LRB-`, and so on.
    pub(super) fn treebank_with(names_brackets: bool) -> Self {
        Self::new(Kind::Treebank(Treebank { improved: false, names_brackets }))
    }

    /// NLTK's improved Treebank rules, as in `NLTKWordTokenizer`. They take the text for one sentence.
    pub fn nltk() -> Self {
        Self::nltk_with(false)
    }

    /// [`nltk`](Self::nltk), which may write `(` as `-LRB-`, and so on.
    pub(super) fn nltk_with(names_brackets: bool) -> Self {
        Self::new(Kind::Treebank(Treebank { improved: true, names_brackets }))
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

    /// The tokens of `text`.
    ///
    /// # Errors
    ///
    /// [`Error::Match`] if a user's pattern reaches a limit of the regex engine. The built-in rules never fail.
    pub fn tokenize<'a>(&self, text: &'a str) -> Result<Vec<Word<'a>>, Error> {
        let mut words = Vec::new();
        self.tokenize_into(text, &mut words).map(|()| words)
    }

    /// Appends the tokens of `text` to `out`.
    ///
    /// # Errors
    ///
    /// As for [`tokenize`](Self::tokenize). `out` is then as it was.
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
            Kind::Sentences => sentences::each(text, self.plain, emit),
            Kind::Punkt(model, None) => model.sentences(text, emit),
            Kind::Punkt(model, Some(treebank)) => model.sentences(text, |sentence| {
                let first = out.len();
                treebank.tokenize(&text[sentence.clone()], self.plain, out);
                for word in &mut out[first..] {
                    word.range = word.range.start + sentence.start..word.range.end + sentence.start;
                }
            }),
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
