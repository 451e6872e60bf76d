//! Reads a pattern into the few kinds of node that an automaton is built from.
//!
//! The parser is fancy-regex's own, so an automaton and its plain twin read a pattern alike.

use std::collections::HashMap;

use fancy_regex::internal::{FLAG_MULTI, FLAG_ONIGURUMA_MODE, FLAG_UNICODE};
use fancy_regex::{Assertion, Expr, LookAround};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use crate::error::Obstacle;

/// A regular expression over characters. Of alternatives that can match, the first wins.
#[derive(Clone, Debug)]
pub(crate) enum Node {
    Char(ClassUnicode),
    Concat(Vec<Node>),
    Alt(Vec<Node>),
    Repeat { node: Box<Node>, min: usize, max: Option<usize>, greedy: bool },
    Atomic(Box<Node>),
    Ahead { node: Box<Node>, negated: bool },
    Behind { class: ClassUnicode, negated: bool },
}

impl Node {
    /// `source` is in fancy-regex's syntax.
    pub(crate) fn parse(source: &str, oniguruma_mode: bool) -> Result<Self, Obstacle> {
        let flags = FLAG_UNICODE | if oniguruma_mode { FLAG_ONIGURUMA_MODE | FLAG_MULTI } else { 0 };
        let tree = Expr::parse_tree_with_flags(source, flags).map_err(|_| Obstacle::Invalid)?;
        Reader::default().node(&tree.expr)
    }

    /// One character of these inclusive ranges.
    pub(crate) fn one_of(ranges: &[(char, char)]) -> Self {
        Self::Char(ClassUnicode::new(ranges.iter().map(|&(first, last)| ClassUnicodeRange::new(first, last))))
    }

    pub(crate) fn literal(text: &str) -> Self {
        Self::Concat(text.chars().map(|c| Self::one_of(&[(c, c)])).collect())
    }

    /// Whether some way through it takes no character.
    pub(super) fn can_be_empty(&self) -> bool {
        match self {
            Self::Char(_) => false,
            Self::Concat(nodes) => nodes.iter().all(Self::can_be_empty),
            Self::Alt(nodes) => nodes.iter().any(Self::can_be_empty),
            Self::Repeat { node, min, .. } => *min == 0 || node.can_be_empty(),
            Self::Atomic(node) => node.can_be_empty(),
            Self::Ahead { .. } | Self::Behind { .. } => true,
        }
    }

    /// The characters that it matches, if each match is exactly one.
    pub(crate) fn into_class(self) -> Option<ClassUnicode> {
        match self {
            Self::Char(class) => Some(class),
            Self::Concat(mut nodes) if nodes.len() == 1 => nodes.pop()?.into_class(),
            Self::Alt(nodes) => nodes.into_iter().try_fold(ClassUnicode::empty(), |mut all, node| {
                all.union(&node.into_class()?);
                Some(all)
            }),
            _ => None,
        }
    }
}

pub(crate) fn class_has(class: &ClassUnicode, c: char) -> bool {
    let ranges = class.ranges();
    ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|range| range.start() <= c)
}

#[derive(Default)]
struct Reader {
    /// Real patterns repeat their classes, and reading those is most of the work.
    classes: HashMap<String, ClassUnicode>,
}

