//! Sorting values as Python does.

use std::cmp::Ordering;

use crate::error::Result;
use crate::value::Value;

/// A stable merge sort by the first of each pair. The standard one may panic where keys have no total order.
pub fn sorted<'a>(
    mut keyed: Vec<(Value<'a>, Value<'a>)>,
    reverse: bool,
) -> Result<Vec<(Value<'a>, Value<'a>)>> {
    if keyed.len() < 2 {
        return Ok(keyed);
    }
    let mut right = sorted(keyed.split_off(keyed.len() / 2), reverse)?.into_iter().peekable();
    let (mut merged, earlier) = (Vec::new(), Some(if reverse { Ordering::Greater } else { Ordering::Less }));
    for left in sorted(keyed, reverse)? {
        while right.peek().map_or(Ok(false), |next| next.0.order(&left.0).map(|order| order == earlier))? {
            merged.extend(right.next());
        }
        merged.push(left);
    }
    merged.extend(right);
    Ok(merged)
}
