//! The expressions of a [`Program`](crate::program::Program).

use minijinja::machinery::ast::{self, BinOpKind, CallArg, CompareOpKind, UnaryOpKind};
use minijinja::value::ValueKind;

use super::Lowering;
use crate::error::{Error, Result, fail};
use crate::program::{Argument, Comparison, Expr, Operator};
use crate::{methods, predicates};

const MAX_DEPTH: usize = 256;

impl Lowering<'_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr<'_>) -> Result<Expr> {
        self.deeper(|this| this.lower(expr))
    }

    pub(super) fn deeper<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return fail(format!("an expression is nested more than {MAX_DEPTH} deep, which is the limit"));
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    fn boxed(&mut self, expr: &ast::Expr<'_>) -> Result<Box<Expr>> {
        self.expr(expr).map(Box::new)
    }

    fn lower(&mut self, expr: &ast::Expr<'_>) -> Result<Expr> {
        Ok(match expr {
            ast::Expr::Var(variable) => Expr::Variable(self.resolve(variable.id), variable.id.to_owned()),
            ast::Expr::Const(constant) => literal(&constant.value)?,
            ast::Expr::List(list) => {
                let items = list.items.iter().map(|item| self.expr(item)).collect::<Result<_>>()?;
                // minijinja's tree has no tuples.
                let bracketed = self.source.as_bytes().get(list.span().start_offset as usize) == Some(&b'[');
                if bracketed { Expr::List(items) } else { Expr::Tuple(items) }
            }
            ast::Expr::Map(map) => {
                let pairs = map.keys.iter().zip(&map.values);
                Expr::Dict(
                    pairs
                        .map(|(key, value)| Ok((self.expr(key)?, self.expr(value)?)))
                        .collect::<Result<_>>()?,
                )
            }
            ast::Expr::GetAttr(get) => self.attribute(&get.expr, get.name)?,
            ast::Expr::GetItem(get) => self.item(get)?,
            ast::Expr::Slice(slice) => self.slice(slice)?,
            ast::Expr::UnaryOp(unary) => match unary.op {
                UnaryOpKind::Not => Expr::Not(self.boxed(&unary.expr)?),
                UnaryOpKind::Neg => Expr::Negative(self.boxed(&unary.expr)?),
            },
            ast::Expr::BinOp(binary) => self.binary(binary)?,
            ast::Expr::Compare(compare) => {
                let first = self.boxed(&compare.expr)?;
                let rest = compare.ops.iter().map(|next| Ok((comparison(&next.op), self.expr(&next.expr)?)));
                Expr::Compare(first, rest.collect::<Result<_>>()?)
            }
            ast::Expr::IfExpr(choice) => {
                let otherwise = choice.false_expr.as_ref().map(|expr| self.expr(expr)).transpose()?;
                Expr::If(Box::new((self.expr(&choice.test_expr)?, self.expr(&choice.true_expr)?, otherwise)))
            }
            ast::Expr::Filter(filter) => {
                let input = match &filter.expr {
                    Some(input) => self.expr(input)?,
                    None => self.captured.take().unwrap_or(Expr::None),
                };
                Expr::Filter(Box::new(input), filter.name.to_owned(), self.arguments(&filter.args)?)
            }
            ast::Expr::Test(test) => self.test(test)?,
            ast::Expr::Call(call) => self.call(call)?,
        })
    }

    fn attribute(&mut self, owner: &ast::Expr<'_>, name: &str) -> Result<Expr> {
        let owner = self.expr(owner)?;
        if let Expr::Variable(slot, _) = owner
            && matches!(name, "last" | "length" | "revindex" | "revindex0" | "nextitem")
        {
            self.looking_ahead.insert(slot);
        }
        Ok(postfix(owner, |owner| Expr::Attribute(Box::new(owner), name.to_owned(), methods::is_name(name))))
    }

    fn item(&mut self, get: &ast::GetItem<'_>) -> Result<Expr> {
        let owner = self.expr(&get.expr)?;
        let key = self.expr(&get.subscript_expr)?;
        Ok(postfix(owner, |owner| match key {
            // `a['b']` and `a.b` differ only in whether a method of that name comes first.
            Expr::Str(name) if !methods::is_name(&name) => Expr::Attribute(Box::new(owner), name, false),
            key => Expr::Item(Box::new([owner, key])),
        }))
    }

    fn test(&mut self, test: &ast::Test<'_>) -> Result<Expr> {
        let subject = self.boxed(&test.expr)?;
        Ok(match predicates::of_kind(test.name) {
            Some(kind) if test.args.is_empty() => Expr::Is(subject, kind),
            _ => Expr::Test(subject, test.name.to_owned(), self.arguments(&test.args)?),
        })
    }

    fn slice(&mut self, slice: &ast::Slice<'_>) -> Result<Expr> {
        let owner = self.expr(&slice.expr)?;
        let mut bound =
            |bound: &Option<ast::Expr<'_>>| bound.as_ref().map_or(Ok(Expr::None), |at| self.expr(at));
        let (start, stop, step) = (bound(&slice.start)?, bound(&slice.stop)?, bound(&slice.step)?);
        Ok(postfix(owner, |owner| Expr::Slice(Box::new([owner, start, stop, step]))))
    }

    fn binary(&mut self, binary: &ast::BinOp<'_>) -> Result<Expr> {
        let operator = match operator(&binary.op) {
            Ok(operator) => operator,
            Err(comparison) => {
                let (left, right) = (self.boxed(&binary.left)?, self.expr(&binary.right)?);
                if let (Comparison::In, Expr::Str(text)) = (comparison, &*left) {
                    self.sought.push(text.clone());
                }
                return Ok(Expr::Compare(left, vec![(comparison, right)]));
            }
        };
        let (mut first, mut rest) = (&binary.left, vec![&binary.right]);
        while let ast::Expr::BinOp(inner) = first
            && self::operator(&inner.op) == Ok(operator)
        {
            rest.push(&inner.right);
            first = &inner.left;
        }
        let first = self.boxed(first)?;
        Ok(Expr::Chain(
            operator,
            first,
            rest.iter().rev().map(|next| self.expr(next)).collect::<Result<_>>()?,
        ))
    }

    pub(super) fn call(&mut self, call: &ast::Call<'_>) -> Result<Expr> {
        let arguments = self.arguments(&call.args)?;
        let ast::Expr::GetAttr(method) = &call.expr else {
            return Ok(postfix(self.expr(&call.expr)?, |callee| Expr::Call(Box::new(callee), arguments)));
        };
        if let Some(Argument::Positional(Expr::Str(text))) = arguments.first() {
            self.sought.push(text.clone());
        }
        let name = method.name.to_owned();
        Ok(postfix(self.expr(&method.expr)?, |owner| Expr::Method(Box::new(owner), name, arguments)))
    }

    pub(super) fn arguments(&mut self, arguments: &[CallArg<'_>]) -> Result<Vec<Argument>> {
        let lower = |argument: &CallArg<'_>| match argument {
            CallArg::Pos(value) => self.expr(value).map(Argument::Positional),
            CallArg::Kwarg(name, value) => Ok(Argument::Named((*name).to_owned(), self.expr(value)?)),
            CallArg::PosSplat(values) => self.expr(values).map(Argument::AllPositional),
            CallArg::KwargSplat(values) => self.expr(values).map(Argument::AllNamed),
        };
        arguments.iter().map(lower).collect()
    }
}