impl Reader {
    fn node(&mut self, expr: &Expr) -> Result<Node, Obstacle> {
        Ok(match expr {
            Expr::Empty => Node::Concat(Vec::new()),
            Expr::Literal { val, casei: false } => Node::literal(val),
            Expr::Literal { val, casei: true } => {
                let any_case = |c: char| {
                    let mut class = ClassUnicode::new([ClassUnicodeRange::new(c, c)]);
                    class.case_fold_simple();
                    Node::Char(class)
                };
                Node::Concat(val.chars().map(any_case).collect())
            }
            Expr::Any { .. } | Expr::Delegate { .. } => {
                let mut source = String::new();
                expr.to_str(&mut source, 0);
                Node::Char(self.class(&source)?)
            }
            Expr::Concat(exprs) => Node::Concat(self.nodes(exprs)?),
            Expr::Alt(exprs) => Node::Alt(self.nodes(exprs)?),
            Expr::Group(expr) => self.node(expr)?,
            Expr::AtomicGroup(expr) => Node::Atomic(self.node(expr)?.into()),
            &Expr::Repeat { ref child, lo, hi, greedy } => {
                let node = self.node(child)?;
                // Regex engines disagree on when such a loop stops.
                if hi > 1 && node.can_be_empty() || lo > hi {
                    return Err(Obstacle::Construct("a repeat of something that can match nothing"));
                }
                Node::Repeat { node: node.into(), min: lo, max: (hi != usize::MAX).then_some(hi), greedy }
            }
            Expr::LookAround(expr, side) => {
                let negated = matches!(side, LookAround::LookAheadNeg | LookAround::LookBehindNeg);
                let node = self.node(expr)?;
                if matches!(side, LookAround::LookAhead | LookAround::LookAheadNeg) {
                    return Ok(Node::Ahead { node: node.into(), negated });
                }
                let too_long = Obstacle::Construct("a look-behind of more than one character");
                Node::Behind { class: node.into_class().ok_or(too_long)?, negated }
            }
            Expr::Assertion(assertion) => self.expanded(look_arounds(assertion)?)?,
            Expr::GeneralNewline { unicode: true } => self.expanded(r"(?>\r\n|[\n-\r\x85\u2028\u2029])")?,
            Expr::Backref { .. } | Expr::BackrefWithRelativeRecursionLevel { .. } => {
                return Err(Obstacle::Construct("a back-reference"));
            }
            Expr::KeepOut => return Err(Obstacle::Construct(r"`\K`")),
            Expr::ContinueFromPreviousMatchEnd => return Err(Obstacle::Construct(r"`\G`")),
            _ => return Err(Obstacle::Construct("a conditional, a call or a control verb")),
        })
    }

    fn nodes(&mut self, exprs: &[Expr]) -> Result<Vec<Node>, Obstacle> {
        exprs.iter().map(|expr| self.node(expr)).collect()
    }

    fn expanded(&mut self, source: &str) -> Result<Node, Obstacle> {
        self.node(&Expr::parse_tree(source).map_err(|_| Obstacle::Invalid)?.expr)
    }

    fn class(&mut self, source: &str) -> Result<ClassUnicode, Obstacle> {
        if let Some(class) = self.classes.get(source) {
            return Ok(class.clone());
        }
        let class = match regex_syntax::parse(source).map_err(|_| Obstacle::Invalid)?.into_kind() {
            HirKind::Class(Class::Unicode(class)) => Some(class),
            HirKind::Class(Class::Bytes(class)) => class.to_unicode_class(),
            HirKind::Literal(bytes) => {
                str::from_utf8(&bytes.0).ok().and_then(|c| Node::literal(c).into_class())
            }
            _ => None,
        };
        let class = class.ok_or(Obstacle::Construct("an escape that is not a class of characters"))?;
        self.classes.insert(source.to_owned(), class.clone());
        Ok(class)
    }
}

/// An assertion, in terms of the characters on its two sides.
fn look_arounds(assertion: &Assertion) -> Result<&'static str, Obstacle> {
    Ok(match assertion {
        Assertion::StartText => r"(?<!(?s:.))",
        Assertion::EndText => r"(?!(?s:.))",
        Assertion::EndTextIgnoreTrailingNewlines { crlf: false } => r"(?=\n*\z)",
        Assertion::StartLine { crlf: false } => r"(?<![^\n])",
        Assertion::StartLineOniguruma { crlf: false } => r"\A|(?<=\n)(?!\z)",
        Assertion::EndLine { crlf: false } => r"(?![^\n])",
        Assertion::WordBoundary => r"(?<=\w)(?!\w)|(?<!\w)(?=\w)",
        Assertion::NotWordBoundary => r"(?<=\w)(?=\w)|(?<!\w)(?!\w)",
        Assertion::LeftWordBoundary => r"(?<!\w)(?=\w)",
        Assertion::RightWordBoundary => r"(?<=\w)(?!\w)",
        Assertion::LeftWordHalfBoundary => r"(?<!\w)",
        Assertion::RightWordHalfBoundary => r"(?!\w)",
        _ => return Err(Obstacle::Construct("a line anchor in CRLF mode")),
    })
}
