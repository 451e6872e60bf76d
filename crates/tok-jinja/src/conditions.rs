//! Works out whether an expression is true, without making a value of each part of it.

use crate::error::Result;
use crate::machine::Machine;
use crate::operators;
use crate::predicates;
use crate::program::{Comparison, Expr, Operator};

impl<'a> Machine<'a> {
    pub fn holds(&mut self, expr: &'a Expr) -> Result<bool> {
        self.count_expression()?;
        match expr {
            Expr::Not(inner) => Ok(!self.deeper(|this| this.holds(inner))?),
            Expr::Chain(Operator::And, first, rest) => {
                Ok(!self.deeper(|this| this.any_is(false, first, rest))?)
            }
            Expr::Chain(Operator::Or, first, rest) => self.deeper(|this| this.any_is(true, first, rest)),
            Expr::Compare(first, rest) => self.deeper(|this| this.compare(first, rest)),
            Expr::Is(subject, kind) => self.inspect(subject, |_, value| Ok(predicates::is(*kind, value))),
            _ => self.inspect(expr, |_, value| Ok(value.is_true())),
        }
    }

    /// It stops at the first operand whose truth is the `wanted` one.
    #[inline]
    fn any_is(&mut self, wanted: bool, first: &'a Expr, rest: &'a [Expr]) -> Result<bool> {
        for operand in std::iter::once(first).chain(rest) {
            if self.holds(operand)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline]
    pub fn compare(&mut self, first: &'a Expr, rest: &'a [(Comparison, Expr)]) -> Result<bool> {
        match rest {
            // The usual comparison, as in `message.role == 'user'`.
            [(comparison, Expr::Str(text))] => {
                self.inspect(first, |_, left| operators::compare(*comparison, left, &text.as_str().into()))
            }
            _ => self.compare_each(first, rest),
        }
    }

    fn compare_each(&mut self, first: &'a Expr, rest: &'a [(Comparison, Expr)]) -> Result<bool> {
        let mut left = self.evaluate(first)?;
        for (comparison, next) in rest {
            let right = self.evaluate(next)?;
            if !operators::compare(*comparison, &left, &right)? {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    }
}
