//! Mutators by name, with their parameters and their help.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use crate::error::suggestion;
use crate::syntax::{self, Call};
use crate::{Error, MAX_BYTES, Mutator, Pipeline, Rewriter, builtin};

type Build = dyn Fn(&Arguments<'_>) -> Result<Mutator, Error> + Send + Sync;
type Open = dyn Fn(&Path) -> io::Result<Box<dyn BufRead>> + Send + Sync;
type LoadModel = dyn Fn(&str, &Arguments<'_>) -> Result<Box<dyn Rewriter>, Error> + Send + Sync;

/// Each stage is a frame on the stack.
const MAX_STAGES: usize = 256;

/// A named mutator, and how to build it. It displays as its help.
#[must_use]
pub struct Entry {
    names: Vec<&'static str>,
    summary: &'static str,
    parameters: Vec<Parameter>,
    build: Box<Build>,
}

struct Parameter {
    name: &'static str,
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
    pub fn alias(mut self, name: &'static str) -> Self {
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
    pub fn name(&self) -> &str {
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

/// The mutators that a list can name.
#[must_use]
pub struct Registry {
    entries: Vec<Entry>,
    open: Box<Open>,
    load_model: Option<Box<LoadModel>>,
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

impl Registry {
    /// The built-in mutators.
    pub fn new() -> Self {
        let open = |path: &Path| Ok(Box::new(BufReader::new(File::open(path)?)) as Box<dyn BufRead>);
        Self { entries: builtin::entries(), open: Box::new(open), load_model: None }
    }

    /// Adds a mutator, in place of any with the same main name.
    pub fn with(mut self, entry: Entry) -> Self {
        self.entries.retain(|known| known.name() != entry.name());
        self.entries.push(entry);
        self
    }

    /// Sets how lexicons are opened, to unpack or decode them. By default they are plain UTF-8 files.
    pub fn open_files_with(
        self,
        open: impl Fn(&Path) -> io::Result<Box<dyn BufRead>> + Send + Sync + 'static,
    ) -> Self {
        Self { open: Box::new(open), ..self }
    }

    /// Sets how `paraphrase(model=NAME)` gets its rewriter from the name and the other arguments.
    pub fn load_models_with(
        self,
        load: impl Fn(&str, &Arguments<'_>) -> Result<Box<dyn Rewriter>, Error> + Send + Sync + 'static,
    ) -> Self {
        Self { load_model: Some(Box::new(load)), ..self }
    }

    /// Every mutator.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Builds the pipeline for a list such as `flatten,sample(rate=0.1)`. `+` separates too, and a value
    /// may be in quotes. All names are checked before any lexicon is loaded.
    ///
    /// ```
    /// let registry = tok_mutators::Registry::new();
    /// assert!(registry.parse("flatten, sample(rate=0.1)").is_ok());
    /// assert!(registry.parse("flaten").is_err_and(|error| error.to_string().contains("did you mean flatten?")));
    /// ```
    pub fn parse(&self, list: &str) -> Result<Pipeline, Error> {
        let calls = syntax::parse(list).map_err(Error::Invalid)?;
        if calls.len() > MAX_STAGES {
            return Err(Error::Invalid(format!("{} mutators are more than {MAX_STAGES}", calls.len())));
        }
        let stages: Vec<_> = calls.into_iter().map(|call| self.resolve(call)).collect::<Result<_, _>>()?;
        stages.iter().try_fold(Pipeline::new(), |all, stage| Ok(all.then((stage.entry.build)(stage)?)))
    }

    fn resolve<'a>(&'a self, Call { name, arguments }: Call<'a>) -> Result<Arguments<'a>, Error> {
        let Some(entry) = self.entries.iter().rfind(|entry| entry.names.contains(&name)) else {
            let names: Vec<&str> = self.entries.iter().flat_map(|entry| entry.names.clone()).collect();
            return Err(Error::Invalid(format!(
                "no mutator is called {name:?}; {}",
                suggestion(name, &names)
            )));
        };
        let known: Vec<&str> = entry.parameters.iter().map(|parameter| parameter.name).collect();
        let mut resolved = Arguments { registry: self, entry, given: Vec::new() };
        for (index, (key, value)) in arguments.into_iter().enumerate() {
            let key = match known.first() {
                Some(first) if key.is_empty() && index == 0 => first,
                Some(_) if key.is_empty() => {
                    let advice = "write name=value, and put a value with a comma in quotes";
                    return Err(resolved.invalid(format!("{value:?} has no name; {advice}")));
                }
                _ => key,
            };
            if !known.contains(&key) {
                return Err(
                    resolved.invalid(format!("no parameter is called {key:?}; {}", suggestion(key, &known)))
                );
            }
            if resolved.given.iter().any(|&(earlier, _)| earlier == key) {
                return Err(resolved.invalid(format!("{key} is given twice")));
            }
            resolved.given.push((key, value));
        }
        Ok(resolved)
    }
}

/// The values of one stage's parameters.
pub struct Arguments<'a> {
    registry: &'a Registry,
    entry: &'a Entry,
    given: Vec<(&'a str, &'a str)>,
}

impl Arguments<'_> {
    /// A parameter's text as given, or else its default.
    pub fn text(&self, name: &str) -> Option<&str> {
        let given = self.given.iter().find(|&&(key, _)| key == name).map(|&(_, value)| value);
        given.or_else(|| self.entry.parameters.iter().find(|parameter| parameter.name == name)?.default)
    }

    /// A parameter that must have a value.
    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Error> {
        let text = self.text(name).ok_or_else(|| self.invalid(format!("it needs {name}=...")))?;
        text.parse().map_err(|error| self.invalid(format!("{name}={text}: {error}")))
    }

    /// A parameter that is true or false.
    pub fn flag(&self, name: &str) -> Result<bool, Error> {
        let text: String = self.get(name)?;
        parse_flag(&text).ok_or_else(|| self.invalid(format!("{name}={text} is neither true nor false")))
    }

    /// A parameter from 0 to 1.
    pub fn probability(&self, name: &str) -> Result<f64, Error> {
        let value = self.get(name)?;
        let valid = (0.0..=1.0).contains(&value).then_some(value);
        valid.ok_or_else(|| self.invalid(format!("{name}={value} is not between 0 and 1")))
    }

    /// A parameter that is one of a few words.
    pub fn choice(&self, name: &str, choices: &[&'static str]) -> Result<&'static str, Error> {
        let text: String = self.get(name)?;
        let found = choices.iter().copied().find(|&choice| choice == text);
        found.ok_or_else(|| self.invalid(format!("{name} can't be {text:?}; {}", suggestion(&text, choices))))
    }

    /// The whole text of a file. `advice` ends the message if it can't be opened.
    pub fn read(&self, path: impl AsRef<Path>, advice: &str) -> Result<String, Error> {
        let path = path.as_ref();
        let fault = |reason| Error::Lexicon { file: path.display().to_string(), reason };
        let file = (self.registry.open)(path).map_err(|error| fault(format!("{error}; {advice}")))?;
        let mut file = file.take(MAX_BYTES as u64 + 1);
        match io::read_to_string(&mut file) {
            _ if file.limit() == 0 => Err(fault(format!("it is over the limit of {} MiB", MAX_BYTES >> 20))),
            text => text.map_err(|error| fault(error.to_string())),
        }
    }

    /// An error about these arguments, which names the mutator.
    pub fn invalid(&self, reason: impl Display) -> Error {
        Error::Invalid(format!("{}: {reason}", self.entry.name()))
    }

    pub(crate) fn load_model(&self, name: &str) -> Result<Box<dyn Rewriter>, Error> {
        let load = self.registry.load_model.as_ref();
        load.ok_or_else(|| self.invalid("this program runs no models; use table=FILE"))?(name, self)
    }
}

pub(crate) fn parse_flag(text: &str) -> Option<bool> {
    let among = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if among(["true", "1", "yes"]) { Some(true) } else { among(["false", "0", "no"]).then_some(false) }
}
