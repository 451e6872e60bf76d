//! Spells a tree for fancy-regex.

use super::case;
use super::class::literal;
use super::node::{Count, Group, Node};
use super::refusal::Result;

/// An empty atomic group, which makes fancy-regex run what holds it on its backtracking engine.
const BACKTRACK: &str = "(?>)";

pub(super) fn pattern(node: &Node) -> Result<String> {
    let has_backreference = node.has(&|it| matches!(it, Node::Backreference(_)));
    Context { has_backreference, looks_behind: false }.write(node)
}

#[derive(Clone, Copy)]
struct Context {
    has_backreference: bool,
    looks_behind: bool,
}

impl Context {
    fn write(self, node: &Node) -> Result<String> {
        Ok(match node {
            Node::Text { text, any_case: true } => case::text(text, self.looks_behind),
            Node::Text { text, any_case: false } => text.chars().map(literal).collect(),
            Node::Class(spelled) | Node::Assertion(spelled) => spelled.clone(),
            Node::AnyCaseClass { members, negated } => case::class(members, *negated, false)?,
            Node::Resume => r"\G".into(),
            Node::Keep => r"\K".into(),
            Node::Backreference(number) => format!(r"\k<{number}>"),
            Node::Sequence(nodes) => self.each(nodes)?.concat(),
            Node::Choice(nodes) => format!("(?:{})", self.each(nodes)?.join("|")),
            Node::Group(group, body) => self.group(*group, body)?,
            Node::Repeat(count, body) => self.repeat(*count, body)?,
        })
    }

    fn each(self, nodes: &[Node]) -> Result<Vec<String>> {
        nodes.iter().map(|node| self.write(node)).collect()
    }

    fn group(mut self, group: Group, body: &Node) -> Result<String> {
        let opening = match group {
            Group::Capture if self.has_backreference => "(",
            Group::Options | Group::Capture => return self.write(body),
            Group::Atomic => "(?>",
            Group::Ahead { negated: false } => "(?=",
            Group::Ahead { negated: true } => "(?!",
            Group::Behind { negated: false } => "(?<=",
            Group::Behind { negated: true } => "(?<!",
        };
        self.looks_behind |= matches!(group, Group::Behind { .. });
        Ok(format!("{opening}{})", self.write(body)?))
    }

    fn repeat(self, count: Count, body: &Node) -> Result<String> {
        let mut spelled = match body {
            Node::AnyCaseClass { members, negated } => case::class(members, *negated, count.is_loop())?,
            _ => self.write(body)?,
        };
        if body.can_be_empty() {
            // A pass that takes no character ends a loop in Oniguruma, and in fancy-regex only when it backtracks.
            spelled += BACKTRACK;
        }
        let max = count.max.map(|max| max.to_string()).unwrap_or_default();
        Ok(format!("(?:{spelled}){{{},{max}}}{}", count.min, if count.greedy { "" } else { "?" }))
    }
}
