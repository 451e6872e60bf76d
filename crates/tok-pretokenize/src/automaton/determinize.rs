//! Turns one pattern, with what becomes of its matches, into a bimachine.
//!
//! The right automaton's state is the pattern's prospects in the rest of the text. Given those, searching never
//! backtracks. The left automaton's state is where that search has got to, for each state of the right one.

use super::alphabet::Alphabet;
use super::bimachine::{Bimachine, Label};
use super::dfa::{Budget, Dfa, Numbering};
use super::nfa::{Nfa, Prospects, Step};
use crate::behavior::Delimiters;
use crate::error::Obstacle;

/// Where the search for matches is, between two characters.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Search {
    AtStart,
    BetweenMatches,
    /// In a match, at this state.
    Matching(usize),
}

impl Search {
    fn pack(self) -> u16 {
        match self {
            Self::AtStart => 0,
            Self::BetweenMatches => 1,
            Self::Matching(state) => state as u16 + 2,
        }
    }

    fn unpack(number: u16) -> Self {
        match number {
            0 => Self::AtStart,
            1 => Self::BetweenMatches,
            _ => Self::Matching(usize::from(number) - 2),
        }
    }

    /// The label before the next character, and where the search is after that character.
    fn advance(self, nfa: &Nfa, prospects: &[u8], delimiters: Delimiters) -> (Label, Self) {
        let label = |in_match: bool, joined: bool| match delimiters.drops(in_match) {
            true => Label::Gap,
            false if joined => Label::Inside,
            false => Label::Start,
        };
        let after_match = matches!(self, Self::Matching(_));
        if let Self::Matching(state) = self
            && let Step::Takes(next) = nfa.step(state, prospects)
        {
            return (label(true, true), Self::Matching(next));
        }
        let joins = |before, after| self != Self::AtStart && delimiters.joins(before, after);
        match nfa.step(nfa.start, prospects) {
            Step::Takes(next) => (label(true, joins(after_match, true)), Self::Matching(next)),
            // An empty match counts, but not straight after another match. The search goes on one character later.
            Step::Matches if !after_match => {
                (label(false, joins(false, true) && joins(true, false)), Self::BetweenMatches)
            }
            _ if after_match => (label(false, joins(true, false)), Self::BetweenMatches),
            _ => (label(false, self != Self::AtStart), Self::BetweenMatches),
        }
    }
}

pub(super) fn bimachine(
    nfa: &Nfa,
    delimiters: Delimiters,
    alphabet: &Alphabet,
    budget: &mut Budget,
) -> Result<Bimachine, Obstacle> {
    // Classes that look-behinds can't tell apart are one context. Context 0 is also the start of the text.
    let classes: Vec<Option<usize>> = std::iter::once(None).chain((0..alphabet.len()).map(Some)).collect();
    let holds = |set, class: Option<usize>| class.is_some_and(|class| alphabet.holds(set, class));
    let mut numbering = Numbering::new();
    let seen = |&class: &Option<usize>| nfa.sets_behind().map(|set| holds(set, class)).collect::<Vec<_>>();
    let contexts: Vec<usize> = classes.iter().map(|class| numbering.of(seen(class)).into()).collect();
    let examples =
        (0..numbering.len()).filter_map(|context| contexts.iter().position(|&found| found == context));
    let examples: Vec<Option<usize>> = examples.map(|at| classes[at]).collect();
    let context_of = |class: usize| contexts[class + 1];

    // A state is whether the text ends here, and the prospects that hold after any character.
    let in_contexts = |prospects: &Prospects| -> Vec<Prospects> {
        examples.iter().map(|&class| nfa.complete(prospects.clone(), &|set| holds(set, class))).collect()
    };
    let mut complete = Vec::new();
    let end = (true, nfa.before_char(&[], |_| false));
    let (right, rights) = Dfa::explore(end, alphabet.len(), (budget, nfa.len()), |(_, prospects), class| {
        if class == 0 {
            complete.push(in_contexts(prospects));
        }
        let after = &complete[complete.len() - 1][context_of(class)];
        (false, nfa.before_char(after, |set| alphabet.holds(set, class)))
    })?;

    // The same questions come again and again.
    budget.spend(examples.len() * right.len() * nfa.len())?;
    let mut answers = vec![None; examples.len() * right.len() * (nfa.len() + 2)];
    let mut advance = |context: usize, r: usize, search: u16| {
        *answers[(context * right.len() + r) * (nfa.len() + 2) + usize::from(search)].get_or_insert_with(
            || {
                let (label, next) = Search::unpack(search).advance(nfa, &complete[r][context], delimiters);
                (if rights[r].0 { Label::Gap } else { label }, next.pack())
            },
        )
    };
    let (mut labels, mut advanced) = (Vec::new(), Vec::new());
    let start = (0, vec![Search::AtStart.pack(); right.len()]);
    let (left, _) =
        Dfa::explore(start, alphabet.len(), (budget, right.len()), |(context, searches), class| {
            if class == 0 {
                let row: Vec<Label>;
                (row, advanced) =
                    searches.iter().enumerate().map(|(r, &search)| advance(*context, r, search)).unzip();
                labels.push(row);
            }
            (context_of(class), (0..right.len()).map(|far| advanced[right.next(far, class)]).collect())
        })?;
    Bimachine::new(left, right, budget, |l, r| labels[l][r])
}
