//! The built-in splitters behind one type, and the trait for a user's own.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use crate::behavior::Pieces;
use crate::class::{contains, is_word_char};
use crate::pattern::Pattern;
use crate::{Behavior, Dialect, Error, Scanner, Spans, script, tables};

/// A user's own splitter. Wrap it with [`Splitter::custom`].
pub trait Split: Debug + Send + Sync {
    /// Appends the pieces of `text` to `out`, in order and without overlap.
    /// The same text must always give the same pieces, because results are cached.
    fn split(&self, text: &str, out: &mut Vec<Range<usize>>) -> Result<(), Error>;
}

/// Cuts text into ranges that are in order, not empty, and on character boundaries.
///
/// ```
/// use tok_pretokenize::{Behavior, Splitter};
///
/// assert_eq!(Splitter::bert().split("Hi, you")?, [0..2, 2..3, 4..7]);
/// assert_eq!(Splitter::literal("-", Behavior::MergedWithNext).split("a-b")?, [0..1, 1..3]);
/// # Ok::<(), tok_pretokenize::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Splitter {
    kind: Kind,
    behavior: Behavior,
    invert: bool,
    plain: bool,
}

#[derive(Clone, Debug)]
enum Kind {
    Regex(Arc<Pattern>, Option<Scanner>),
    Literal(String),
    Char(fn(char) -> bool),
    /// Runs of characters with the same role.
    Runs(fn(char) -> Role),
    FixedLength(usize),
    Scripts,
    Custom(Arc<dyn Split>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Dropped,
    Word,
    Symbol,
    Alone,
}

fn is_punctuation(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_punctuation() } else { contains(tables::PUNCTUATION, c) }
}

fn is_digit(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_digit() } else { contains(tables::NUMERIC, c) }
}

impl Splitter {
    fn new(kind: Kind, behavior: Behavior) -> Self {
        Self { kind, behavior, invert: false, plain: false }
    }

    /// Splits at the matches of a regular expression.
    pub fn regex(pattern: &str, dialect: Dialect, behavior: Behavior) -> Result<Self, Error> {
        let scanner = Scanner::for_pattern(pattern, dialect);
        let pattern = Pattern::new(pattern, dialect);
        if scanner.is_none() {
            pattern.compile()?;
        }
        Ok(Self::new(Kind::Regex(Arc::new(pattern), scanner), behavior))
    }

    /// Splits at each occurrence of a string.
    pub fn literal(delimiter: &str, behavior: Behavior) -> Self {
        Self::new(Kind::Literal(delimiter.to_owned()), behavior)
    }

    /// Splits at punctuation: ASCII's, and Unicode 8's as in BERT.
    pub fn punctuation(behavior: Behavior) -> Self {
        Self::new(Kind::Char(is_punctuation), behavior)
    }

    /// Splits at numeric characters.
    pub fn digits(behavior: Behavior) -> Self {
        Self::new(Kind::Char(is_digit), behavior)
    }

    /// Keeps what lies between whitespace.
    pub fn whitespace() -> Self {
        Self::new(
            Kind::Runs(|c| if c.is_whitespace() { Role::Dropped } else { Role::Word }),
            Behavior::Removed,
        )
    }

    /// Keeps runs of word characters and runs of symbols: the matches of `\w+|[^\w\s]+`.
    pub fn words_and_symbols() -> Self {
        let role = |c: char| match c {
            _ if c.is_whitespace() => Role::Dropped,
            _ if is_word_char(c) => Role::Word,
            _ => Role::Symbol,
        };
        Self::new(Kind::Runs(role), Behavior::Removed)
    }

    /// BERT's rule: drops whitespace, and makes each punctuation character a piece.
    pub fn bert() -> Self {
        let role = |c: char| match c {
            _ if c.is_whitespace() => Role::Dropped,
            _ if is_punctuation(c) => Role::Alone,
            _ => Role::Word,
        };
        Self::new(Kind::Runs(role), Behavior::Removed)
    }

    /// Cuts after every `chars` characters.
    pub fn fixed_length(chars: usize) -> Result<Self, Error> {
        if chars == 0 {
            return Err(Error::ZeroLength);
        }
        Ok(Self::new(Kind::FixedLength(chars), Behavior::Isolated))
    }

    /// Cuts where the script changes. Spaces stay with the piece before them, and leading ones are dropped.
    pub fn scripts() -> Self {
        Self::new(Kind::Scripts, Behavior::Isolated)
    }

