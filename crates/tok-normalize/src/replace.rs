//! Replacing every match of a string or a regular expression. Nothing matches in empty text.

use fancy_regex::{Regex, RegexBuilder};
use memchr::memmem::Finder;
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::source_map::Recorder;
use crate::writer::Writer;
use crate::{Error, Scope, oniguruma, unicode16};

#[derive(Debug)]
pub(crate) struct Replace {
    pattern: Pattern,
    replacement: String,
}

#[derive(Debug)]
enum Pattern {
    Literal(Box<Finder<'static>>),
    /// The compiled form, and the pattern as it was given.
    Regex(Box<Regex>, String),
}

impl Replace {
    pub(crate) fn literal(from: &str, to: &str) -> Self {
        Self {
            pattern: Pattern::Literal(Box::new(Finder::new(from).into_owned())),
            replacement: to.to_owned(),
        }
    }

    pub(crate) fn regex(pattern: &str, to: &str) -> Result<Self, Error> {
        let regex = oniguruma::translate(pattern).and_then(|translated| oniguruma::compile(&translated));
        Self::compiled(regex, pattern, to)
    }

    pub(crate) fn unchecked_regex(pattern: &str, to: &str) -> Result<Self, Error> {
        let regex =
            RegexBuilder::new(&unicode16::hold(pattern)).oniguruma_mode(true).multi_line(true).build();
        Self::compiled(regex, pattern, to)
    }

    fn compiled(regex: Result<Regex, impl ToString>, pattern: &str, to: &str) -> Result<Self, Error> {
        let regex = regex.map_err(|reason| failure(pattern, &reason))?;
        Ok(Self { pattern: Pattern::Regex(Box::new(regex), pattern.to_owned()), replacement: to.to_owned() })
    }

    pub(crate) fn scope(&self) -> Scope {
        match &self.pattern {
            Pattern::Literal(finder) if !finder.needle().is_empty() => {
                Scope::Literal(String::from_utf8_lossy(finder.needle()).into_owned())
            }
            Pattern::Regex(regex, _) if self.replacement == " " => {
                let is_blank = |hir: &Hir| hir.properties().minimum_len() > Some(0) && is_whitespace(hir);
                if regex_syntax::parse(regex.as_str()).is_ok_and(|hir| is_blank(&hir)) {
                    Scope::Spacing
                } else {
                    Scope::Text
                }
            }
            _ => Scope::Text,
        }
    }

    pub(crate) fn apply(&self, writer: &mut Writer<'_, impl Recorder>) -> Result<(), Error> {
        let text = writer.source();
        match &self.pattern {
            _ if text.is_empty() => {}
            Pattern::Literal(finder) => {
                // The empty string is also found inside characters.
                for start in finder.find_iter(text.as_bytes()).filter(|&start| text.is_char_boundary(start)) {
                    writer.replace(start..start + finder.needle().len(), &self.replacement);
                }
            }
            Pattern::Regex(regex, pattern) => {
                for found in regex.find_iter(text) {
                    let found = found.map_err(|error| failure(pattern, &error))?;
                    writer.replace(found.range(), &self.replacement);
                }
            }
        }
        Ok(())
    }
}

/// Whether a pattern matches nothing but whitespace, and looks at nothing else.
fn is_whitespace(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Literal(text) => str::from_utf8(&text.0).is_ok_and(|text| text.trim().is_empty()),
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().all(|range| (range.start()..=range.end()).all(char::is_whitespace))
        }
        HirKind::Class(_) | HirKind::Look(_) => false,
        kind => kind.subs().iter().all(is_whitespace),
    }
}

fn failure(pattern: &str, error: &impl ToString) -> Error {
    Error::Pattern { pattern: pattern.to_owned(), reason: error.to_string() }
}
