//! Replacing every match of a string or a regular expression. Nothing matches in empty text.

use fancy_regex::{Regex, RegexBuilder};
use memchr::memmem::Finder;

use crate::source_map::Recorder;
use crate::writer::Writer;
use crate::{Error, oniguruma};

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
        let regex = RegexBuilder::new(&oniguruma::translate(pattern))
            .oniguruma_mode(true)
            .multi_line(true)
            .build()
            .map_err(|error| failure(pattern, &error))?;
        Ok(Self { pattern: Pattern::Regex(Box::new(regex), pattern.to_owned()), replacement: to.to_owned() })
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

fn failure(pattern: &str, error: &fancy_regex::Error) -> Error {
    Error::Pattern { pattern: pattern.to_owned(), reason: error.to_string() }
}
