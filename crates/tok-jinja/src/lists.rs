//! Jinja's filters for lists and dictionaries.

use std::cmp::Ordering;

use crate::arguments::{Arguments, flag, required};
use crate::error::{Result, fail};
use crate::letters::{self, Case};
use crate::machine::Machine;
use crate::program::Operator;
use crate::sort::sorted;
use crate::value::{Dict, List, Shape, Value};
use crate::{budget, methods, operators, predicates, strings};

impl<'a> Machine<'a> {
    pub fn list_filter(
        &mut self,
        name: &str,
        value: &Value<'a>,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        match name {
            "map" | "select" | "reject" | "selectattr" | "rejectattr" if !value.is_true() => {
                Value::sequence(Shape::Generator, [])
            }
            // It can call itself, and takes the stack of several steps.
            "map" => self.deeper(|this| this.map(&value.items()?, arguments)),
            "select" | "reject" | "selectattr" | "rejectattr" => {
                self.select(name, &value.items()?, arguments)
            }
            "join" => {
                let [glue, attribute] = arguments.bind(["d", "attribute"])?;
                let items = value.items()?;
                let pieces = items.iter().map(|item| self.pick(item, &attribute)?.to_text());
                strings::join(&glue.unwrap_or_default().to_text()?, pieces).map(Value::Str)
            }
            "sum" => {
                let [attribute, start] = arguments.bind(["attribute", "start"])?;
                let add = |sum, item| operators::apply(Operator::Add, sum, self.pick(item, &attribute)?, 0);
                value.items()?.iter().try_fold(start.unwrap_or(Value::Int(0)), add)
            }
            "sort" => {
                let [reverse, exact, attribute] =
                    arguments.bind(["reverse", "case_sensitive", "attribute"])?;
                let keyed =
                    sorted(self.keyed_by_all(&value.items()?, attribute, flag(&exact))?, flag(&reverse))?;
                Value::list(keyed.into_iter().map(|(_, item)| Ok(item)))
            }
            "min" | "max" | "unique" => {
                let [exact, attribute] = arguments.bind(["case_sensitive", "attribute"])?;
                let keyed = self.keyed(&value.items()?, &attribute, flag(&exact))?;
                if name == "unique" { unique(keyed) } else { extreme(keyed, name == "max") }
            }
            "groupby" => self.group(&value.items()?, arguments),
            "dictsort" => dictsort(value, arguments),
            "batch" | "slice" => {
                let [count, fill] = arguments
                    .optional([if name == "batch" { "linecount" } else { "slices" }, "fill_with"])?;
                divide(&value.items()?, required(count)?.count()?, name == "batch", fill)
            }
            _ => arguments.none().and_then(|()| plain(name, value)),
        }
    }

    /// The item itself, or what a path such as `function.name` leads to.
    fn pick(&self, item: &Value<'a>, path: &Option<Value<'a>>) -> Result<Value<'a>> {
        budget::glance(4 + path.as_ref().and_then(Value::as_str).map_or(0, str::len))?;
        match path {
            None | Some(Value::None) => Ok(item.clone()),
            Some(Value::Str(path)) => path.split('.').try_fold(item.clone(), |item, step| {
                self.item(
                    &item,
                    &step
                        .parse()
                        .map_or_else(|_| path.part(step).map(Value::Str), |at| Ok(Value::Int(at)))?,
                )
            }),
            Some(index) => self.item(item, index),
        }
    }

    fn pick_or(
        &self,
        item: &Value<'a>,
        path: &Option<Value<'a>>,
        default: &Option<Value<'a>>,
    ) -> Result<Value<'a>> {
        Ok(match (self.pick(item, path)?, default) {
            (Value::Undefined, Some(default)) => default.clone(),
            (found, _) => found,
        })
    }

    /// Each item with the key that it is compared by.
    fn keyed(
        &self,
        items: &[Value<'a>],
        path: &Option<Value<'a>>,
        exact: bool,
    ) -> Result<Vec<(Value<'a>, Value<'a>)>> {
        items.iter().map(|item| Ok((fold(self.pick(item, path)?, exact)?, item.clone()))).collect()
    }

    /// The same, for a list of paths with commas between.
    fn keyed_by_all(
        &self,
        items: &[Value<'a>],
        paths: Option<Value<'a>>,
        exact: bool,
    ) -> Result<Vec<(Value<'a>, Value<'a>)>> {
        let paths: Vec<Option<Value<'a>>> = match &paths {
            Some(Value::Str(all)) => {
                budget::spend(all.len(), budget::ITEM)?;
                all.split(',').map(|path| Ok(Some(Value::Str(all.part(path)?)))).collect::<Result<_>>()?
            }
            _ => vec![paths],
        };
        let key = |item| Value::list(paths.iter().map(|path| fold(self.pick(item, path)?, exact)));
        items.iter().map(|item| Ok((key(item)?, item.clone()))).collect()
    }

    fn map(&mut self, items: &[Value<'a>], mut arguments: Arguments<'a>) -> Result<Value<'a>> {
        let Some(filter) = arguments.shift() else {
            let [path, default] = arguments.optional(["attribute", "default"])?;
            let path = Some(required(path)?);
            return Value::sequence(
                Shape::Generator,
                items.iter().map(|item| self.pick_or(item, &path, &default)),
            );
        };
        let name = filter.text()?;
        Value::sequence(
            Shape::Generator,
            items.iter().map(|item| self.filter(name, item.clone(), arguments.copy()?)),
        )
    }

    fn select(&mut self, name: &str, items: &[Value<'a>], mut arguments: Arguments<'a>) -> Result<Value<'a>> {
        let path = name.ends_with("attr").then(|| required(arguments.shift())).transpose()?;
        let (test, wanted) = (arguments.shift(), name.starts_with("select"));
        let mut passes = |item: &Value<'a>| {
            let value = self.step().and_then(|()| self.pick(item, &path))?;
            test.as_ref()
                .map_or(Ok(value.is_true()), |test| predicates::test(test.text()?, &value, arguments.copy()?))
        };
        let chosen = items
            .iter()
            .filter_map(|item| passes(item).map(|ok| (ok == wanted).then(|| item.clone())).transpose());
        Value::sequence(Shape::Generator, chosen)
    }

    fn group(&self, items: &[Value<'a>], arguments: Arguments<'a>) -> Result<Value<'a>> {
        let [path, default, exact] = arguments.optional(["attribute", "default", "case_sensitive"])?;
        let path = Some(required(path)?);
        let key =
            |item: &Value<'a>| Ok((fold(self.pick_or(item, &path, &default)?, flag(&exact))?, item.clone()));
        let keyed = sorted(items.iter().map(key).collect::<Result<_>>()?, false)?;
        let mut groups = Vec::new();
        let mut start = 0;
        for end in 1..=keyed.len() {
            if end == keyed.len() || !keyed[end - 1].0.equals(&keyed[end].0)? {
                groups.push(&keyed[start..end]);
                start = end;
            }
        }
        Value::list(groups.into_iter().map(|group| {
            let members = Value::list(group.iter().map(|(_, item)| Ok(item.clone())))?;
            Value::tuple([self.pick_or(&group[0].1, &path, &default)?, members])
        }))
    }
}

