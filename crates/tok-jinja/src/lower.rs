//! From minijinja's syntax tree to a [`Program`]: the statements, and Jinja's rules of scope.

mod expressions;

use std::collections::{BTreeMap, BTreeSet};

use minijinja::machinery::ast::{self, Stmt};

use crate::error::{Result, fail};
use crate::program::{Argument, Block, Expr, For, Macro, Operator, Program, Scope, Slot, Statement, Target};
use crate::respell::GENERATION;
use crate::{parse, stack};

pub fn compile(source: &str) -> Result<Program> {
    // The parser and the lowering both recurse, and so does dropping the syntax tree.
    stack::on_large(|| compile_here(source))
}

fn compile_here(source: &str) -> Result<Program> {
    let source = parse::prepare(source)?;
    let mut lowering = Lowering { source: &source, scopes: vec![Names::default()], ..Lowering::default() };
    let body = lowering.block(std::slice::from_ref(&parse::parse(&source)?))?;
    let Lowering { mut scopes, read, has_generation_blocks, sought, .. } = lowering;
    let globals = scopes.swap_remove(0).slots.into_iter().collect();
    Ok(Program { body, slots: read.len(), globals, has_generation_blocks, sought })
}

#[derive(Default)]
struct Names {
    slots: BTreeMap<String, Slot>,
    shadows: Vec<(Slot, Slot)>,
}

#[derive(Default)]
struct Lowering<'s> {
    source: &'s str,
    scopes: Vec<Names>,
    /// For each slot, whether anything reads it.
    read: Vec<bool>,
    /// The slots of `loop` that are asked about later items.
    looking_ahead: BTreeSet<Slot>,
    /// What the filters of a block start from.
    captured: Option<Expr>,
    depth: usize,
    has_generation_blocks: bool,
    sought: Vec<String>,
}

