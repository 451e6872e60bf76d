//! Refuses the patterns on which Oniguruma's result depends on how it happens to compile or search them.

use super::node::{Group, LINE_START, Node, TEXT_START};
use super::refusal::{Result, unsupported};

pub(super) fn pattern(node: &Node) -> Result<()> {
    if node.has(&|it| matches!(it, Node::Resume)) && node.can_be_empty() {
        unsupported(r"`\G` in a pattern that can match nothing")
    } else if !keeps_text(node) {
        unsupported(r"`\K` inside a group, or before something that can match nothing,")
    } else if node.has(&is_intricate_look_behind) {
        unsupported("a look-behind with more than choices of characters and either anchors or plain repeats")
    } else if node.has(&counts_empty_passes) {
        unsupported("a counted repeat of something that can match nothing before it matches more")
    } else if start(node) == (Start::DotStar { after_test: true }) {
        unsupported("a leading `.*` or `.+` behind an assertion")
    } else {
        Ok(())
    }
}

/// A pass that takes no character ends a repeat. But Oniguruma writes out a counted repeat if its code is short, and
/// then such a pass doesn't end it. That makes no difference if the pass is the last thing tried.
fn counts_empty_passes(node: &Node) -> bool {
    let Node::Repeat(count, body) = node else { return false };
    let is_counted = !count.is_loop() && count.max.is_none_or(|max| max > 1);
    is_counted && body.can_be_empty() && !body.is_empty_last()
}

/// Whether a character follows each `\K`. After an empty match, the two engines search on from different places.
fn keeps_text(node: &Node) -> bool {
    let has_keep = |node: &Node| node.has(&|it| matches!(it, Node::Keep));
    match node {
        Node::Group(Group::Options, body) => keeps_text(body),
        Node::Choice(nodes) => nodes.iter().all(keeps_text),
        Node::Sequence(nodes) => {
            let mut parts = nodes.split(|it| matches!(it, Node::Keep));
            let is_followed =
                parts.clone().skip(1).last().is_none_or(|last| !last.iter().all(Node::can_be_empty));
            is_followed && !parts.any(|part| part.iter().any(has_keep))
        }
        _ => !has_keep(node),
    }
}

/// Whether it is a look-behind that can match otherwise forwards, as in Oniguruma, than backwards, as in fancy-regex.
fn is_intricate_look_behind(node: &Node) -> bool {
    let Node::Group(Group::Behind { .. }, body) = node else { return false };
    let has_anchor = body.has(&|it| matches!(it, Node::Assertion(_)));
    body.has(&|it| match it {
        Node::Group(group, _) => !matches!(group, Group::Options | Group::Capture),
        Node::Repeat(_, repeated) => has_anchor || repeated.can_be_empty(),
        Node::Resume | Node::Backreference(_) => true,
        _ => false,
    })
}

/// How a pattern starts. Where one that starts with `.*` or `.+` fails, Oniguruma may skip the rest of the line, even if only a
/// test before the `.*` failed.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    DotStar {
        after_test: bool,
    },
    /// It takes no character. The tests that Oniguruma allows for don't count.
    Nothing {
        has_test: bool,
    },
    Other,
}

fn start(node: &Node) -> Start {
    let is_dot = |node: &Node| matches!(node, Node::Class(class) if class == "." || class == "(?s:.)");
    match node {
        Node::Text { text, .. } if text.is_empty() => Start::Nothing { has_test: false },
        Node::Assertion(test) => Start::Nothing { has_test: test != LINE_START && test != TEXT_START },
        Node::Resume | Node::Keep | Node::Group(Group::Behind { negated: false }, _) => {
            Start::Nothing { has_test: false }
        }
        Node::Group(Group::Ahead { .. } | Group::Behind { .. }, _) => Start::Nothing { has_test: true },
        Node::Repeat(count, _) if count.max == Some(0) => Start::Nothing { has_test: false },
        Node::Repeat(count, body) if count.max.is_none() && count.greedy && is_dot(body) => {
            Start::DotStar { after_test: false }
        }
        Node::Repeat(count, body) if count.min == 0 && !matches!(start(body), Start::Nothing { .. }) => {
            Start::Other
        }
        Node::Group(_, body) | Node::Repeat(_, body) => start(body),
        Node::Sequence(nodes) => nodes.iter().map(start).reduce(in_sequence).unwrap_or(Start::Other),
        Node::Choice(nodes) => nodes.iter().map(start).reduce(in_choice).unwrap_or(Start::Other),
        _ => Start::Other,
    }
}

fn in_sequence(first: Start, second: Start) -> Start {
    match (first, second) {
        (Start::Nothing { has_test: true }, Start::DotStar { .. }) => Start::DotStar { after_test: true },
        (Start::Nothing { has_test: true }, Start::Nothing { .. }) => first,
        (Start::Nothing { .. }, _) => second,
        _ => first,
    }
}

fn in_choice(first: Start, second: Start) -> Start {
    match (first, second) {
        (Start::DotStar { after_test: a }, Start::DotStar { after_test: b }) => {
            Start::DotStar { after_test: a || b }
        }
        (Start::Nothing { .. }, Start::Nothing { .. }) => Start::Nothing { has_test: true },
        _ => Start::Other,
    }
}
