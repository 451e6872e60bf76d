//! Runs a program's statements, and notes which pass through which loop wrote each byte.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::budget::{self, ITEM};
use crate::error::{Result, fail};
use crate::program::{Block, Expr, For, Operator, Program, Scope, Slot, Statement, Target};
use crate::rendering::{Pass, Rendering};
use crate::text::{Buffer, Text};
use crate::time::Time;
use crate::value::{List, Loop, Shape, Value};
use crate::{operators, stack};

/// Of blocks and expressions together, as the stack holds them.
const MAX_DEPTH: usize = 600;
/// The depth that any caller's stack has room for. Few renderings go deeper.
const SHALLOW: usize = 64;
/// So much work on expressions is paid for at a time.
const CREDIT: usize = 256;

/// Renders with the values that `variable` gives for the template's free names.
pub fn render<'a>(
    program: &'a Program,
    fuel: u64,
    now: Option<Time>,
    variable: impl Fn(&str) -> Result<Option<Value<'a>>> + Sync,
) -> Result<Rendering> {
    let start = |room| Machine::new(program, fuel, room, &variable).map(|machine| Machine { now, ..machine });
    let mut machine = start(SHALLOW)?;
    let result = machine.run(program);
    if !machine.is_too_deep {
        return result;
    }
    drop(machine);
    stack::on_large(|| start(MAX_DEPTH)?.run(program))
}

#[derive(Default)]
pub struct Machine<'a> {
    pub slots: Vec<Value<'a>>,
    pub namespaces: Vec<Vec<(Text<'a>, Value<'a>)>>,
    /// The pass that is running.
    pub pass: u32,
    passes: Vec<Pass>,
    pub out: Buffer,
    /// How many slots the calls that are under way have saved.
    pub saved: usize,
    pub now: Option<Time>,
    pub escaping: bool,
    fuel: u64,
    /// The work on expressions that hasn't been paid for yet.
    unpaid: Cell<usize>,
    /// How many more blocks and expressions may be entered.
    room: usize,
    is_too_deep: bool,
}

#[derive(PartialEq, Eq)]
pub enum Flow {
    Next,
    Continue,
    Break,
}

impl<'a> Machine<'a> {
    fn new(
        program: &'a Program,
        fuel: u64,
        room: usize,
        variable: &impl Fn(&str) -> Result<Option<Value<'a>>>,
    ) -> Result<Self> {
        // The dialogue is the caller's own, so it is not paid for.
        budget::start(u64::MAX);
        let mut slots = vec![Value::Undefined; program.slots];
        for (name, slot) in &program.globals {
            slots[*slot] = variable(name)?.unwrap_or_else(|| global(name));
        }
        budget::start(fuel);
        // glibc has a quick way only for blocks of up to a kilobyte.
        let out = Buffer::with_capacity(1024, 32);
        let mut passes = Vec::with_capacity(32);
        passes.push(Pass::default());
        Ok(Self { slots, out, passes, fuel, room, ..Self::default() })
    }

    fn run(&mut self, program: &'a Program) -> Result<Rendering> {
        self.block(&program.body)?;
        Ok(Rendering { text: std::mem::take(&mut self.out), passes: std::mem::take(&mut self.passes) })
    }

    /// Takes one unit of fuel.
    #[inline]
    pub fn step(&mut self) -> Result<()> {
        match self.fuel.checked_sub(1) {
            Some(left) => self.fuel = left,
            None => return fail("it ran out of fuel: it loops too long, or the dialogue needs more"),
        }
        Ok(())
    }

    /// Pays for expressions many at a time, which spares each of them a visit to the thread's budget.
    #[inline]
    pub fn count_expression(&mut self) -> Result<()> {
        self.owe(budget::GLANCE);
        if self.unpaid.get() < CREDIT { Ok(()) } else { budget::read(self.unpaid.take()) }
    }

    /// Notes work that is paid for with the next expressions.
    #[inline]
    pub fn owe(&self, work: usize) {
        self.unpaid.set(self.unpaid.get().saturating_add(work));
    }

