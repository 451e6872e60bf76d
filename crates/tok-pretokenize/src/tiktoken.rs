//! Refuses the patterns that tiktoken's release of fancy-regex reads otherwise than ours.

use fancy_regex::{Assertion, Expr, LookAround};

pub(crate) fn check(pattern: &str) -> Result<(), String> {
    check_flags(pattern)?;
    let tree = Expr::parse_tree(pattern).map_err(|error| error.to_string())?.expr;
    let has_backreference = tree.has_descendant_or_self(|it| matches!(it, Expr::Backref { .. }));
    let what = if has_backreference && tree.has_descendant_or_self(repeats_capture) {
        "a back-reference beside a repeated capture"
    } else if tree.has_descendant_or_self(is_intricate_look_behind) {
        "a look-behind with both a repeat and a test"
    } else if tree.has_descendant_or_self(is_rewritten) {
        "the same repeat on both sides of something optional"
    } else if tree.has_descendant(is_word_boundary) && tree.has_descendant_or_self(loops_on_nothing) {
        "a word boundary beside a repeat of something that can match nothing"
    } else {
        return Ok(());
    };
    Err(format!("{what} is not supported, since it might match otherwise than in tiktoken"))
}

fn repeats_capture(expr: &Expr) -> bool {
    matches!(expr, Expr::Repeat { hi: 2.., .. }) && expr.has_descendant(|it| matches!(it, Expr::Group(_)))
}

fn is_intricate_look_behind(expr: &Expr) -> bool {
    let is_test = |it: &Expr| {
        matches!(it, Expr::Assertion(_) | Expr::LookAround(..) | Expr::AtomicGroup(_) | Expr::Backref { .. })
    };
    matches!(expr, Expr::LookAround(_, LookAround::LookBehind | LookAround::LookBehindNeg))
        && expr.has_descendant(|it| matches!(it, Expr::Repeat { .. }))
        && expr.has_descendant(is_test)
}

/// Only tiktoken's release backtracks for one, and a loop that can match nothing ends otherwise without backtracking.
fn is_word_boundary(expr: &Expr) -> bool {
    use Assertion::{EndLine, EndText, StartLine, StartText};
    matches!(expr, Expr::Assertion(it) if !matches!(it, StartText | EndText | StartLine { .. } | EndLine { .. }))
}

fn loops_on_nothing(expr: &Expr) -> bool {
    matches!(expr, Expr::Repeat { child, hi: usize::MAX, .. } if can_be_empty(child))
}

fn can_be_empty(expr: &Expr) -> bool {
    match expr {
        Expr::Literal { .. } | Expr::Any { .. } | Expr::Delegate { .. } | Expr::GeneralNewline { .. } => {
            false
        }
        Expr::Repeat { lo: 0, .. } | Expr::LookAround(..) => true,
        Expr::Alt(choices) => choices.iter().any(can_be_empty),
        _ => expr.children_iter().all(can_be_empty),
    }
}

/// What a greedy repeat with no upper bound repeats.
fn looped(expr: &Expr) -> Option<&Expr> {
    if let Expr::Repeat { child, hi: usize::MAX, greedy: true, .. } = expr { Some(child) } else { None }
}

/// Whether fancy-regex rewrites it to save backtracking, in a way that changes its matches. Each release does so
/// otherwise: in tiktoken's, `a+b?a+` matches a single `a`.
fn is_rewritten(expr: &Expr) -> bool {
    let are_alike = |left: &Expr, right: &Expr| looped(left).is_some() && looped(left) == looped(right);
    if let Some(Expr::Concat(parts)) = looped(expr)
        && let [first, .., last] = &parts[..]
        && matches!(parts[1], Expr::Repeat { lo: 0, .. })
    {
        return last.has_descendant_or_self(|it| are_alike(first, it));
    }
    let Expr::Concat(parts) = expr else { return false };
    parts.windows(3).any(|three| match three {
        [_, Expr::Repeat { greedy: true, .. }, Expr::Repeat { lo: 0, .. }] => false,
        [left, Expr::Repeat { lo: 0, .. }, right] => are_alike(left, right),
        _ => false,
    })
}

/// In tiktoken 0.14, the flags of `((?i)a)b` go on to hold for `b`. Only a group such as `(?:…)` ends them.
fn check_flags(pattern: &str) -> Result<(), String> {
    // For each open group, whether it ends flags.
    let mut groups = Vec::new();
    let mut open_classes = 0;
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        match c {
            '\\' => _ = chars.next(),
            '[' => {
                open_classes += 1;
                // A `]` that comes first is a member.
                chars = rest.strip_prefix("]").or(rest.strip_prefix("^]")).unwrap_or(rest).chars();
            }
            ']' if open_classes > 0 => open_classes -= 1,
            '(' if open_classes == 0 => {
                let is_flag = |c: char| c.is_ascii_alphabetic() || c == '-';
                let after_flags =
                    rest.strip_prefix('?').map_or("", |flags| flags.trim_start_matches(is_flag));
                if after_flags.starts_with(')') && groups.last() == Some(&false) {
                    return Err(
                        "tiktoken lets flags such as `(?i)` outlast their group; write `(?i:…)`".into()
                    );
                }
                groups.push(after_flags.starts_with(':'));
            }
            ')' if open_classes == 0 => _ = groups.pop(),
            _ => {}
        }
    }
    Ok(())
}
