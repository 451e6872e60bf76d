//! Calls of macros, of recursive loops, and of the functions that transformers gives a template.

use std::fmt::Write as _;
use std::ops::Range;

use crate::arguments::{Arguments, required};
use crate::budget::{self, ITEM};
use crate::error::{Error, Result, fail};
use crate::machine::Machine;
use crate::methods;
use crate::program::{Macro, Slot};
use crate::text::Text;
use crate::time::Time;
use crate::value::{Shape, Value};

/// As in Jinja's sandbox.
const MAX_RANGE: usize = 100_000;

impl<'a> Machine<'a> {
    pub fn call(&mut self, callee: &Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
        self.step()?;
        match callee {
            Value::Macro(definition) => self.saving(definition.slots.clone(), |this| {
                this.bind(definition, arguments)?;
                this.scope(&definition.body)
            }),
            Value::Loop(state) if state.statement.recursive => {
                let (each, items) = (state.statement, arguments.one("iterable")?);
                self.saving(each.slots.clone(), |this| this.repeat(each, &items, state.depth + 1))
            }
            Value::Method(receiver, name) => methods::call(receiver, name, arguments),
            Value::Function(name) => self.function(name, arguments),
            _ => callee.refuse("a function"),
        }
    }

    pub fn call_method(
        &mut self,
        owner: &Value<'a>,
        name: &str,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        let is_method = matches!(owner, Value::Str(_)) || methods::find(owner, name).is_some();
        let member = if is_method { None } else { self.member(owner, name)? };
        match member {
            Some(callee) => self.call(&callee, arguments),
            None => methods::call(owner, name, arguments),
        }
    }

    /// What `run` writes. It may be running already, further up, so its slots are put back afterwards.
    fn saving<T>(
        &mut self,
        slots: Range<Slot>,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Value<'a>> {
        budget::glance(2 * slots.len())?;
        let saved = self.slots[slots.clone()].to_vec();
        // The copies of all the calls that are under way must fit in the budget.
        self.saved += saved.len();
        budget::afford(self.saved, ITEM)?;
        let written = self.capture(run)?;
        self.saved -= saved.len();
        self.slots[slots].iter_mut().zip(saved).for_each(|(slot, value)| *slot = value);
        written.finish().map(Value::Str)
    }

    fn bind(&mut self, definition: &'a Macro, mut arguments: Arguments<'a>) -> Result<()> {
        let mut positional = std::mem::take(&mut arguments.positional).into_iter();
        self.slots[definition.caller] = arguments.take("caller")?.unwrap_or_default();
        for (name, slot, default) in &definition.parameters {
            let given = positional.next().map_or_else(|| arguments.take(name), |value| Ok(Some(value)))?;
            self.slots[*slot] = match (given, default) {
                (Some(value), _) => value,
                (None, Some(default)) => self.evaluate(default)?,
                (None, None) => Value::Undefined,
            };
        }
        let [varargs, kwargs] = definition.rest;
        if varargs.is_none() && positional.len() > 0 || kwargs.is_none() && !arguments.named.is_empty() {
            return fail(format!(
                "the macro {:?} is given an argument that it doesn't take",
                definition.name
            ));
        }
        if let Some(slot) = varargs {
            self.slots[slot] = Value::tuple(positional)?;
        }
        if let Some(slot) = kwargs {
            self.slots[slot] = Value::dict(arguments.named_pairs())?;
        }
        Ok(())
    }

    fn function(&mut self, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
        match name {
            "range" => range(arguments),
            "dict" => dict(arguments),
            "namespace" => {
                let Value::Dict(dict) = dict(arguments)? else { return Ok(Value::Undefined) };
                let fields =
                    dict.entries.iter().map(|(name, value)| Ok((name.text()?.clone(), value.clone())));
                self.namespaces.push(fields.collect::<Result<_>>()?);
                Ok(Value::Namespace(self.namespaces.len() - 1))
            }
            "strftime_now" => {
                let (format, mut text) = (arguments.one("format")?, String::new());
                let format = format.text()?;
                budget::afford(format.len(), 16)?;
                write!(text, "{}", self.now.get_or_insert_with(Time::now).0.and_utc().format(format))
                    .map_err(|_| Error::new(format!("{:?} is no format for a time", &**format)))?;
                Text::owned(&text).map(Value::Str)
            }
            _ => fail(&*arguments.one("message")?.to_text()?),
        }
    }
}

fn range(arguments: Arguments<'_>) -> Result<Value<'_>> {
    let [first, second, step] = arguments.bind([""; 3])?;
    let (first, step) = (required(first)?.int()?, step.map_or(Ok(1), |step| step.int())?);
    let (start, stop) = second.map_or(Ok((0, first)), |stop| Ok((first, stop.int()?)))?;
    let span = if step > 0 { stop.saturating_sub(start) } else { start.saturating_sub(stop) };
    if step == 0 {
        return fail("a range's step can't be 0");
    }
    match span.max(0).unsigned_abs().div_ceil(step.unsigned_abs()) {
        count if count > MAX_RANGE as u128 => {
            fail(format!("a range is over the limit of {MAX_RANGE} numbers"))
        }
        count => {
            Value::sequence(Shape::Range, (0..count as i128).map(|at| Ok(Value::Int(start + at * step))))
        }
    }
}

fn dict<'a>(mut arguments: Arguments<'a>) -> Result<Value<'a>> {
    let pair = |item: &Value<'a>| match &*item.items()? {
        [key, value] => Ok((key.clone(), value.clone())),
        _ => item.refuse("a key and a value"),
    };
    let first = match arguments.shift() {
        _ if !arguments.positional.is_empty() => return fail("there are too many arguments"),
        Some(Value::Dict(dict)) => dict.entries.clone(),
        Some(pairs) => pairs.items()?.iter().map(pair).collect::<Result<_>>()?,
        None => Vec::new(),
    };
    Value::dict(first.into_iter().map(Ok).chain(arguments.named_pairs()))
}
