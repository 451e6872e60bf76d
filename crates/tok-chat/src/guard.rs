//! Writes a template anew, so that everything that makes a value goes through the [budget](crate::budget).
//!
//! minijinja counts instructions but not bytes, and has no hook on its operators. So `a ~ b | trim` becomes
//! `a|__use ~ b|__filter("trim")|__use`, and plain text becomes `{{ "text" }}`. Lines keep their numbers.

use minijinja::machinery::ast::{BinOp, BinOpKind, CallArg, CompareOpKind, Expr, Macro, Stmt, UnaryOpKind};
use minijinja::machinery::{self, Span, Token, WhitespaceConfig};
use minijinja::{Error, ErrorKind};

const MAX_SOURCE_BYTES: usize = 1 << 20;
// The parser and the compiler recurse on each of these.
const MAX_TOKENS_IN_TAG: usize = 2000;
const MAX_ELIFS: usize = 500;
const MAX_DEPTH: usize = 256;

/// As transformers has it.
const WHITESPACE: WhitespaceConfig =
    WhitespaceConfig { keep_trailing_newline: false, lstrip_blocks: true, trim_blocks: true };

#[allow(clippy::default_constructed_unit_structs, reason = "a feature of minijinja gives it fields")]
pub fn rewrite(source: &str) -> Result<String, Error> {
    let syntax = minijinja::syntax::SyntaxConfig::default;
    if source.len() > MAX_SOURCE_BYTES {
        return Err(refusal(format!("it is over {} MiB, the limit for a template", MAX_SOURCE_BYTES >> 20)));
    }
    let (mut in_tag, mut elifs) = (0, 0);
    for (token, _) in machinery::tokenize(source, false, syntax(), WHITESPACE).map_while(Result::ok) {
        in_tag = if matches!(token, Token::BlockEnd | Token::VariableEnd) { 0 } else { in_tag + 1 };
        elifs += usize::from(matches!(token, Token::Ident("elif")));
        if in_tag > MAX_TOKENS_IN_TAG || elifs > MAX_ELIFS {
            return Err(refusal(format!(
                "it is over the limit of {MAX_TOKENS_IN_TAG} words and signs in a tag, or of {MAX_ELIFS} elifs"
            )));
        }
    }
    let mut printer = Printer { source, out: String::new(), line: 1, depth: 0, fault: None };
    printer.statement(&machinery::parse(source, "template", syntax(), WHITESPACE)?);
    printer.fault.map_or(Ok(printer.out), |fault| Err(refusal(fault)))
}

pub fn refusal(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, reason.into())
}

struct Printer<'a> {
    source: &'a str,
    out: String,
    line: u16,
    depth: usize,
    fault: Option<String>,
}