    /// A user's own splitter. Its ranges are checked.
    pub fn custom(split: Arc<dyn Split>) -> Self {
        Self::new(Kind::Custom(split), Behavior::Isolated)
    }

    /// For a splitter that takes a [`Behavior`], makes the gaps between matches the delimiters.
    /// With [`Behavior::Removed`] that keeps the matches alone.
    #[must_use]
    pub fn inverted(self) -> Self {
        Self { invert: !self.invert, ..self }
    }

    /// The same splitter with no shortcuts.
    #[must_use]
    pub fn plain(&self) -> Self {
        Self { plain: true, ..self.clone() }
    }

    /// The scanner whose spans are this splitter's pieces, if there is one.
    #[doc(hidden)]
    pub fn scanner(&self) -> Option<Scanner> {
        // A scanner's pattern matches all of any text, so there are no gaps to keep or drop.
        let keeps_matches =
            self.behavior == Behavior::Isolated || self.behavior == Behavior::Removed && self.invert;
        match self.kind {
            Kind::Regex(_, scanner) if keeps_matches && !self.plain => scanner,
            _ => None,
        }
    }

    /// The pieces of `text`.
    pub fn split(&self, text: &str) -> Result<Vec<Range<usize>>, Error> {
        let mut out = Vec::new();
        self.split_into(text, &mut out)?;
        Ok(out)
    }

    /// Appends the pieces of `text` to `out`.
    pub fn split_into(&self, text: &str, out: &mut Vec<Range<usize>>) -> Result<(), Error> {
        if let Some(scanner) = self.scanner() {
            let (mut spans, mut at) = (Spans::new(), 0);
            while at < text.len() {
                at = scanner.scan(text, at, &mut spans);
                out.extend(spans.iter());
            }
            return Ok(());
        }
        match &self.kind {
            Kind::Regex(pattern, _) => {
                let mut pieces = Pieces::new(self.behavior, self.invert, out);
                pattern.for_each_match(text, |found| pieces.matched(found))?;
                pieces.finish(text.len());
            }
            // A search for one character has no tables to set up, which matters on a single word.
            Kind::Literal(delimiter) => match delimiter.parse::<char>() {
                Ok(delimiter) => self.split_at(text, text.match_indices(delimiter), out),
                Err(_) => self.split_at(text, text.match_indices(delimiter.as_str()), out),
            },
            Kind::Char(is_delimiter) => self.split_at(text, text.match_indices(is_delimiter), out),
            // One plain word, which is what most cache misses are.
            Kind::Runs(_)
                if !self.plain
                    && !text.is_empty()
                    && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) =>
            {
                out.push(0..text.len());
            }
            Kind::Runs(role) => split_runs(text, *role, out),
            Kind::FixedLength(chars) => {
                let starts = text.char_indices().map(|(at, _)| at).step_by(*chars);
                out.extend(
                    starts.clone().zip(starts.skip(1).chain([text.len()])).map(|(start, end)| start..end),
                );
            }
            Kind::Scripts => script::split(text, out),
            Kind::Custom(split) => split_checked(split.as_ref(), text, out)?,
        }
        Ok(())
    }

    fn split_at<'t>(
        &self,
        text: &str,
        found: impl Iterator<Item = (usize, &'t str)>,
        out: &mut Vec<Range<usize>>,
    ) {
        let mut pieces = Pieces::new(self.behavior, self.invert, out);
        found.for_each(|(at, delimiter)| pieces.matched(at..at + delimiter.len()));
        pieces.finish(text.len());
    }
}

fn split_runs(text: &str, role_of: fn(char) -> Role, out: &mut Vec<Range<usize>>) {
    let (mut start, mut current) = (0, Role::Dropped);
    for (at, role) in text.char_indices().map(|(at, c)| (at, role_of(c))).chain([(text.len(), Role::Dropped)])
    {
        if role != current || role == Role::Alone {
            if current != Role::Dropped {
                out.push(start..at);
            }
            (start, current) = (at, role);
        }
    }
}

fn split_checked(split: &dyn Split, text: &str, out: &mut Vec<Range<usize>>) -> Result<(), Error> {
    let mut pieces = Vec::new();
    split.split(text, &mut pieces)?;
    let mut end = 0;
    for piece in pieces {
        if piece.start < end || text.get(piece.clone()).is_none() {
            return Err(Error::Range { start: piece.start, end: piece.end, len: text.len() });
        }
        end = piece.end;
        out.extend(Some(piece).filter(|piece| !piece.is_empty()));
    }
    Ok(())
}