/// minijinja reads `-a.b` as `(-a).b`, which would mean nothing. Jinja reads it as `-(a.b)`.
fn postfix(owner: Expr, apply: impl FnOnce(Expr) -> Expr) -> Expr {
    match owner {
        Expr::Negative(owner) => Expr::Negative(Box::new(apply(*owner))),
        owner => apply(owner),
    }
}

fn literal(value: &minijinja::Value) -> Result<Expr> {
    let too_large = |_| Error::new("an integer is too large");
    Ok(match value.kind() {
        ValueKind::String => Expr::Str(value.to_string()),
        ValueKind::Bool => Expr::Bool(value.is_true()),
        ValueKind::Number if value.is_integer() => Expr::Int(value.clone().try_into().map_err(too_large)?),
        ValueKind::Number => Expr::Float(value.clone().try_into().map_err(too_large)?),
        _ => Expr::None,
    })
}

/// The operator, or else the comparison.
fn operator(kind: &BinOpKind) -> std::result::Result<Operator, Comparison> {
    match kind {
        BinOpKind::ScAnd => Ok(Operator::And),
        BinOpKind::ScOr => Ok(Operator::Or),
        BinOpKind::Add => Ok(Operator::Add),
        BinOpKind::Concat => Ok(Operator::Concat),
        BinOpKind::Sub => Ok(Operator::Subtract),
        BinOpKind::Mul => Ok(Operator::Multiply),
        BinOpKind::Div => Ok(Operator::Divide),
        BinOpKind::FloorDiv => Ok(Operator::FloorDivide),
        BinOpKind::Rem => Ok(Operator::Remainder),
        BinOpKind::Pow => Ok(Operator::Power),
        BinOpKind::Eq => Err(Comparison::Equal),
        BinOpKind::Ne => Err(Comparison::NotEqual),
        BinOpKind::Lt => Err(Comparison::Less),
        BinOpKind::Lte => Err(Comparison::LessOrEqual),
        BinOpKind::Gt => Err(Comparison::Greater),
        BinOpKind::Gte => Err(Comparison::GreaterOrEqual),
        BinOpKind::In => Err(Comparison::In),
    }
}

fn comparison(kind: &CompareOpKind) -> Comparison {
    match kind {
        CompareOpKind::Eq => Comparison::Equal,
        CompareOpKind::Ne => Comparison::NotEqual,
        CompareOpKind::Lt => Comparison::Less,
        CompareOpKind::Lte => Comparison::LessOrEqual,
        CompareOpKind::Gt => Comparison::Greater,
        CompareOpKind::Gte => Comparison::GreaterOrEqual,
        CompareOpKind::In => Comparison::In,
        CompareOpKind::NotIn => Comparison::NotIn,
    }
}
