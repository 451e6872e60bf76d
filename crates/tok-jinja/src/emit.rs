//! Writes the values of `{{ … }}` and the text between tags.

use crate::budget::{self, ITEM};
use crate::error::Result;
use crate::machine::Machine;
use crate::program::{Expr, Operator};
use crate::text::{Provenance, Text};
use crate::value::Value;
use crate::{markup, operators};

impl<'a> Machine<'a> {
    pub fn emit(&mut self, expr: &'a Expr) -> Result<()> {
        match expr {
            _ if self.escaping => {
                let text = self.evaluate(expr)?.to_text()?;
                self.write(&markup::escape(&text)?)
            }
            Expr::Str(text) => self.write_literal(text),
            Expr::Chain(operator @ (Operator::Add | Operator::Concat), first, rest) => {
                self.deeper(|this| this.emit_joined(*operator, first, rest))
            }
            _ => {
                let text = self.evaluate(expr)?.into_text()?;
                self.write(&text)
            }
        }
    }

    #[inline]
    pub fn write_literal(&mut self, text: &str) -> Result<()> {
        self.out.push(text, Provenance { pass: self.pass, ..Provenance::default() })
    }

    fn write(&mut self, text: &Text<'_>) -> Result<()> {
        // A later pass than this one is inside it, as in a macro. What an earlier one made is now this one's.
        let pass = self.pass;
        self.out.append_in(text, |made_in| made_in.max(pass))
    }

    /// Writes the strings of `'<|' + role + '|>'` one by one, so that the joined string is never made.
    fn emit_joined(&mut self, operator: Operator, first: &'a Expr, rest: &'a [Expr]) -> Result<()> {
        // It pays as for that string, which also keeps the pass of a message that joins only empty ones.
        budget::spend(2, ITEM)?;
        let start = self.out.len();
        for (at, operand) in std::iter::once(first).chain(rest).enumerate() {
            if let Expr::Str(text) = operand {
                self.count_expression()?;
                self.write_literal(text)?;
                continue;
            }
            let value = if at == 0 { self.evaluate(operand)? } else { self.operand(operator, operand)? };
            match &value {
                Value::Str(text) if !text.is_markup() => self.write(text)?,
                _ => {
                    let written = (at > 0).then_some(start);
                    return self.emit_as_a_whole(operator, written, value, &rest[at..]);
                }
            }
        }
        Ok(())
    }

    /// Finishes a chain at an operand that is no plain string. That may change the ones before it, as `Markup` escapes
    /// them, so the bytes that were `written` from that place on are taken back.
    fn emit_as_a_whole(
        &mut self,
        operator: Operator,
        written: Option<usize>,
        mut value: Value<'a>,
        rest: &'a [Expr],
    ) -> Result<()> {
        if let Some(start) = written {
            let before = self.out.split_off(start)?.finish()?;
            value = operators::apply(operator, Value::Str(before), value, self.pass)?;
        }
        let text = self.chain(operator, value, rest)?.into_text()?;
        self.write(&text)
    }
}