impl Printer<'_> {
    fn put(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    fn string(&mut self, text: &str) -> &mut Self {
        self.put(&serde_json::Value::from(text).to_string())
    }

    /// Catches up with the source's line. Only for use inside a tag.
    fn at(&mut self, span: Span) -> &mut Self {
        let behind = span.start_line.saturating_sub(self.line);
        self.line += behind;
        self.put(&"\n".repeat(behind.into()))
    }

    fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        print: impl Fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        items
            .into_iter()
            .enumerate()
            .fold(self, |this, (at, item)| print(this.put(if at > 0 { ", " } else { "" }), item))
    }

    fn optional(&mut self, before: &str, expr: &Option<Expr<'_>>) -> &mut Self {
        expr.iter().fold(self, |this, expr| this.put(before).expr(expr))
    }

    /// Closes a tag, prints a block, and opens the next tag.
    fn body(&mut self, body: &[Stmt<'_>]) -> &mut Self {
        body.iter().fold(self.put(" %}"), Self::statement).put("{% ")
    }

    fn statement(&mut self, statement: &Stmt<'_>) -> &mut Self {
        match statement {
            Stmt::Template(template) => return template.children.iter().fold(self, Self::statement),
            Stmt::EmitRaw(text) => return self.put("{{ ").string(text.raw).put(" }}"),
            Stmt::EmitExpr(emit) => return self.put("{{ ").expr(&emit.expr).put(" }}"),
            _ => self.put("{% "),
        };
        match statement {
            Stmt::ForLoop(each) => {
                self.at(each.span()).put("for ").target(&each.target).put(" in ").expr(&each.iter);
                self.optional(" if ", &each.filter_expr).put(if each.recursive { " recursive" } else { "" });
                self.body(&each.body).put("else").body(&each.else_body).put("endfor")
            }
            Stmt::IfCond(first) => {
                let mut branch = first;
                self.put("if ").expr(&branch.expr).body(&branch.true_body);
                while let [Stmt::IfCond(next)] = &branch.false_body[..] {
                    branch = next;
                    self.put("elif ").expr(&branch.expr).body(&branch.true_body);
                }
                let rest = &branch.false_body;
                if rest.is_empty() { self } else { self.put("else").body(rest) }.put("endif")
            }
            Stmt::WithBlock(with) => {
                self.put("with ")
                    .each(&with.assignments, |this, (to, from)| this.target(to).put(" = ").expr(from));
                self.body(&with.body).put("endwith")
            }
            Stmt::Set(set) => {
                self.put("set ").target(&set.target).put(" = ").expr(&set.expr).kept_in(&set.target)
            }
            Stmt::SetBlock(set) => {
                self.put("set ").target(&set.target).optional("|", &set.filter).kept_in(&set.target);
                self.body(&set.body).put("endset")
            }
            Stmt::AutoEscape(block) => {
                self.put("autoescape ").expr(&block.enabled).body(&block.body).put("endautoescape")
            }
            Stmt::FilterBlock(block) => {
                self.put("filter ").expr(&block.filter).body(&block.body).put("endfilter")
            }
            Stmt::Macro(block) => {
                self.put("macro ").put(block.name).parameters(block).body(&block.body).put("endmacro")
            }
            Stmt::CallBlock(block) => {
                self.put("call").parameters(&block.macro_decl).put(" ").base(&block.call.expr);
                self.put("(")
                    .each(&block.call.args, Self::argument)
                    .put(")")
                    .body(&block.macro_decl.body)
                    .put("endcall")
            }
            Stmt::Do(call) => self.put("if ").call(&call.call.expr, &call.call.args).body(&[]).put("endif"),
            Stmt::Continue(_) => self.put("continue"),
            Stmt::Break(_) => self.put("break"),
            _ => self
                .fail("block, extends, import and include are not supported: a chat template stands alone"),
        }
        .put(" %}")
    }

    fn fail(&mut self, reason: &str) -> &mut Self {
        self.fault.get_or_insert_with(|| reason.to_owned());
        self
    }

    fn target(&mut self, target: &Expr<'_>) -> &mut Self {
        match target {
            Expr::List(list) => self.put("(").each(&list.items, Self::target).put(",)"),
            _ => self.expr(target),
        }
    }

    /// What goes into a namespace is copied, so that no namespace can come to hold itself.
    fn kept_in(&mut self, target: &Expr<'_>) -> &mut Self {
        self.put(if matches!(target, Expr::Var(_)) { "" } else { "|__copy" })
    }

    fn parameters(&mut self, block: &Macro<'_>) -> &mut Self {
        let required = block.args.len().saturating_sub(block.defaults.len());
        let defaults = std::iter::repeat_n(None, required).chain(block.defaults.iter().map(Some));
        self.put("(").each(block.args.iter().zip(defaults), |this, (name, default)| {
            default.into_iter().fold(this.expr(name), |this, default| this.put("=").expr(default))
        });
        self.put(")")
    }

    fn argument(&mut self, argument: &CallArg<'_>) -> &mut Self {
        match argument {
            CallArg::Pos(value) => self.expr(value),
            CallArg::Kwarg(name, value) => self.put(name).put("=").expr(value),
            CallArg::PosSplat(values) => self.put("*").expr(values).put("|").through("__filter", "list", &[]),
            CallArg::KwargSplat(values) => self.put("**").expr(values),
        }
    }

    fn through(&mut self, guard: &str, name: &str, arguments: &[CallArg<'_>]) -> &mut Self {
        self.put(guard).put("(").string(name).put(", ").each(arguments, Self::argument).put(")")
    }

    fn call(&mut self, callee: &Expr<'_>, arguments: &[CallArg<'_>]) -> &mut Self {
        match callee {
            Expr::GetAttr(method) => {
                self.expr(&method.expr).put("|").through("__method", method.name, arguments)
            }
            _ => self.base(callee).put("(").each(arguments, Self::argument).put(")|__use"),
        }
    }

    /// Prints an expression that `.`, `[` or `(` may follow.
    fn base(&mut self, expr: &Expr<'_>) -> &mut Self {
        match expr {
            Expr::Var(_) | Expr::GetAttr(_) | Expr::GetItem(_) => self.expr(expr),
            _ => self.put("(").expr(expr).put(")"),
        }
    }

    fn deeper(&mut self, print: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        if self.depth == MAX_DEPTH {
            return self
                .fail(&format!("an expression is nested more than {MAX_DEPTH} deep, which is the limit"));
        }
        self.depth += 1;
        print(self).depth -= 1;
        self
    }

    /// Prints an expression that a filter may follow.
    fn expr(&mut self, expr: &Expr<'_>) -> &mut Self {
        let (source, span) = (self.source, expr.span());
        self.deeper(|this| match expr {
            Expr::Var(variable) => this.at(span).put(variable.id),
            Expr::Const(constant) => match constant.value.as_str() {
                Some(text) => this.at(span).string(text),
                None => this
                    .at(span)
                    .put(source.get(span.start_offset as usize..span.end_offset as usize).unwrap_or("")),
            },
            Expr::Slice(slice) => {
                this.base(&slice.expr).put("[").optional("", &slice.start).put(":").optional("", &slice.stop);
                this.optional(":", &slice.step).put("]|__settle")
            }
            Expr::UnaryOp(unary) => match unary.op {
                UnaryOpKind::Not => this.put("(not ").expr(&unary.expr).put(")"),
                UnaryOpKind::Neg => this.put("(-").base(&unary.expr).put(")"),
            },
            Expr::BinOp(binary) => match binary.op {
                BinOpKind::Mul => this.expr(&binary.left).put("|__times(").expr(&binary.right).put(")"),
                _ => this.put("(").chain(binary).put(")"),
            },
            Expr::Compare(compare) => {
                let start = this.put("(").expr(&compare.expr);
                compare
                    .ops
                    .iter()
                    .fold(start, |this, next| this.put(comparison(&next.op)).expr(&next.expr))
                    .put(")")
            }
            Expr::IfExpr(choice) => {
                this.put("(").expr(&choice.true_expr).put(" if ").expr(&choice.test_expr);
                this.optional(" else ", &choice.false_expr).put(")")
            }
            Expr::Filter(filter) => {
                let start = filter.expr.iter().fold(this, |this, input| this.expr(input).put("|"));
                start.at(span).through("__filter", filter.name, &filter.args)
            }
            Expr::Test(test) => {
                this.put("(").expr(&test.expr).put(" is ").put(test.name);
                this.put("(").each(&test.args, Self::argument).put("))")
            }
            Expr::GetAttr(get) => this.base(&get.expr).put(".").put(get.name),
            Expr::GetItem(get) => this.base(&get.expr).put("[").expr(&get.subscript_expr).put("]"),
            Expr::Call(call) => this.call(&call.expr, &call.args),
            Expr::List(list) => this.put("[").each(&list.items, Self::expr).put("]|__use"),
            Expr::Map(map) => {
                let entries = map.keys.iter().zip(&map.values);
                this.put("{")
                    .each(entries, |this, (key, value)| this.expr(key).put(": ").expr(value))
                    .put("}|__use")
            }
        })
    }

    /// Prints `a + b + c` without brackets, so that each operand is paid for once.
    fn chain(&mut self, binary: &BinOp<'_>) -> &mut Self {
        let sign = operator(&binary.op);
        let guard = if matches!(binary.op, BinOpKind::Add | BinOpKind::Concat) { "|__use" } else { "" };
        let chains =
            matches!(binary.op, BinOpKind::Add | BinOpKind::Concat | BinOpKind::ScAnd | BinOpKind::ScOr);
        match &binary.left {
            Expr::BinOp(left) if chains && operator(&left.op) == sign => self.deeper(|this| this.chain(left)),
            left => self.expr(left).put(guard),
        };
        self.put(sign).expr(&binary.right).put(guard)
    }
}

