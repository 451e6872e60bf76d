//! A pattern as a tree.

/// `^`. No line starts after a final line feed.
pub(super) const LINE_START: &str = r"(?m:^)(?!\z)";
pub(super) const TEXT_START: &str = r"\A";

pub(super) enum Node {
    /// Characters in a row. Their number matters where case is ignored, since `ss` then matches `ß`.
    Text {
        text: String,
        any_case: bool,
    },
    /// One character of a class, which is in regex-syntax's spelling.
    Class(String),
    /// A class in brackets where case is ignored. `members` is the class without its `^`.
    AnyCaseClass {
        members: String,
        negated: bool,
    },
    /// A test that takes no character, in fancy-regex's spelling.
    Assertion(String),
    /// `\G`
    Resume,
    /// `\K`
    Keep,
    /// The text of the group with this number.
    Backreference(usize),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Group(Group, Box<Node>),
    Repeat(Count, Box<Node>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Group {
    /// It sets options. Oniguruma joins no texts and merges no repeats across it.
    Options,
    Capture,
    Atomic,
    Ahead {
        negated: bool,
    },
    Behind {
        negated: bool,
    },
}

impl Node {
    pub(super) fn empty() -> Self {
        Self::Text { text: String::new(), any_case: false }
    }

    pub(super) fn inside(self, group: Group) -> Self {
        Self::Group(group, Box::new(self))
    }

    /// Whether `test` holds for this node or any inside it.
    pub(super) fn has(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Sequence(nodes) | Self::Choice(nodes) => nodes.iter().any(|node| node.has(test)),
                Self::Group(_, node) | Self::Repeat(_, node) => node.has(test),
                _ => false,
            }
    }

    /// Whether some way through it takes no character.
    pub(super) fn can_be_empty(&self) -> bool {
        match self {
            Self::Text { text, .. } => text.is_empty(),
            Self::Class(_) | Self::AnyCaseClass { .. } => false,
            Self::Assertion(_) | Self::Resume | Self::Keep | Self::Backreference(_) => true,
            Self::Group(Group::Ahead { .. } | Group::Behind { .. }, _) => true,
            Self::Group(_, node) => node.can_be_empty(),
            Self::Sequence(nodes) => nodes.iter().all(Self::can_be_empty),
            Self::Choice(nodes) => nodes.iter().any(Self::can_be_empty),
            Self::Repeat(count, node) => count.min == 0 || node.can_be_empty(),
        }
    }

    /// Whether it can take no character at any place, and tries that only after all other ways, as `a*` does.
    pub(super) fn is_empty_last(&self) -> bool {
        match self {
            Self::Text { text, .. } => text.is_empty(),
            Self::Group(Group::Options | Group::Capture, node) => node.is_empty_last(),
            Self::Sequence(nodes) => nodes.iter().all(Self::is_empty_last),
            Self::Choice(nodes) => nodes
                .split_last()
                .is_some_and(|(last, others)| last.is_empty_last() && !others.iter().any(Self::can_be_empty)),
            Self::Repeat(count, node) if node.can_be_empty() => count.greedy && node.is_empty_last(),
            Self::Repeat(count, _) => count.greedy && count.min == 0,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Count {
    pub(super) min: u32,
    pub(super) max: Option<u32>,
    pub(super) greedy: bool,
}

impl Count {
    /// Whether it is `*` or `+`, greedy or lazy.
    pub(super) fn is_loop(self) -> bool {
        self.min <= 1 && self.max.is_none()
    }

    pub(super) fn is_simple(self) -> bool {
        self.is_loop() || (self.min, self.max) == (0, Some(1))
    }

    pub(super) fn exactly(self) -> Option<u32> {
        self.max.filter(|&max| max == self.min)
    }
}
