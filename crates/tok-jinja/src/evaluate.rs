//! Works out expressions.

use std::rc::Rc;

use crate::arguments::Arguments;
use crate::budget::{self, ITEM};
use crate::error::{Result, fail};
use crate::machine::Machine;
use crate::program::{Argument, Expr, Operator};
use crate::value::{Loop, Shape, Value};
use crate::{methods, operators, predicates};

impl<'a> Machine<'a> {
    #[inline]
    pub fn evaluate(&mut self, expr: &'a Expr) -> Result<Value<'a>> {
        self.count_expression()?;
        match self.stored(expr) {
            Some(value) => Ok(value.clone()),
            None => self.compute(expr),
        }
    }

    /// The value of an expression that isn't [stored](Self::stored).
    #[inline]
    pub fn compute(&mut self, expr: &'a Expr) -> Result<Value<'a>> {
        match expr {
            Expr::Str(text) => Ok(text.as_str().into()),
            Expr::Int(number) => Ok(Value::Int(*number)),
            _ => self.deeper(|this| this.compound(expr)),
        }
    }

    fn compound(&mut self, expr: &'a Expr) -> Result<Value<'a>> {
        match expr {
            Expr::Str(_) | Expr::Int(_) | Expr::Variable(..) => self.evaluate(expr),
            Expr::None => Ok(Value::None),
            Expr::Bool(flag) => Ok(Value::Bool(*flag)),
            Expr::Float(number) => Ok(Value::Float(*number)),
            Expr::List(items) => self.sequence(Shape::List, items),
            Expr::Tuple(items) => self.sequence(Shape::Tuple, items),
            Expr::Dict(pairs) => self.dictionary(pairs),
            Expr::Attribute(owner, name, may_be_method) => self.attribute(owner, name, *may_be_method),
            Expr::Item(parts) => {
                let (owner, key) = (self.defined(&parts[0])?, self.evaluate(&parts[1])?);
                self.item(&owner, &key)
            }
            Expr::Slice(parts) => self.slice(parts),
            Expr::Not(inner) => Ok(Value::Bool(!self.holds(inner)?)),
            Expr::Negative(inner) => operators::negative(&self.evaluate(inner)?),
            Expr::Chain(operator, first, rest) => {
                let first = self.evaluate(first)?;
                self.chain(*operator, first, rest)
            }
            Expr::Compare(first, rest) => self.compare(first, rest).map(Value::Bool),
            Expr::If(parts) => match self.holds(&parts.0)? {
                true => self.evaluate(&parts.1),
                false => parts.2.as_ref().map_or(Ok(Value::Undefined), |otherwise| self.evaluate(otherwise)),
            },
            Expr::Filter(input, name, arguments) => {
                self.apply(input, arguments, |this, value, arguments| this.filter(name, value, arguments))
            }
            Expr::Test(input, name, arguments) => self.apply(input, arguments, |_, value, arguments| {
                predicates::test(name, &value, arguments).map(Value::Bool)
            }),
            Expr::Is(subject, kind) => {
                self.inspect(subject, |_, value| Ok(Value::Bool(predicates::is(*kind, value))))
            }
            Expr::Method(owner, name, arguments) => {
                self.apply(owner, arguments, |this, value, arguments| match value {
                    Value::Undefined => undefined(owner),
                    _ => this.call_method(&value, name, arguments),
                })
            }
            Expr::Call(callee, arguments) => {
                self.apply(callee, arguments, |this, value, arguments| match value {
                    Value::Undefined => undefined(callee),
                    _ => this.call(&value, arguments),
                })
            }
            Expr::Macro(definition) => Ok(Value::Macro(definition)),
            Expr::Capture(scope) | Expr::Generation(scope) => {
                let mut written = self.capture(|this| this.scope(scope))?;
                if matches!(expr, Expr::Generation(_)) {
                    written.mark_generated();
                }
                written.finish().map(Value::Str)
            }
        }
    }

    #[inline]
    fn defined(&mut self, expr: &'a Expr) -> Result<Value<'a>> {
        match self.evaluate(expr)? {
            Value::Undefined => undefined(expr),
            value => Ok(value),
        }
    }

    fn attribute(&mut self, owner: &'a Expr, name: &str, may_be_method: bool) -> Result<Value<'a>> {
        self.inspect(owner, |this, value| {
            if let Value::Undefined = value {
                return undefined(owner);
            }
            if may_be_method && let Some(method) = methods::bind(value, name) {
                return Ok(method);
            }
            Ok(this.member(value, name)?.unwrap_or_default())
        })
    }

    fn sequence(&mut self, shape: Shape, items: &'a [Expr]) -> Result<Value<'a>> {
        Value::sequence(shape, items.iter().map(|item| self.evaluate(item)))
    }

    fn dictionary(&mut self, pairs: &'a [(Expr, Expr)]) -> Result<Value<'a>> {
        Value::dict(pairs.iter().map(|(key, value)| Ok((self.evaluate(key)?, self.evaluate(value)?))))
    }

    fn slice(&mut self, [owner, start, stop, step]: &'a [Expr; 4]) -> Result<Value<'a>> {
        let owner = self.defined(owner)?;
        operators::slice(&owner, [self.evaluate(start)?, self.evaluate(stop)?, self.evaluate(step)?])
    }

    /// Joins the `rest` of a chain to the value of its start.
    pub fn chain(&mut self, operator: Operator, mut value: Value<'a>, rest: &'a [Expr]) -> Result<Value<'a>> {
        for next in rest {
            value = match operator {
                Operator::And | Operator::Or if value.is_true() == (operator == Operator::Or) => break,
                Operator::And | Operator::Or => self.evaluate(next)?,
                _ => operators::apply(operator, value, self.operand(operator, next)?, self.pass)?,
            };
        }
        Ok(value)
    }

    /// The value on the right of an operator. One that is undefined can't be added, and the error names it.
    #[inline]
    pub fn operand(&mut self, operator: Operator, expr: &'a Expr) -> Result<Value<'a>> {
        match self.evaluate(expr)? {
            Value::Undefined if operator == Operator::Add => undefined(expr),
            value => Ok(value),
        }
    }

    /// Works out the value that something is applied to, then the arguments, and applies it.
    fn apply(
        &mut self,
        subject: &'a Expr,
        given: &'a [Argument],
        apply: impl FnOnce(&mut Self, Value<'a>, Arguments<'a>) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        let subject = self.evaluate(subject)?;
        let arguments = self.arguments(given)?;
        apply(self, subject, arguments)
    }

    fn arguments(&mut self, given: &'a [Argument]) -> Result<Arguments<'a>> {
        let mut arguments = Arguments::default();
        for argument in given {
            match argument {
                Argument::Positional(value) => arguments.positional.push(self.evaluate(value)?),
                Argument::Named(name, value) => {
                    arguments.named.push((name.as_str().into(), self.evaluate(value)?))
                }
                Argument::AllPositional(values) => {
                    let values = self.evaluate(values)?.items()?;
                    budget::spend(values.len(), ITEM)?;
                    arguments.positional.extend_from_slice(&values);
                }
                Argument::AllNamed(values) => match self.evaluate(values)? {
                    Value::Dict(dict) => {
                        budget::spend(dict.entries.len(), 2 * ITEM)?;
                        for (name, value) in &dict.entries {
                            arguments.named.push((name.text()?.clone(), value.clone()));
                        }
                    }
                    other => return other.refuse("a dictionary"),
                },
            }
        }
        Ok(arguments)
    }

    /// What a dictionary, a namespace or `loop` has by this name.
    #[inline]
    pub fn member(&self, owner: &Value<'a>, name: &str) -> Result<Option<Value<'a>>> {
        Ok(match owner {
            Value::Dict(dict) => dict.field(name)?.cloned(),
            Value::Namespace(index) => {
                let fields = &self.namespaces[*index];
                budget::scan(fields.len(), name)?;
                fields.iter().find(|(known, _)| &**known == name).map(|(_, value)| value.clone())
            }
            Value::Loop(state) => loop_member(state, name),
            // A group of `groupby`.
            Value::List(pair) if pair.shape == Shape::Tuple && pair.len() == 2 => {
                ["grouper", "list"].iter().position(|&known| known == name).map(|at| pair[at].clone())
            }
            _ => None,
        })
    }

    /// `owner[key]`, which is the method of that name if there is no such item.
    pub fn item(&self, owner: &Value<'a>, key: &Value<'a>) -> Result<Value<'a>> {
        let place = |length: usize| {
            let at = key.as_int()?;
            usize::try_from(if at < 0 { at + length as i128 } else { at }).ok()
        };
        let found = match (owner, key) {
            (Value::Undefined, _) => return owner.refuse("something with items"),
            (_, Value::Str(name)) => self.member(owner, name)?.or_else(|| methods::bind(owner, name)),
            (Value::Dict(dict), _) => dict.get(key)?.cloned(),
            (Value::List(list), _) if !matches!(list.shape, Shape::View | Shape::Generator) => {
                place(list.len()).and_then(|at| list.get(at).cloned())
            }
            (Value::Str(text), _) => {
                budget::read(
                    key.as_int().map_or(0, |at| at.unsigned_abs().min(text.len() as u128) as usize),
                )?;
                let letter = key.as_int().and_then(|at| match usize::try_from(at) {
                    Ok(at) => text.char_indices().nth(at),
                    Err(_) => text.char_indices().nth_back(usize::try_from(!at).ok()?),
                });
                letter.map(|(at, c)| text.slice(at..at + c.len_utf8()).map(Value::Str)).transpose()?
            }
            _ => None,
        };
        Ok(found.unwrap_or_default())
    }
}

fn loop_member<'a>(state: &Rc<Loop<'a>>, name: &str) -> Option<Value<'a>> {
    let ((count, last, at), length) = (state.place.get(), state.items.len());
    Some(match name {
        "index" => count.into(),
        "index0" => count.saturating_sub(1).into(),
        "first" => Value::Bool(count == 1),
        "last" => Value::Bool(at + 1 == length),
        "length" => length.into(),
        "revindex" => (length - at).into(),
        "revindex0" => (length - at).saturating_sub(1).into(),
        "depth" => (state.depth + 1).into(),
        "depth0" => state.depth.into(),
        "previtem" if count > 1 => state.items.get(last)?.clone(),
        "nextitem" => state.items.get(at + 1)?.clone(),
        _ => return None,
    })
}

#[cold]
fn undefined<T>(expr: &Expr) -> Result<T> {
    let name = match expr {
        Expr::Variable(_, name) | Expr::Attribute(_, name, _) => Some(name),
        Expr::Item(parts) => {
            if let Expr::Str(name) = &parts[1] {
                Some(name)
            } else {
                None
            }
        }
        _ => None,
    };
    fail(name.map_or("a value is undefined".to_owned(), |name| format!("{name:?} is undefined")))
}
