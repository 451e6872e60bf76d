//! Jinja's tests, as in `value is string`.

use crate::arguments::Arguments;
use crate::error::{Result, fail};
use crate::program::{Comparison, Kind, Operator};
use crate::value::{Shape, Value};
use crate::{filters, letters, operators};

#[rustfmt::skip]
const NAMES: [&str; 23] = [
    "boolean", "callable", "defined", "divisibleby", "escaped", "even", "false", "filter", "float", "integer",
    "iterable", "lower", "mapping", "none", "number", "odd", "sameas", "sequence", "string", "test", "true",
    "undefined", "upper",
];

/// The test of this name, if it only asks what kind of value it is given.
pub fn of_kind(name: &str) -> Option<Kind> {
    Some(match name {
        "boolean" => Kind::Boolean,
        "callable" => Kind::Callable,
        "defined" => Kind::Defined,
        "escaped" => Kind::Escaped,
        "false" => Kind::False,
        "float" => Kind::Float,
        "integer" => Kind::Integer,
        "iterable" => Kind::Iterable,
        "mapping" => Kind::Mapping,
        "none" => Kind::None,
        "number" => Kind::Number,
        "sequence" => Kind::Sequence,
        "string" => Kind::String,
        "true" => Kind::True,
        "undefined" => Kind::Undefined,
        _ => return None,
    })
}

pub fn is(kind: Kind, value: &Value<'_>) -> bool {
    match kind {
        Kind::Defined => !matches!(value, Value::Undefined),
        Kind::Undefined => matches!(value, Value::Undefined),
        Kind::None => matches!(value, Value::None),
        Kind::String => matches!(value, Value::Str(_)),
        Kind::Mapping => matches!(value, Value::Dict(_)),
        Kind::Boolean => matches!(value, Value::Bool(_)),
        Kind::True => matches!(value, Value::Bool(true)),
        Kind::False => matches!(value, Value::Bool(false)),
        Kind::Integer => matches!(value, Value::Int(_)),
        Kind::Float => matches!(value, Value::Float(_)),
        Kind::Number => value.as_float().is_some(),
        Kind::Iterable => {
            matches!(
                value,
                Value::Undefined | Value::Str(_) | Value::List(_) | Value::Dict(_) | Value::Loop(_)
            )
        }
        Kind::Sequence => match value {
            Value::List(list) => !matches!(list.shape, Shape::View | Shape::Generator),
            _ => matches!(value, Value::Undefined | Value::Str(_) | Value::Dict(_)),
        },
        Kind::Callable => matches!(
            value,
            Value::Undefined | Value::Macro(_) | Value::Function(_) | Value::Method(..) | Value::Loop(_)
        ),
        Kind::Escaped => matches!(value, Value::Str(text) if text.is_markup()),
    }
}

pub fn test<'a>(name: &str, value: &Value<'a>, arguments: Arguments<'a>) -> Result<bool> {
    if let Some(kind) = of_kind(name) {
        return arguments.none().map(|()| is(kind, value));
    }
    let leaves = |divisor: Value<'a>, rest: i128| {
        operators::apply(Operator::Remainder, value.clone(), divisor, 0)
            .and_then(|left| left.equals(&Value::Int(rest)))
    };
    let answer = match name {
        "lower" => letters::test("islower", &value.to_text()?)? == Some(true),
        "upper" => letters::test("isupper", &value.to_text()?)? == Some(true),
        "even" => leaves(Value::Int(2), 0)?,
        "odd" => leaves(Value::Int(2), 1)?,
        "divisibleby" => return leaves(arguments.one("num")?, 0),
        "sameas" => {
            let other = arguments.one("other")?;
            return Ok(match (value, &other) {
                (Value::List(a), Value::List(b)) => std::ptr::eq::<[_]>(&**a, &**b),
                (Value::Dict(a), Value::Dict(b)) => std::rc::Rc::ptr_eq(a, b),
                (Value::Undefined, _) => false,
                _ => {
                    std::mem::discriminant(value) == std::mem::discriminant(&other) && value.equals(&other)?
                }
            });
        }
        "filter" | "test" => {
            value.check_hashable()?;
            value.as_str().is_some_and(|asked| match name {
                "filter" => filters::NAMES.contains(&asked),
                _ => NAMES.contains(&asked) || comparison(asked).is_some(),
            })
        }
        _ => match comparison(name) {
            Some(comparison) => return operators::compare(comparison, value, &arguments.one("seq")?),
            None => return fail(format!("there is no test called {name:?}")),
        },
    };
    arguments.none().map(|()| answer)
}

fn comparison(name: &str) -> Option<Comparison> {
    Some(match name {
        "==" | "eq" | "equalto" => Comparison::Equal,
        "!=" | "ne" => Comparison::NotEqual,
        "<" | "lt" | "lessthan" => Comparison::Less,
        "<=" | "le" => Comparison::LessOrEqual,
        ">" | "gt" | "greaterthan" => Comparison::Greater,
        ">=" | "ge" => Comparison::GreaterOrEqual,
        "in" => Comparison::In,
        _ => return None,
    })
}
