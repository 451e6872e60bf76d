//! A pattern, and the backtracking engine that is every automaton's plain twin and runs the patterns that have none.

use std::ops::Range;
use std::sync::OnceLock;

use crate::automaton::Node;
use crate::error::Obstacle;
use crate::{Error, unicode16};

/// The regex engine that a pattern was written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// As in tokenizer.json: `^` and `$` match at each line, and `{1,3}+` repeats a group.
    Oniguruma,
    /// As in tiktoken: `^` and `$` match at the ends of the text, and `{1,3}+` is possessive.
    Tiktoken,
}

/// A regex that is compiled on first use, so that a pattern with an automaton never pays for that.
pub(crate) struct Pattern {
    source: String,
    dialect: Dialect,
    /// Whether fancy-regex gets the source as it is, in its mode for the dialect.
    is_unchecked: bool,
    node: OnceLock<Result<Node, Obstacle>>,
    compiled: OnceLock<Result<fancy_regex::Regex, String>>,
}

impl Pattern {
    pub(crate) fn new(source: &str, dialect: Dialect) -> Self {
        Self {
            source: source.to_owned(),
            dialect,
            is_unchecked: false,
            node: OnceLock::new(),
            compiled: OnceLock::new(),
        }
    }

    pub(crate) fn unchecked(source: &str, dialect: Dialect) -> Self {
        Self { is_unchecked: true, ..Self::new(source, dialect) }
    }

    fn needs_oniguruma_mode(&self) -> bool {
        self.is_unchecked && self.dialect == Dialect::Oniguruma
    }

    /// The pattern in fancy-regex's syntax.
    fn translated(&self) -> Result<String, String> {
        match self.dialect {
            _ if self.is_unchecked => Ok(unicode16::hold(&self.source)),
            Dialect::Oniguruma => crate::oniguruma::translate(&self.source),
            Dialect::Tiktoken => crate::tiktoken::check(&self.source).map(|()| unicode16::hold(&self.source)),
        }
    }

    /// The pattern as an automaton is built from it.
    pub(crate) fn node(&self) -> Result<&Node, Obstacle> {
        let parse =
            || Node::parse(&self.translated().map_err(|_| Obstacle::Invalid)?, self.needs_oniguruma_mode());
        self.node.get_or_init(parse).as_ref().map_err(|&obstacle| obstacle)
    }

    pub(crate) fn compile(&self) -> Result<&fancy_regex::Regex, Error> {
        let compile = || match self.dialect {
            Dialect::Oniguruma if !self.is_unchecked => crate::oniguruma::compile(&self.translated()?),
            _ => {
                let mut builder = fancy_regex::RegexBuilder::new(&self.translated()?);
                builder.oniguruma_mode(self.needs_oniguruma_mode()).multi_line(self.needs_oniguruma_mode());
                builder.build().map_err(|error| error.to_string())
            }
        };
        self.compiled
            .get_or_init(compile)
            .as_ref()
            .map_err(|reason| Error::Pattern { pattern: self.source.clone(), reason: reason.clone() })
    }

    pub(crate) fn for_each_match(&self, text: &str, mut each: impl FnMut(Range<usize>)) -> Result<(), Error> {
        let mut at = 0;
        for found in self.compile()?.find_iter(text) {
            let found = found.map_err(|error| Error::Match {
                pattern: self.source.clone(),
                at,
                reason: error.to_string(),
            })?;
            each(found.start().max(at)..found.end());
            at = found.end();
        }
        Ok(())
    }
}

impl std::fmt::Debug for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Pattern").field(&self.source).field(&self.dialect).finish()
    }
}
