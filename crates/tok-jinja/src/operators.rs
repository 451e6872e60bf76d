//! Python's operators.

use std::cmp::Ordering;
use std::rc::Rc;

use crate::error::{Result, fail};
use crate::program::{Comparison, Operator};
use crate::text::{Buffer, Text, byte_of};
use crate::value::{Dict, Shape, Value};
use crate::{budget, format, markup, numbers};

impl Value<'_> {
    #[inline]
    pub fn equals(&self, other: &Value<'_>) -> Result<bool> {
        match (self, other) {
            (Self::Str(a), Value::Str(b)) if a.len() == b.len() => budget::skim(a.len()).map(|()| **a == **b),
            (Self::Str(_), _) => budget::glance(1).map(|()| false),
            _ => self.equals_otherwise(other),
        }
    }

    fn equals_otherwise(&self, other: &Value<'_>) -> Result<bool> {
        budget::glance(2)?;
        Ok(match (self, other) {
            (Self::Undefined, Value::Undefined) | (Self::None, Value::None) => true,
            (Self::List(a), Value::List(b)) => {
                a.shape == b.shape && a.len() == b.len() && first_difference(a, b)?.is_none()
            }
            (Self::Dict(a), Value::Dict(b)) => {
                std::ptr::addr_eq(Rc::as_ptr(a), Rc::as_ptr(b)) || have_same_entries(a, b)?
            }
            (Self::Namespace(a), Value::Namespace(b)) => a == b,
            (Self::Macro(a), Value::Macro(b)) => std::ptr::eq(*a, *b),
            (Self::Function(a), Value::Function(b)) => a == b,
            _ => order_numbers(self, other).flatten() == Some(Ordering::Equal),
        })
    }

    /// The order, which NaN doesn't have.
    pub fn order(&self, other: &Self) -> Result<Option<Ordering>> {
        budget::glance(2)?;
        match (self, other) {
            (Self::Str(a), Self::Str(b)) => budget::skim(a.len().min(b.len())).map(|()| Some(str::cmp(a, b))),
            (Self::List(a), Self::List(b)) if a.shape == b.shape => match first_difference(a, b)? {
                Some(at) => a[at].order(&b[at]),
                None => Ok(Some(a.len().cmp(&b.len()))),
            },
            _ => order_numbers(self, other).map_or_else(|| mismatch("compare", self, other), Ok),
        }
    }

    pub fn contains(&self, item: &Self) -> Result<bool> {
        match self {
            Self::Str(text) => {
                let wanted = item.text()?;
                budget::skim(text.len() + wanted.len()).map(|()| text.contains(&**wanted))
            }
            Self::Dict(dict) => item.check_hashable().and_then(|()| dict.get(item)).map(|it| it.is_some()),
            _ => Ok(item.position_in(self.items()?.iter())?.is_some()),
        }
    }

    /// The place of the first of `values` that equals this one.
    #[inline]
    pub fn position_in<'v, 'a: 'v>(
        &self,
        values: impl Iterator<Item = &'v Value<'a>>,
    ) -> Result<Option<usize>> {
        for (place, value) in values.enumerate() {
            if value.equals(self)? {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }
}

fn first_difference(a: &[Value<'_>], b: &[Value<'_>]) -> Result<Option<usize>> {
    for (place, (a, b)) in a.iter().zip(b).enumerate() {
        if !a.equals(b)? {
            return Ok(Some(place));
        }
    }
    Ok(None)
}

fn have_same_entries(a: &Dict<'_>, b: &Dict<'_>) -> Result<bool> {
    if a.entries.len() != b.entries.len() {
        return Ok(false);
    }
    for (key, value) in &a.entries {
        if !b.get(key)?.map_or(Ok(false), |other| value.equals(other))? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn order_numbers(a: &Value<'_>, b: &Value<'_>) -> Option<Option<Ordering>> {
    match (a.as_int(), b.as_int()) {
        (Some(a), Some(b)) => Some(Some(a.cmp(&b))),
        _ => Some(a.as_float()?.partial_cmp(&b.as_float()?)),
    }
}

fn mismatch<T>(verb: &str, left: &Value<'_>, right: &Value<'_>) -> Result<T> {
    fail(format!("can't {verb} {} and {}", left.describe(), right.describe()))
}

#[inline]
pub fn compare<'a>(comparison: Comparison, left: &Value<'a>, right: &Value<'a>) -> Result<bool> {
    let ordered = |test: fn(Ordering) -> bool| Ok(left.order(right)?.is_some_and(test));
    match comparison {
        Comparison::Equal => left.equals(right),
        Comparison::NotEqual => left.equals(right).map(|same| !same),
        Comparison::Less => ordered(Ordering::is_lt),
        Comparison::LessOrEqual => ordered(Ordering::is_le),
        Comparison::Greater => ordered(Ordering::is_gt),
        Comparison::GreaterOrEqual => ordered(Ordering::is_ge),
        Comparison::In => right.contains(left),
        Comparison::NotIn => right.contains(left).map(|found| !found),
    }
}

pub fn negative<'a>(value: &Value<'a>) -> Result<Value<'a>> {
    match value {
        Value::Float(number) => Ok(Value::Float(-number)),
        _ => numbers::integers(Operator::Subtract, 0, value.int()?),
    }
}