    #[inline]
    pub fn deeper<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.room == 0 {
            self.is_too_deep = true;
            return fail(format!("its recursion is more than {MAX_DEPTH} steps deep, which is the limit"));
        }
        self.room -= 1;
        let result = run(self);
        self.room += 1;
        result
    }

    #[inline]
    fn block(&mut self, block: &'a Block) -> Result<Flow> {
        if block.is_empty() {
            return Ok(Flow::Next);
        }
        self.deeper(|this| {
            for (statement, line) in block {
                let flow = this.statement(statement).map_err(|error| error.at(*line))?;
                if flow != Flow::Next {
                    return Ok(flow);
                }
            }
            Ok(Flow::Next)
        })
    }

    pub fn scope(&mut self, scope: &'a Scope) -> Result<Flow> {
        budget::glance(scope.shadows.len())?;
        for &(inner, outer) in &scope.shadows {
            self.slots[inner] = self.slots[outer].clone();
        }
        self.block(&scope.body)
    }

    /// What `run` writes.
    pub fn capture<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<Buffer> {
        let outer = std::mem::take(&mut self.out);
        run(self)?;
        self.out.markup = self.escaping;
        Ok(std::mem::replace(&mut self.out, outer))
    }

    fn statement(&mut self, statement: &'a Statement) -> Result<Flow> {
        self.step()?;
        match statement {
            Statement::Emit(expr) => self.emit(expr)?,
            Statement::Raw(text) => self.write_literal(text)?,
            Statement::If(branches, otherwise) => {
                for (condition, block) in branches {
                    if self.holds(condition)? {
                        return self.block(block);
                    }
                }
                return self.block(otherwise);
            }
            Statement::For(each) => {
                let items = self.evaluate(&each.items)?;
                return self.repeat(each, &items, 0);
            }
            Statement::Set(target, value) => {
                let value = self.evaluate(value)?;
                self.assign(target, value)?;
            }
            Statement::Grow(slot, field, operator, rest) => self.grow(*slot, field, *operator, rest)?,
            Statement::Scope(scope) => return self.scope(scope),
            Statement::Escape(enabled, scope) => {
                let (enabled, outer) = (self.evaluate(enabled)?.is_true(), self.escaping);
                self.escaping = enabled;
                return self.scope(scope).inspect(|_| self.escaping = outer);
            }
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    fn grow(&mut self, slot: Slot, field: &'a str, operator: Operator, rest: &'a [Expr]) -> Result<()> {
        let first = self.field(slot, field)?.clone();
        let rest: Vec<Value<'a>> = rest.iter().map(|next| self.evaluate(next)).collect::<Result<_>>()?;
        // With the namespace's hold on it gone, the value can be added to in place.
        *self.field(slot, field)? = Value::Undefined;
        let sum =
            rest.into_iter().try_fold(first, |sum, next| operators::apply(operator, sum, next, self.pass))?;
        self.field(slot, field).map(|place| *place = sum)
    }

    fn field(&mut self, slot: Slot, name: &'a str) -> Result<&mut Value<'a>> {
        let Value::Namespace(index) = self.slots[slot] else { return self.slots[slot].refuse("a namespace") };
        let fields = &mut self.namespaces[index];
        budget::scan(fields.len(), name)?;
        let at = fields.iter().position(|(known, _)| &**known == name).unwrap_or(fields.len());
        if at == fields.len() {
            budget::spend(2, ITEM)?;
            fields.push((name.into(), Value::Undefined));
        }
        Ok(&mut fields[at].1)
    }

    #[inline]
    fn assign(&mut self, target: &'a Target, value: Value<'a>) -> Result<()> {
        match target {
            Target::Slot(slot) => self.slots[*slot] = value,
            Target::Field(slot, name) => *self.field(*slot, name)? = value,
            Target::Several(targets) => self.unpack(targets, &value)?,
        }
        Ok(())
    }

    fn unpack(&mut self, targets: &'a [Target], value: &Value<'a>) -> Result<()> {
        let items = value.items()?;
        if items.len() != targets.len() {
            return fail(format!("can't unpack {} values into {} names", items.len(), targets.len()));
        }
        budget::glance(targets.len())?;
        for (target, item) in targets.iter().zip(items.iter()) {
            self.deeper(|this| this.assign(target, item.clone()))?;
        }
        Ok(())
    }

    /// Gives the loop's names their values, and says whether its filter lets the item through.
    fn admit(&mut self, each: &'a For, item: &Value<'a>, filtered: bool) -> Result<bool> {
        self.step()?;
        self.assign(&each.target, item.clone())?;
        each.filter.as_ref().filter(|_| !filtered).map_or(Ok(true), |filter| self.holds(filter))
    }

    pub fn repeat(&mut self, each: &'a For, items: &Value<'a>, depth: usize) -> Result<Flow> {
        let mut items = items.items()?;
        let filtered = each.looks_ahead && each.filter.is_some();
        if filtered {
            let admit = |item: &Value<'a>| {
                self.admit(each, item, false).map(|ok| ok.then(|| item.clone())).transpose()
            };
            items = List::collect(Shape::List, items.iter().filter_map(admit))?;
        }
        let state =
            Rc::new(Loop { statement: each, items, depth, place: Cell::default(), seen: RefCell::default() });
        self.slots[each.state] = Value::Loop(state.clone());
        // In jinja2, `else` runs unless some pass has reached the end of the body.
        let mut has_finished_a_pass = false;
        for (at, item) in state.items.iter().enumerate() {
            if !self.admit(each, item, filtered)? {
                continue;
            }
            let (count, _, last) = state.place.get();
            state.place.set((count + 1, last, at));
            match self.in_pass(item, &each.body)? {
                Flow::Next => has_finished_a_pass = true,
                Flow::Continue => {}
                Flow::Break => break,
            }
        }
        if has_finished_a_pass { Ok(Flow::Next) } else { self.scope(&each.otherwise) }
    }

    fn in_pass(&mut self, item: &Value<'a>, body: &'a Scope) -> Result<Flow> {
        let role = if let Value::Dict(dict) = item { dict.field("role")? } else { None };
        let message = if let Some(Value::Str(role)) = role { role.source().message } else { None };
        let (parent, written) = (self.pass, budget::spent());
        let Ok(pass) = u32::try_from(self.passes.len()) else { return fail("it loops too long") };
        self.passes.push(Pass { parent, message });
        self.pass = pass;
        let flow = self.scope(body);
        self.pass = parent;
        // Nothing bears the number of a pass that made nothing, so a loop that only searches takes no memory.
        if budget::spent() == written {
            self.passes.truncate(pass as usize);
        }
        flow
    }
}

/// The functions that transformers gives a template.
const FUNCTIONS: [&str; 5] = ["range", "dict", "namespace", "raise_exception", "strftime_now"];

/// What a name stands for if the caller gives it no value.
fn global<'a>(name: &str) -> Value<'a> {
    FUNCTIONS.into_iter().find(|&known| known == name).map(Value::Function).unwrap_or_default()
}
