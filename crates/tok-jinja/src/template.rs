//! A compiled template, and the values that a caller gives it.

use crate::error::Result;
use crate::program::Program;
use crate::rendering::Rendering;
use crate::text::{Source, Text};
use crate::time::Time;
use crate::{budget, lower, machine, print, value};

/// A compiled template. Any number of threads can render it at once.
pub struct Template(Program);

impl Template {
    /// Compiles a template with transformers' settings.
    ///
    /// # Errors
    /// If it is not valid Jinja, or passes a limit on size or nesting.
    pub fn compile(source: &str) -> Result<Self> {
        lower::compile(source).map(Self)
    }

    /// Renders with the values that `variable` gives for the template's free names. Each statement, call and pass
    /// through a loop takes one unit of `fuel`, and each unit also buys 32 bytes of values.
    ///
    /// # Errors
    /// If the template raises an exception, fails on these values, or runs out of fuel.
    pub fn render<'a>(
        &'a self,
        fuel: u64,
        variable: &(dyn Fn(&str) -> Result<Option<Value<'a>>> + Sync),
    ) -> Result<Rendering> {
        self.render_at(None, fuel, variable)
    }

    /// The same, with a time for `strftime_now` in place of the present.
    ///
    /// # Errors
    /// As for [`render`](Self::render).
    pub fn render_at<'a>(
        &'a self,
        now: Option<Time>,
        fuel: u64,
        variable: &(dyn Fn(&str) -> Result<Option<Value<'a>>> + Sync),
    ) -> Result<Rendering> {
        machine::render(&self.0, fuel, now, |name| Ok(variable(name)?.map(|value| value.0)))
    }

    /// Whether it has a `{% generation %}` block.
    pub fn has_generation_blocks(&self) -> bool {
        self.0.has_generation_blocks
    }

    /// Whether it mentions a variable of this name.
    pub fn reads(&self, variable: &str) -> bool {
        self.0.globals.iter().any(|(name, _)| name == variable)
    }

    /// The strings that it looks for in others, such as `</think>`.
    pub fn sought(&self) -> &[String] {
        &self.0.sought
    }
}

/// The value of a variable. Lists and dictionaries can be made only inside the function that is given to
/// [`Template::render`] or to [`to_json`], since they are counted against the budget that those start.
pub struct Value<'a>(value::Value<'a>);

impl<'a> Value<'a> {
    /// Python's `None`.
    pub const NONE: Self = Self(value::Value::None);

    /// A boolean.
    #[inline]
    pub fn bool(flag: bool) -> Self {
        Self(value::Value::Bool(flag))
    }

    /// An integer.
    #[inline]
    pub fn int(number: i128) -> Self {
        Self(value::Value::Int(number))
    }

    /// A float.
    #[inline]
    pub fn float(number: f64) -> Self {
        Self(value::Value::Float(number))
    }

    /// A string. Whatever the template writes of it has this source.
    #[inline]
    pub fn string(text: &'a str, source: Source) -> Self {
        Self(value::Value::Str(Text::Borrowed(text, source)))
    }

    /// A list.
    ///
    /// # Errors
    /// If an item is an error, or the list is nested too deeply.
    #[inline]
    pub fn list(items: impl Iterator<Item = Result<Self>>) -> Result<Self> {
        value::Value::list(items.map(|item| Ok(item?.0))).map(Self)
    }

    /// A dictionary. A key that comes again keeps its first place and takes its last value.
    ///
    /// # Errors
    /// As for [`list`](Self::list), and if a key is a list or a dictionary.
    #[inline]
    pub fn dict(entries: impl Iterator<Item = Result<(Self, Self)>>) -> Result<Self> {
        value::Value::dict(entries.map(|entry| entry.map(|(key, value)| (key.0, value.0)))).map(Self)
    }
}

/// What Python's `json.dumps` gives for the value that `make` returns.
///
/// # Errors
/// If `make` fails, or the text is over 256 MiB.
pub fn to_json<'a>(make: impl FnOnce() -> Result<Value<'a>>) -> Result<String> {
    budget::start(u64::MAX);
    print::dumps(&make()?.0)
}