/// Applies any operator but `and` and `or`. Joined text is of `pass`, unless it is of an earlier one already.
pub fn apply<'a>(operator: Operator, left: Value<'a>, right: Value<'a>, pass: u32) -> Result<Value<'a>> {
    let is_sequence = |shape| matches!(shape, Shape::List | Shape::Tuple);
    match (operator, left, right) {
        (Operator::Concat, left, right) => join(left.into_text()?, &right.into_text()?, pass, false),
        (Operator::Add, Value::Str(left), Value::Str(right)) => match left.is_markup() || right.is_markup() {
            true => join(markup::escape(&left)?, &markup::escape(&right)?, pass, true),
            false => join(left, &right, pass, false),
        },
        (Operator::Add, Value::List(left), Value::List(right))
            if left.shape == right.shape && is_sequence(left.shape) =>
        {
            left.extended(right.iter().cloned().map(Ok)).map(Value::List)
        }
        (Operator::Multiply, Value::Str(text), count) | (Operator::Multiply, count, Value::Str(text)) => {
            Text::build(|out| out.repeat(&text, count.count()?)).map(Value::Str)
        }
        (Operator::Multiply, Value::List(list), count) | (Operator::Multiply, count, Value::List(list))
            if is_sequence(list.shape) =>
        {
            let length = list.len().saturating_mul(count.count()?);
            budget::afford(length, budget::ITEM)?;
            Value::sequence(list.shape, list.iter().cycle().take(length).cloned().map(Ok))
        }
        (Operator::Remainder, Value::Str(text), values) => format::percent(&text, &values).map(Value::Str),
        (_, left, right) => calculate(operator, &left, &right),
    }
}

fn calculate<'a>(operator: Operator, left: &Value<'a>, right: &Value<'a>) -> Result<Value<'a>> {
    if let Some((a, b)) = left.as_int().zip(right.as_int()) {
        return numbers::integers(operator, a, b);
    }
    match left.as_float().zip(right.as_float()) {
        Some((a, b)) => numbers::floats(operator, a, b),
        None => mismatch(if operator == Operator::Add { "add" } else { "calculate with" }, left, right),
    }
}

fn join<'a>(left: Text<'a>, right: &Text<'a>, pass: u32, markup: bool) -> Result<Value<'a>> {
    let stamp = |made_in| if made_in == 0 { pass } else { made_in };
    let mut out = match left {
        Text::Built(_) => left.into_buffer()?,
        Text::Borrowed(..) => {
            let mut out = Buffer::with_capacity(left.len() + right.len() + 32, 6);
            out.append_in(&left, stamp).map(|()| out)?
        }
    };
    out.markup = markup;
    out.append_in(right, stamp)?;
    out.finish().map(Value::Str)
}

/// `value[start:stop:step]`, where a string is counted in characters.
pub fn slice<'a>(value: &Value<'a>, bounds: [Value<'a>; 3]) -> Result<Value<'a>> {
    let is_sliced = match value {
        Value::List(list) => !matches!(list.shape, Shape::View | Shape::Generator),
        _ => matches!(value, Value::Str(_)),
    };
    if !is_sliced {
        return value.refuse("a string or a list");
    }
    let [start, stop, step] =
        bounds.map(|bound| (!matches!(bound, Value::None)).then(|| bound.int()).transpose());
    let (length, step) = (value.length()? as i128, step?.unwrap_or(1));
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let place = |at: i128| (if at < 0 { at + length } else { at }).clamp(low, high);
    let (first, last) = if step > 0 { (low, high) } else { (high, low) };
    let (start, stop) = (start?.map_or(first, place), stop?.map_or(last, place));
    match value {
        _ if step == 0 => fail("a slice's step can't be 0"),
        Value::List(list) if step == 1 => {
            Ok(Value::List(list.slice(start as usize..stop.max(start) as usize)))
        }
        Value::Str(text) if step == 1 => text
            .slice(byte_of(text, start as usize)?..byte_of(text, stop.max(start) as usize)?)
            .map(Value::Str),
        _ => {
            let items = value.items()?;
            let places = std::iter::successors(Some(start), |at| at.checked_add(step));
            let mut chosen = places.take_while(|&at| if step > 0 { at < stop } else { at > stop });
            match value {
                Value::Str(_) => {
                    Text::build(|out| chosen.try_for_each(|at| out.append(items[at as usize].text()?)))
                        .map(Value::Str)
                }
                _ => Value::sequence(items.shape, chosen.map(|at| Ok(items[at as usize].clone()))),
            }
        }
    }
}
