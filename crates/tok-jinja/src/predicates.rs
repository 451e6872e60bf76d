//! Jinja's tests, as in `value is string`.

use crate::arguments::Arguments;
use crate::error::{Result, fail};
use crate::program::{Comparison, Operator};
use crate::value::{Shape, Value};
use crate::{filters, letters, operators};

#[rustfmt::skip]
const NAMES: [&str; 23] = [
    "boolean", "callable", "defined", "divisibleby", "escaped", "even", "false", "filter", "float", "integer",
    "iterable", "lower", "mapping", "none", "number", "odd", "sameas", "sequence", "string", "test", "true",
    "undefined", "upper",
];

/// The test of this name, if it only asks what kind of value it is given.
pub fn of_kind(name: &str) -> Option<fn(&Value<'_>) -> bool> {
    Some(match name {
        "defined" => |value| !matches!(value, Value::Undefined),
        "undefined" => |value| matches!(value, Value::Undefined),
        "none" => |value| matches!(value, Value::None),
        "string" => |value| matches!(value, Value::Str(_)),
        "mapping" => |value| matches!(value, Value::Dict(_)),
        "boolean" => |value| matches!(value, Value::Bool(_)),
        "true" => |value| matches!(value, Value::Bool(true)),
        "false" => |value| matches!(value, Value::Bool(false)),
        "integer" => |value| matches!(value, Value::Int(_)),
        "float" => |value| matches!(value, Value::Float(_)),
        "number" => |value| value.as_float().is_some(),
        "iterable" => |value| {
            matches!(
                value,
                Value::Undefined | Value::Str(_) | Value::List(_) | Value::Dict(_) | Value::Loop(_)
            )
        },
        "sequence" => |value| match value {
            Value::List(list) => !matches!(list.shape, Shape::View | Shape::Generator),
            _ => matches!(value, Value::Undefined | Value::Str(_) | Value::Dict(_)),
        },
        "callable" => |value| {
            matches!(
                value,
                Value::Undefined | Value::Macro(_) | Value::Function(_) | Value::Method(..) | Value::Loop(_)
            )
        },
        "escaped" => |value| matches!(value, Value::Str(text) if text.is_markup()),
        _ => return None,
    })
}

pub fn test<'a>(name: &str, value: &Value<'a>, arguments: Arguments<'a>) -> Result<bool> {
    if let Some(is_of_kind) = of_kind(name) {
        return arguments.none().map(|()| is_of_kind(value));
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