impl Lowering<'_> {
    /// A new slot for `name` in the scope at `level`.
    fn add(&mut self, level: usize, name: &str) -> Slot {
        self.scopes[level].slots.insert(name.to_owned(), self.read.len());
        self.read.push(false);
        self.read.len() - 1
    }

    /// A name that the innermost scope is given when it starts.
    fn declare(&mut self, name: &str) -> Slot {
        self.add(self.scopes.len() - 1, name)
    }

    fn resolve(&mut self, name: &str) -> Slot {
        let known = self.scopes.iter().rev().find_map(|scope| scope.slots.get(name).copied());
        let slot = known.unwrap_or_else(|| self.add(0, name));
        self.read[slot] = true;
        slot
    }

    /// An assignment may be skipped, as in an `if`, so the name keeps its outer value until then.
    fn assign(&mut self, name: &str) -> Slot {
        let (outer, level) = (self.resolve(name), self.scopes.len() - 1);
        if self.scopes[level].slots.contains_key(name) {
            return outer;
        }
        let slot = self.declare(name);
        self.scopes[level].shadows.push((slot, outer));
        slot
    }

    fn target(&mut self, target: &ast::Expr<'_>, bind: fn(&mut Self, &str) -> Slot) -> Result<Target> {
        match target {
            ast::Expr::Var(variable) => Ok(Target::Slot(bind(self, variable.id))),
            ast::Expr::List(list) => list
                .items
                .iter()
                .map(|item| self.deeper(|this| this.target(item, bind)))
                .collect::<Result<_>>()
                .map(Target::Several),
            ast::Expr::GetAttr(field) => match &field.expr {
                ast::Expr::Var(owner) => Ok(Target::Field(self.resolve(owner.id), field.name.to_owned())),
                _ => fail("only a namespace's own attribute can be assigned"),
            },
            _ => fail("this can't be assigned"),
        }
    }

    fn open(&mut self) {
        self.scopes.push(Names::default());
    }

    /// Ends the scope that was last opened, with this body.
    fn close(&mut self, body: &[Stmt<'_>]) -> Result<Scope> {
        let body = self.block(body)?;
        Ok(Scope { shadows: self.scopes.pop().unwrap_or_default().shadows, body })
    }

    fn scope(&mut self, body: &[Stmt<'_>]) -> Result<Scope> {
        self.open();
        self.close(body)
    }

    fn block(&mut self, statements: &[Stmt<'_>]) -> Result<Block> {
        if let [Stmt::Template(template)] = statements {
            return self.block(&template.children);
        }
        statements.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &Stmt<'_>) -> Result<(Statement, usize)> {
        let (lowered, span) = match statement {
            Stmt::EmitRaw(text) => (Statement::Raw(text.raw.to_owned()), text.span()),
            Stmt::EmitExpr(emit) => (Statement::Emit(self.expr(&emit.expr)?), emit.span()),
            Stmt::IfCond(first) => (self.branches(first)?, first.span()),
            Stmt::ForLoop(each) => (Statement::For(Box::new(self.for_loop(each)?)), each.span()),
            Stmt::Set(set) => {
                let value = self.expr(&set.expr)?;
                (assignment(self.target(&set.target, Self::assign)?, value), set.span())
            }
            Stmt::SetBlock(set) => {
                let value = self.filtered(&set.body, set.filter.as_ref())?;
                (Statement::Set(self.target(&set.target, Self::assign)?, value), set.span())
            }
            Stmt::FilterBlock(block) => {
                (Statement::Emit(self.filtered(&block.body, Some(&block.filter))?), block.span())
            }
            Stmt::WithBlock(with) => (self.with(with, with.span().start_line.into())?, with.span()),
            Stmt::AutoEscape(block) => {
                (Statement::Escape(self.expr(&block.enabled)?, self.scope(&block.body)?), block.span())
            }
            Stmt::Macro(block) => {
                (Statement::Set(Target::Slot(self.assign(block.name)), self.definition(block)?), block.span())
            }
            Stmt::CallBlock(block) => {
                let mut arguments = self.arguments(&block.call.args)?;
                arguments.push(Argument::Named("caller".into(), self.definition(&block.macro_decl)?));
                (Statement::Emit(Expr::Call(Box::new(self.expr(&block.call.expr)?), arguments)), block.span())
            }
            Stmt::Do(call) => (Statement::If(vec![(self.call(&call.call)?, vec![])], vec![]), call.span()),
            Stmt::Continue(jump) => (Statement::Continue, jump.span()),
            Stmt::Break(jump) => (Statement::Break, jump.span()),
            _ => {
                return fail(
                    "block, extends, import and include are not supported: a chat template stands alone",
                );
            }
        };
        Ok((lowered, span.start_line.into()))
    }

    fn branches(&mut self, mut branch: &ast::IfCond<'_>) -> Result<Statement> {
        let mut all = Vec::new();
        loop {
            all.push((self.expr(&branch.expr)?, self.block(&branch.true_body)?));
            match &branch.false_body[..] {
                [Stmt::IfCond(next)] => branch = next,
                rest => return Ok(Statement::If(all, self.block(rest)?)),
            }
        }
    }

    fn for_loop(&mut self, each: &ast::ForLoop<'_>) -> Result<For> {
        let (items, first) = (self.expr(&each.iter)?, self.read.len());
        self.open();
        let target = self.target(&each.target, Self::declare)?;
        let filter = each.filter_expr.as_ref().map(|filter| self.expr(filter)).transpose()?;
        let state = self.declare("loop");
        let (body, otherwise) = (self.close(&each.body)?, self.scope(&each.else_body)?);
        let (looks_ahead, slots) = (self.looking_ahead.contains(&state), first..self.read.len());
        Ok(For {
            target,
            items,
            filter,
            state,
            looks_ahead,
            recursive: each.recursive,
            body,
            otherwise,
            slots,
        })
    }

    fn with(&mut self, with: &ast::WithBlock<'_>, line: usize) -> Result<Statement> {
        let values: Vec<Expr> =
            with.assignments.iter().map(|(_, value)| self.expr(value)).collect::<Result<_>>()?;
        self.open();
        let mut first = Block::new();
        for ((target, _), value) in with.assignments.iter().zip(values) {
            first.push((Statement::Set(self.target(target, Self::declare)?, value), line));
        }
        let mut scope = self.close(&with.body)?;
        scope.body.splice(..0, first);
        Ok(Statement::Scope(scope))
    }

    fn definition(&mut self, block: &ast::Macro<'_>) -> Result<Expr> {
        let (first, required) = (self.read.len(), block.args.len().saturating_sub(block.defaults.len()));
        self.open();
        let [caller, varargs, kwargs] = ["caller", "varargs", "kwargs"].map(|name| self.declare(name));
        let mut parameters = Vec::new();
        for (at, parameter) in block.args.iter().enumerate() {
            let ast::Expr::Var(name) = parameter else { return fail("a parameter must be a name") };
            let default = at.checked_sub(required).map(|at| self.expr(&block.defaults[at])).transpose()?;
            parameters.push((name.id.to_owned(), self.declare(name.id), default));
        }
        let (name, body) = (block.name.to_owned(), self.close(&block.body)?);
        let rest = [varargs, kwargs].map(|slot| self.read[slot].then_some(slot));
        Ok(Expr::Macro(Box::new(Macro {
            name,
            parameters,
            caller,
            rest,
            body,
            slots: first..self.read.len(),
        })))
    }

    /// What a block writes, after any filters.
    fn filtered(&mut self, body: &[Stmt<'_>], filter: Option<&ast::Expr<'_>>) -> Result<Expr> {
        let scope = self.scope(body)?;
        match filter {
            None => Ok(Expr::Capture(scope)),
            Some(ast::Expr::Filter(filter)) if filter.name == GENERATION => {
                self.has_generation_blocks = true;
                Ok(Expr::Generation(scope))
            }
            Some(filter) => {
                self.captured = Some(Expr::Capture(scope));
                self.expr(filter)
            }
        }
    }
}

fn assignment(target: Target, value: Expr) -> Statement {
    let is_target = |first: &Expr| match (&target, first) {
        (Target::Field(slot, field), Expr::Attribute(owner, name, _)) => {
            field == name && matches!(**owner, Expr::Variable(read, _) if read == *slot)
        }
        _ => false,
    };
    let grows = matches!(&value, Expr::Chain(Operator::Add | Operator::Concat, first, _) if is_target(first));
    match (target, value) {
        (Target::Field(slot, field), Expr::Chain(operator, _, rest)) if grows => {
            Statement::Grow(slot, field, operator, rest)
        }
        (target, value) => Statement::Set(target, value),
    }
}
