//! Looks at a value where it is stored. Most of what a template reads is a variable or a field of one, such as
//! `messages[0].role`, and copying each value on the way there costs more than finding it.

use crate::budget;
use crate::error::Result;
use crate::machine::Machine;
use crate::program::Expr;
use crate::value::{Shape, Value};

impl<'a> Machine<'a> {
    /// Applies `read` to the value of `expr`.
    #[inline]
    pub fn inspect<T>(
        &mut self,
        expr: &'a Expr,
        read: impl FnOnce(&Self, &Value<'a>) -> Result<T>,
    ) -> Result<T> {
        self.count_expression()?;
        let computed;
        let value = match self.stored(expr) {
            Some(value) => value,
            None => {
                computed = self.compute(expr)?;
                &computed
            }
        };
        read(self, value)
    }

    /// The value of `expr`, if finding it makes nothing and can't fail.
    #[inline]
    pub fn stored(&self, expr: &Expr) -> Option<&Value<'a>> {
        match expr {
            Expr::Variable(slot, _) => Some(&self.slots[*slot]),
            Expr::Attribute(owner, name, false) => self.stored_field(owner, name),
            Expr::Item(parts) => self.stored_item(parts),
            _ => None,
        }
    }

    // Out of line, so that the recursion doesn't keep `stored` from being inlined.
    #[inline(never)]
    fn stored_field(&self, owner: &Expr, name: &str) -> Option<&Value<'a>> {
        self.owe(budget::GLANCE);
        let found = match self.stored(owner)? {
            Value::Dict(dict) if dict.is_scanned() => {
                self.owe(budget::scanning(dict.entries.len(), name));
                dict.scan(name)
            }
            Value::Namespace(index) => {
                let fields = &self.namespaces[*index];
                self.owe(budget::scanning(fields.len(), name));
                fields.iter().find(|(known, _)| &**known == name).map(|(_, value)| value)
            }
            _ => return None,
        };
        Some(found.unwrap_or(&Value::Undefined))
    }

    #[inline(never)]
    fn stored_item(&self, [owner, key]: &[Expr; 2]) -> Option<&Value<'a>> {
        let Expr::Int(place) = *key else { return None };
        self.owe(budget::GLANCE);
        match self.stored(owner)? {
            Value::List(list) if list.shape == Shape::List => list.get(usize::try_from(place).ok()?),
            _ => None,
        }
    }
}