/// The filters that take no argument.
fn plain<'a>(name: &str, value: &Value<'a>) -> Result<Value<'a>> {
    match (name, value) {
        ("items", Value::Dict(dict)) => methods::pairs(dict, Shape::Generator),
        ("items", Value::Undefined) => Value::sequence(Shape::Generator, []),
        ("items", _) => value.refuse("a dictionary"),
        ("first", Value::List(list)) => Ok(list.take(1).first().cloned().unwrap_or_default()),
        ("first", _) => Ok(value.items()?.first().cloned().unwrap_or_default()),
        ("last", _) => value.length().and_then(|_| Ok(value.items()?.last().cloned().unwrap_or_default())),
        ("reverse", Value::Str(_)) => operators::slice(value, [Value::None, Value::None, Value::Int(-1)]),
        ("reverse", _) => {
            let items = value.items()?;
            let shape = if items.shape == Shape::Generator { Shape::List } else { Shape::Generator };
            Value::sequence(shape, items.iter().rev().cloned().map(Ok))
        }
        (_, Value::List(list)) if list.shape == Shape::List => Ok(value.clone()),
        _ => Value::list(value.items()?.iter().cloned().map(Ok)),
    }
}

/// Jinja compares strings without their case unless it is told to be exact.
fn fold(key: Value<'_>, exact: bool) -> Result<Value<'_>> {
    match &key {
        Value::Str(text) if !exact => letters::recase(text, |_, _| Case::Lower).map(Value::Str),
        _ => Ok(key),
    }
}

fn extreme<'a>(keyed: Vec<(Value<'a>, Value<'a>)>, largest: bool) -> Result<Value<'a>> {
    let (mut all, better) =
        (keyed.into_iter(), Some(if largest { Ordering::Greater } else { Ordering::Less }));
    let first = all.next().unwrap_or_default();
    Ok(all.try_fold(first, |best, next| Ok(if next.0.order(&best.0)? == better { next } else { best }))?.1)
}

fn unique<'a>(keyed: Vec<(Value<'a>, Value<'a>)>) -> Result<Value<'a>> {
    let mut seen = Dict::default();
    let mut first = Vec::new();
    for (key, item) in keyed {
        if seen.insert(key, Value::None)? {
            first.push(Ok(item));
        }
    }
    Value::sequence(Shape::Generator, first)
}

fn dictsort<'a>(value: &Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [exact, by, reverse] = arguments.bind(["case_sensitive", "by", "reverse"])?;
    let Value::Dict(dict) = value else { return value.refuse("a dictionary") };
    let by_key = match by.as_ref().map_or(Some("key"), Value::as_str) {
        Some(by @ ("key" | "value")) => by == "key",
        _ => return fail("a dictionary is sorted by \"key\" or by \"value\""),
    };
    let keyed = dict.entries.iter().map(|(key, value)| {
        Ok((
            fold(if by_key { key } else { value }.clone(), flag(&exact))?,
            Value::tuple([key.clone(), value.clone()])?,
        ))
    });
    Value::list(sorted(keyed.collect::<Result<_>>()?, flag(&reverse))?.into_iter().map(|(_, pair)| Ok(pair)))
}

/// Lists of `count` items each, or else `count` lists. The short ones are filled up if there is a filling.
fn divide<'a>(items: &List<'a>, count: usize, is_size: bool, fill: Option<Value<'a>>) -> Result<Value<'a>> {
    if count == 0 {
        return fail("a list can't be divided by 0");
    }
    budget::afford(count, budget::ITEM)?;
    let (each, longer) = (items.len() / count, items.len() % count);
    let (lists, full) = if is_size { (items.len().div_ceil(count), count) } else { (count, each + 1) };
    let start = |at: usize| if is_size { (at * count).min(items.len()) } else { at * each + at.min(longer) };
    let list = |at| {
        let own = &items[start(at)..start(at + 1)];
        Value::list(own.iter().chain(fill.iter().cycle().take(full - own.len())).cloned().map(Ok))
    };
    Value::sequence(Shape::Generator, (0..lists).map(list))
}
