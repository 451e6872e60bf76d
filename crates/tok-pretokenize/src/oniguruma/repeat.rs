//! Reads repeats, and merges a repeat of a repeat as Oniguruma does.

use super::cursor::Cursor;
use super::node::{Count, Node};
use super::refusal::Result;

const MAX_COUNT: u32 = 100_000;

const OPTIONAL: Count = Count { min: 0, max: Some(1), greedy: true };
const STAR: Count = Count { min: 0, max: None, greedy: true };
const PLUS: Count = Count { min: 1, max: None, greedy: true };
const LAZY_OPTIONAL: Count = Count { greedy: false, ..OPTIONAL };
const LAZY_STAR: Count = Count { greedy: false, ..STAR };
const LAZY_PLUS: Count = Count { greedy: false, ..PLUS };

/// Reads a repeat, if one comes next, and tells whether it is possessive.
pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Option<(Count, bool)>> {
    let mut ahead = *cursor;
    let count = match ahead.next() {
        Some('?') => OPTIONAL,
        Some('*') => STAR,
        Some('+') => PLUS,
        Some('{') => return interval(cursor),
        _ => return Ok(None),
    };
    *cursor = ahead;
    let greedy = !cursor.take("?");
    let is_possessive = greedy && cursor.take("+");
    Ok(Some((Count { greedy, ..count }, is_possessive)))
}

/// Braces that hold anything else than a count are plain text.
fn interval(cursor: &mut Cursor<'_>) -> Result<Option<(Count, bool)>> {
    let mut ahead = *cursor;
    ahead.take("{");
    let first = ahead.number(10, usize::MAX);
    let has_comma = ahead.take(",");
    let max = if has_comma { ahead.number(10, usize::MAX) } else { first };
    if first.or(max).is_none() || !ahead.take("}") {
        return Ok(None);
    }
    if first.max(max) > Some(MAX_COUNT) {
        return Err(format!("a repeat's count is above {MAX_COUNT}"));
    }
    *cursor = ahead;
    let min = first.unwrap_or(0);
    Ok(Some(match max {
        // `{3,1}` is a possessive `{1,3}`. A `+` after the braces is a repeat of its own, and so is the `?` of `{2}?`.
        Some(max) if max < min => (Count { min: max, max: Some(min), greedy: true }, true),
        _ => (Count { min, max, greedy: !(has_comma && cursor.take("?")) }, false),
    }))
}

/// Repeats a node. Merging two repeats can change what they match first: `(?:a+?)*` becomes `a*`.
pub(super) fn apply(node: Node, mut outer: Count) -> Node {
    let repeat = |count, node| Node::Repeat(count, Box::new(node));
    let Node::Repeat(inner, body) = node else { return repeat(outer, node) };
    let merged = match (inner, outer) {
        (STAR | PLUS, Count { max: Some(2..), greedy: true, .. }) => {
            outer.max = Some(outer.min.max(1));
            None
        }
        _ if !inner.is_simple() || !outer.is_simple() => None,
        (OPTIONAL, LAZY_PLUS) | (PLUS, LAZY_OPTIONAL) | (LAZY_PLUS, OPTIONAL) => None,
        (STAR, LAZY_OPTIONAL | LAZY_STAR) | (PLUS, LAZY_STAR) => {
            return repeat(LAZY_OPTIONAL, repeat(PLUS, *body));
        }
        (OPTIONAL, STAR | PLUS) | (PLUS, OPTIONAL | STAR) | (LAZY_PLUS, STAR) => Some(STAR),
        (OPTIONAL, LAZY_OPTIONAL) => Some(LAZY_OPTIONAL),
        (OPTIONAL, LAZY_STAR) | (LAZY_PLUS, LAZY_OPTIONAL | LAZY_STAR) => Some(LAZY_STAR),
        (LAZY_OPTIONAL, _) if outer.is_loop() => Some(LAZY_STAR),
        (LAZY_PLUS, PLUS) => Some(PLUS),
        _ => Some(inner),
    };
    match merged {
        Some(count) => repeat(count, *body),
        None => repeat(outer, Node::Repeat(inner, body)),
    }
}
