//! The pairs of characters that a search may read one straight after the other, worked out from the pattern alone.
//!
//! Between any other two, every attempt from the left fails on the second as it would on the text's end. So the matches on
//! the two sides are those of two texts. How often a repeat goes round makes no difference here.

use regex_syntax::hir::ClassUnicode;

use super::syntax::{Node, class_has};

/// Each has some characters that can be read first, and some that can be read straight after any of those.
pub(crate) struct Crossings(Vec<(ClassUnicode, ClassUnicode)>);

/// What a node may read first, and what it may take last.
struct Ends {
    first: ClassUnicode,
    last: ClassUnicode,
}

impl Crossings {
    /// There are none for a pattern that looks behind or can match nothing, since its matches depend on the ones before.
    pub(crate) fn of(node: &Node) -> Option<Self> {
        let mut crossings = Self(Vec::new());
        crossings.add(node).filter(|_| !node.can_be_empty())?;
        Some(crossings)
    }

    pub(crate) fn has(&self, before: char, after: char) -> bool {
        self.0.iter().any(|(befores, afters)| class_has(afters, after) && class_has(befores, before))
    }

    fn add(&mut self, node: &Node) -> Option<Ends> {
        let mut ends = Ends { first: ClassUnicode::empty(), last: ClassUnicode::empty() };
        match node {
            Node::Behind { .. } => return None,
            Node::Char(class) => ends = Ends { first: class.clone(), last: class.clone() },
            Node::Atomic(node) => ends = self.add(node)?,
            Node::Ahead { node, .. } => ends.first = self.add(node)?.first,
            Node::Repeat { node, max, .. } => {
                ends = self.add(node)?;
                if max.is_none_or(|max| max > 1) {
                    self.0.push((ends.last.clone(), ends.first.clone()));
                }
            }
            Node::Alt(nodes) => {
                for node in nodes {
                    let Ends { first, last } = self.add(node)?;
                    ends.first.union(&first);
                    ends.last.union(&last);
                }
            }
            Node::Concat(nodes) => {
                let mut may_be_at_start = true;
                for node in nodes {
                    let Ends { first, last } = self.add(node)?;
                    if may_be_at_start {
                        ends.first.union(&first);
                    }
                    self.0.push((ends.last.clone(), first));
                    if !node.can_be_empty() {
                        may_be_at_start = false;
                        ends.last = ClassUnicode::empty();
                    }
                    ends.last.union(&last);
                }
            }
        }
        Some(ends)
    }
}
