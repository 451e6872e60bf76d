//! A mutator's name, parameters and help, and the values that a list gives those parameters.

use std::fmt::{self, Display};
use std::io::{self, BufRead, Read};
use std::path::Path;
use std::str::FromStr;

use crate::error::suggestion;
use crate::syntax::parse_flag;
use crate::{Error, MAX_BYTES, Mutator, Rewriter};

type Build = dyn Fn(&Arguments<'_>) -> Result<Mutator, Error> + Send + Sync;
pub(crate) type Open = dyn Fn(&Path) -> io::Result<Box<dyn BufRead>> + Send + Sync;
pub(crate) type LoadModel = dyn Fn(&str, &Arguments<'_>) -> Result<Box<dyn Rewriter>, Error> + Send + Sync;

/// A named mutator, and how to build it. It displays as its help.
#[must_use]
pub struct Entry {
    pub(crate) names: Vec<&'static str>,
    summary: &'static str,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) build: Box<Build>,
}

pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    default: Option<&'static str>,
    help: &'static str,
}

impl Entry {
    /// A mutator with no parameters yet.
    pub fn new(
        name: &'static str,
        summary: &'static str,
        build: impl Fn(&Arguments<'_>) -> Result<Mutator, Error> + Send + Sync + 'static,
    ) -> Self {
        Self { names: vec![name], summary, parameters: Vec::new(), build: Box::new(build) }
    }

    /// Adds another name.
    pub(crate) fn alias(mut self, name: &'static str) -> Self {
        self.names.push(name);
        self
    }

    /// Adds a parameter. The first may be given without its name.
    pub fn parameter(
        mut self,
        name: &'static str,
        default: Option<&'static str>,
        help: &'static str,
    ) -> Self {
        self.parameters.push(Parameter { name, default, help });
        self
    }

    /// The main name.
    pub(crate) fn name(&self) -> &str {
        self.names[0]
    }
}

impl Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n    {}", self.names.join(", "), self.summary)?;
        self.parameters.iter().try_for_each(|Parameter { name, default, help }| {
            writeln!(f, "      {:<26} {help}", format!("{name}={}", default.unwrap_or("...")))
        })
    }
}

/// The values of one stage's parameters.
pub struct Arguments<'a> {
    pub(crate) open: &'a Open,
    pub(crate) load_model: Option<&'a LoadModel>,
    pub(crate) entry: &'a Entry,
    pub(crate) given: Vec<(&'a str, &'a str)>,
}

impl Arguments<'_> {
    /// A parameter's text as given, or else its default.
    pub fn text(&self, name: &str) -> Option<&str> {
        let given = self.given.iter().find(|&&(key, _)| key == name).map(|&(_, value)| value);
        given.or_else(|| self.entry.parameters.iter().find(|parameter| parameter.name == name)?.default)
    }

    /// A parameter that must have a value.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it has none, or one that doesn't parse.
    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Error> {
        let text = self.text(name).ok_or_else(|| self.invalid(format!("it needs {name}=...")))?;
        text.parse().map_err(|error| self.invalid(format!("{name}={text}: {error}")))
    }

    /// A parameter that is true or false.
    pub(crate) fn flag(&self, name: &str) -> Result<bool, Error> {
        let text: String = self.get(name)?;
        parse_flag(&text).ok_or_else(|| self.invalid(format!("{name}={text} is neither true nor false")))
    }

    /// A parameter from 0 to 1.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it is missing or anything else.
    pub fn probability(&self, name: &str) -> Result<f64, Error> {
        let value = self.get(name)?;
        let valid = (0.0..=1.0).contains(&value).then_some(value);
        valid.ok_or_else(|| self.invalid(format!("{name}={value} is not between 0 and 1")))
    }

    /// A parameter that is one of a few words.
    pub(crate) fn choice(&self, name: &str, choices: &[&'static str]) -> Result<&'static str, Error> {
        let text: String = self.get(name)?;
        let found = choices.iter().copied().find(|&choice| choice == text);
        found.ok_or_else(|| self.invalid(format!("{name} can't be {text:?}; {}", suggestion(&text, choices))))
    }

    /// The whole text of a file, without a byte-order mark. `advice` ends the message if it can't be opened.
    ///
    /// # Errors
    ///
    /// [`Error::Lexicon`] if it can't be opened or decoded, or has over 256 MiB.
    pub fn read(&self, path: impl AsRef<Path>, advice: &str) -> Result<String, Error> {
        let path = path.as_ref();
        let fault = |reason| Error::lexicon(path.display(), reason);
        let file = (self.open)(path).map_err(|error| fault(format!("{error}; {advice}")))?;
        let mut file = file.take(MAX_BYTES as u64 + 1);
        match io::read_to_string(&mut file) {
            _ if file.limit() == 0 => Err(fault(format!("it is over the limit of {} MiB", MAX_BYTES >> 20))),
            Ok(text) if text.starts_with('\u{FEFF}') => Ok(text.trim_start_matches('\u{FEFF}').to_owned()),
            text => text.map_err(|error| fault(error.to_string())),
        }
    }

    /// An error about these arguments, which names the mutator.
    pub fn invalid(&self, reason: impl Display) -> Error {
        Error::Invalid(format!("{}: {reason}", self.entry.name()))
    }

    pub(crate) fn load_model(&self, name: &str) -> Result<Box<dyn Rewriter>, Error> {
        self.load_model.ok_or_else(|| self.invalid("this program runs no models; use table=FILE"))?(
            name, self,
        )
    }
}
