//! The spaces at a token's two ends.

/// How many spaces a token starts and ends with.
#[derive(Clone, Copy, Default)]
pub(crate) struct Edges {
    pub(super) leading: u16,
    pub(super) trailing: u16,
    pub(super) is_blank: bool,
    /// It is an added token that takes whitespace with it, so the text tells and not the token.
    pub(super) varies: bool,
}

pub(super) fn is_space(c: &char) -> bool {
    c.is_whitespace() || *c == 'Ġ'
}

impl Edges {
    pub(super) fn of(token: &str, varies: bool) -> Self {
        let count = |spaces: usize| spaces.try_into().unwrap_or(u16::MAX);
        let leading = count(token.chars().take_while(is_space).count());
        Self {
            leading,
            trailing: count(token.chars().rev().take_while(is_space).count()),
            is_blank: token.chars().all(|c| is_space(&c)),
            varies,
        }
    }
}
