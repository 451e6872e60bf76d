//! Mutators by name.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use crate::entry::{LoadModel, Open};
use crate::error::suggestion;
use crate::syntax::{self, Call};
use crate::{Arguments, Entry, Error, Pipeline, Rewriter, builtin};

/// Each stage is a frame on the stack.
const MAX_STAGES: usize = 256;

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
    /// # Errors
    ///
    /// [`Error::Invalid`] for a list that is malformed or over 256 long, and for an unknown name or a bad value.
    /// [`Error::Lexicon`] for a file that a mutator can't use, and whatever else building one fails with.
    ///
    /// # Examples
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
        let mut resolved =
            Arguments { open: &*self.open, load_model: self.load_model.as_deref(), entry, given: Vec::new() };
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
