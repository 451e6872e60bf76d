//! The arguments of a call, bound as Python binds them.

use crate::budget;
use crate::error::{Result, fail};
use crate::text::Text;
use crate::value::Value;

#[derive(Default)]
pub struct Arguments<'a> {
    pub positional: Vec<Value<'a>>,
    pub named: Vec<(Text<'a>, Value<'a>)>,
}

impl<'a> Arguments<'a> {
    /// The value of each parameter that was given.
    pub fn bind<const N: usize>(mut self, names: [&str; N]) -> Result<[Option<Value<'a>>; N]> {
        let mut positional = std::mem::take(&mut self.positional).into_iter();
        let mut bound = [const { None }; N];
        for (value, name) in bound.iter_mut().zip(names) {
            *value = positional.next().map_or_else(|| self.take(name), |value| Ok(Some(value)))?;
        }
        match self.named.first() {
            Some((name, _)) => fail(format!("the argument {:?} is unknown, or given twice", &**name)),
            None if positional.next().is_some() => fail("there are too many arguments"),
            None => Ok(bound),
        }
    }

    /// The same, for parameters whose default is `None`.
    pub fn optional<const N: usize>(self, names: [&str; N]) -> Result<[Option<Value<'a>>; N]> {
        Ok(self.bind(names)?.map(|value| value.filter(|value| !matches!(value, Value::None))))
    }

    pub fn none(self) -> Result<()> {
        self.bind([]).map(drop)
    }

    pub fn one(self, name: &str) -> Result<Value<'a>> {
        let [value] = self.bind([name])?;
        required(value)
    }

    pub fn take(&mut self, name: &str) -> Result<Option<Value<'a>>> {
        budget::scan(self.named.len(), name)?;
        Ok(self.named.iter().position(|(known, _)| &**known == name).map(|at| self.named.remove(at).1))
    }

    /// A copy, for one of many calls with the same arguments.
    pub fn copy(&self) -> Result<Self> {
        budget::glance(self.positional.len() + self.named.len())?;
        Ok(Self { positional: self.positional.clone(), named: self.named.clone() })
    }

    /// Takes the first positional argument.
    pub fn shift(&mut self) -> Option<Value<'a>> {
        (!self.positional.is_empty()).then(|| self.positional.remove(0))
    }

    pub fn named_pairs(self) -> impl Iterator<Item = Result<(Value<'a>, Value<'a>)>> {
        self.named.into_iter().map(|(name, value)| Ok((Value::Str(name), value)))
    }
}

pub fn required(argument: Option<Value<'_>>) -> Result<Value<'_>> {
    argument.map_or_else(|| fail("an argument is missing"), Ok)
}

/// Whether an argument is given and true.
pub fn flag(argument: &Option<Value<'_>>) -> bool {
    argument.as_ref().is_some_and(Value::is_true)
}

/// A limit on a number of steps, where none or a negative one is no limit.
pub fn limit(argument: Option<Value<'_>>) -> Result<usize> {
    argument.map_or(Ok(usize::MAX), |count| Ok(usize::try_from(count.int()?).unwrap_or(usize::MAX)))
}
