//! The bytes that one rendering may make, and the filters through which a [guarded](crate::guard) template pays.
//!
//! Whatever can make much more than it is given pays before it runs. Nothing is paid back, so the budget bounds the
//! sum of all values ever made, and with it the memory in use.

use std::cell::Cell;

use minijinja::value::{Rest, ValueKind};
use minijinja::{Environment, Error, State, Value, context};

use crate::dialogue::{entries, items};
use crate::guard::refusal;

/// What a value takes besides its text. Each unit of fuel buys one.
const ITEM: usize = 32;
const MAX_DEPTH: usize = 128;

thread_local! {
    /// A rendering stays on one thread.
    static LEFT: Cell<usize> = const { Cell::new(0) };
}

pub fn start(fuel: u64) {
    LEFT.set(usize::try_from(fuel).unwrap_or(usize::MAX).saturating_mul(ITEM));
}

pub fn spend(count: usize, each: usize) -> Result<(), Error> {
    let left = LEFT.get().checked_sub(count.saturating_mul(each));
    left.map(|left| LEFT.set(left))
        .ok_or_else(|| refusal("it ran out of fuel: its values grow too large, or the dialogue needs more"))
}

pub fn add_guards(environment: &mut Environment<'_>) {
    environment.add_filter("__use", |value: Value| weigh(&value, 1, 0).map(|()| value));
    environment.add_filter("__copy", |value: Value| weigh(&value, 1, 0).map(|()| copy(&value)));
    environment.add_filter("__settle", settle);
    environment.add_filter("__times", times);
    environment.add_filter("__filter", |state: &State, value: Value, name: &str, arguments: Rest<Value>| {
        prepay(name, &value, &arguments)?;
        settle(state.apply_filter(name, &[&[value], &arguments[..]].concat())?)
    });
    environment.add_filter("__method", |state: &State, value: Value, name: &str, arguments: Rest<Value>| {
        match (name, &arguments[..]) {
            ("join", [list]) => prepay(name, list, std::slice::from_ref(&value))?,
            _ => prepay(name, &value, &arguments)?,
        }
        settle(value.call_method(state, name, &arguments)?)
    });
}

/// Pays for `copies` of a value with all that it holds.
pub fn weigh(value: &Value, copies: usize, depth: usize) -> Result<(), Error> {
    if depth > MAX_DEPTH {
        return Err(refusal(format!("a value is nested more than {MAX_DEPTH} deep, which is the limit")));
    }
    spend(copies, value.as_str().map_or(0, str::len) + if depth > 0 { ITEM } else { 1 })?;
    let inner = |item: Value| weigh(&item, copies, depth + 1);
    match value.kind() {
        ValueKind::Seq | ValueKind::Iterable => value.try_iter()?.try_for_each(inner),
        ValueKind::Map => entries(value).flat_map(<[Value; 2]>::from).try_for_each(inner),
        _ => Ok(()),
    }
}

/// The value as plain lists and maps.
fn copy(value: &Value) -> Value {
    match value.kind() {
        ValueKind::Seq | ValueKind::Iterable => items(value).iter().map(copy).collect(),
        ValueKind::Map => entries(value).map(|(key, item)| (copy(&key), copy(&item))).collect(),
        _ => value.clone(),
    }
}

/// Pays for a new value but not for its items. A lazy one is worked out, so that they can't pile up on the stack.
fn settle(value: Value) -> Result<Value, Error> {
    match value.kind() {
        ValueKind::Iterable => value.try_iter()?.map(|item| spend(1, ITEM).map(|()| item)).collect(),
        ValueKind::String => weigh(&value, 1, 0).map(|()| value),
        _ => Ok(value),
    }
}

fn times(state: &State, left: Value, right: Value) -> Result<Value, Error> {
    for (value, count) in [(&left, &right), (&right, &left)] {
        if let Some(count) = count.as_usize().filter(|_| !value.is_number()) {
            weigh(value, count.max(1), 0)?;
        }
    }
    settle(state.env().compile_expression("left * right")?.eval(context! { left, right })?)
}

/// Pays for about the most that a filter or a method can make.
fn prepay(name: &str, value: &Value, arguments: &[Value]) -> Result<(), Error> {
    let text = || value.as_str().map_or_else(|| value.to_string().into(), std::borrow::Cow::Borrowed);
    let argument = |at: usize| arguments.get(at).and_then(Value::as_str);
    let length = value.as_str().map(str::len).or(value.len()).unwrap_or(0);
    let weigh_all = |copies| arguments.iter().chain([value]).try_for_each(|value| weigh(value, copies, 0));
    match name {
        "length" | "count" | "first" | "last" | "default" | "d" | "get" | "items" | "keys" | "values" => {
            Ok(())
        }
        "startswith" | "endswith" | "find" | "rfind" | "cycle" => Ok(()),
        "trim" | "strip" | "lstrip" | "rstrip" | "string" | "safe" | "tojson" | "__generation" => {
            weigh_all(1)
        }
        "lower" | "upper" | "title" | "capitalize" => weigh_all(3),
        "list" | "reverse" | "select" | "reject" | "selectattr" | "rejectattr" => spend(length, ITEM),
        "map" => match argument(0) {
            // Each result is paid for here, since the filter is called unguarded.
            Some(filter) => value
                .try_iter()?
                .try_for_each(|item| spend(1, ITEM).and_then(|()| prepay(filter, &item, &arguments[1..]))),
            None => spend(length, ITEM),
        },
        "split" | "splitlines" | "lines" => {
            weigh_all(1)?;
            let pieces = argument(0)
                .map_or_else(|| text().split(char::is_whitespace).count(), |at| text().split(at).count());
            spend(pieces, ITEM)
        }
        "replace" => {
            weigh_all(1)?;
            let matches = text().matches(argument(0).unwrap_or("")).count();
            arguments.get(1).map_or(Ok(()), |with| weigh(with, matches.max(1), 0))
        }
        "join" => {
            weigh_all(1).and_then(|()| arguments.iter().try_for_each(|glue| weigh(glue, length.max(1), 0)))
        }
        "indent" => {
            weigh_all(1).and_then(|()| spend(text().split('\n').count(), largest_number(arguments).max(4)))
        }
        "batch" | "slice" => weigh_all(ITEM).and_then(|()| spend(largest_number(arguments), 2 * ITEM)),
        "format" => {
            // Each field may repeat an argument, or be as wide as a number says.
            weigh_all(1)?;
            let text = text();
            let fields = text.matches(['%', '{']).count().max(1);
            let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
            spend(fields, numbers.map(|digits| digits.parse().unwrap_or(usize::MAX)).max().unwrap_or(0))?;
            arguments.iter().try_for_each(|argument| weigh(argument, fields, 0))
        }
        // The rest make at most an item of each byte.
        _ => weigh_all(ITEM),
    }
}

/// Among the arguments, named ones included.
fn largest_number(arguments: &[Value]) -> usize {
    let named =
        arguments.iter().filter(|argument| argument.is_kwargs()).flat_map(entries).map(|(_, value)| value);
    arguments.iter().cloned().chain(named).filter_map(|value| value.as_usize()).max().unwrap_or(0)
}