fn operator(kind: &BinOpKind) -> &'static str {
    match kind {
        BinOpKind::Eq => " == ",
        BinOpKind::Ne => " != ",
        BinOpKind::Lt => " < ",
        BinOpKind::Lte => " <= ",
        BinOpKind::Gt => " > ",
        BinOpKind::Gte => " >= ",
        BinOpKind::In => " in ",
        BinOpKind::ScAnd => " and ",
        BinOpKind::ScOr => " or ",
        BinOpKind::Add => " + ",
        BinOpKind::Sub => " - ",
        BinOpKind::Mul => " * ",
        BinOpKind::Div => " / ",
        BinOpKind::FloorDiv => " // ",
        BinOpKind::Rem => " % ",
        BinOpKind::Pow => " ** ",
        BinOpKind::Concat => " ~ ",
    }
}

fn comparison(kind: &CompareOpKind) -> &'static str {
    match kind {
        CompareOpKind::Eq => " == ",
        CompareOpKind::Ne => " != ",
        CompareOpKind::Lt => " < ",
        CompareOpKind::Lte => " <= ",
        CompareOpKind::Gt => " > ",
        CompareOpKind::Gte => " >= ",
        CompareOpKind::In => " in ",
        CompareOpKind::NotIn => " not in ",
    }
}
