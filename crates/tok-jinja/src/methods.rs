//! Which methods Python's types have, and those of dictionaries, lists and `loop`.

use std::rc::Rc;

use crate::arguments::{Arguments, required};
use crate::error::{Result, fail};
use crate::value::{Dict, Shape, Value};
use crate::{print, strings};

const OF_DICT: [&str; 5] = ["items", "get", "keys", "values", "copy"];
const OF_LIST: [&str; 3] = ["count", "index", "copy"];
const OF_LOOP: [&str; 2] = ["cycle", "changed"];

pub fn is_name(name: &str) -> bool {
    [&OF_DICT[..], &OF_LIST, &OF_LOOP, &strings::METHODS].iter().any(|names| names.contains(&name))
}

pub fn find(owner: &Value<'_>, name: &str) -> Option<&'static str> {
    let names: &[&str] = match owner {
        Value::Str(_) => &strings::METHODS,
        Value::Dict(_) => &OF_DICT,
        Value::List(list) if list.shape == Shape::List => &OF_LIST,
        Value::List(list) if matches!(list.shape, Shape::Tuple | Shape::Range) => &OF_LIST[..2],
        Value::Loop(_) => &OF_LOOP,
        _ => &[],
    };
    names.iter().copied().find(|&known| known == name)
}

/// The method as a value.
pub fn bind<'a>(owner: &Value<'a>, name: &str) -> Option<Value<'a>> {
    find(owner, name).map(|name| Value::Method(Rc::new(owner.clone()), name))
}

pub fn call<'a>(owner: &Value<'a>, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
    match (owner, name) {
        (Value::Str(text), _) => strings::method(text, name, arguments),
        (Value::Dict(dict), "get") => {
            let [key, default] = arguments.bind([""; 2])?;
            let key = required(key)?;
            key.check_hashable()?;
            Ok(dict.get(&key)?.cloned().or(default).unwrap_or(Value::None))
        }
        (Value::Dict(dict), "items") => arguments.none().and_then(|()| pairs(dict, Shape::View)),
        (Value::Dict(dict), "keys" | "values") => {
            let side =
                |(key, value): &(Value<'a>, Value<'a>)| Ok(if name == "keys" { key } else { value }.clone());
            arguments.none().and_then(|()| Value::sequence(Shape::View, dict.entries.iter().map(side)))
        }
        _ if find(owner, name).is_none() => {
            fail(format!("{} has no method {name:?} that a template may call", owner.describe()))
        }
        (Value::List(list), "count") => {
            let wanted = arguments.one("")?;
            let count =
                list.iter().map(|item| item.equals(&wanted).map(usize::from)).sum::<Result<usize>>()?;
            Ok(count.into())
        }
        (Value::List(list), "index") => {
            let wanted = arguments.one("")?;
            let place = wanted.position_in(list.iter())?;
            place.map_or_else(|| fail("the item is not in the list"), |at| Ok(at.into()))
        }
        (Value::Loop(state), "cycle") => {
            match state.place.get().0.saturating_sub(1).checked_rem(arguments.positional.len()) {
                Some(at) => Ok(arguments.positional[at].clone()),
                None => fail("there is nothing to cycle through"),
            }
        }
        (Value::Loop(state), _) => {
            let now = Some(print::repr(&Value::tuple(arguments.positional)?, false)?.to_string());
            Ok(Value::Bool(state.seen.replace(now.clone()) != now))
        }
        _ => arguments.none().map(|()| owner.clone()),
    }
}

pub fn pairs<'a>(dict: &Dict<'a>, shape: Shape) -> Result<Value<'a>> {
    Value::sequence(shape, dict.entries.iter().map(|(key, value)| Value::tuple([key.clone(), value.clone()])))
}
