//! The plain twin: look at every adjacent pair, merge the best, and start again.

use super::rule::Rule;
use crate::{PieceKind, Token, Vocab};

/// The merged tokens. Their positions count `units`.
pub(super) fn merge(vocab: &Vocab, rule: &Rule, piece: &str, units: &[Token]) -> Vec<Token> {
    // What two neighbours would become, and how soon: lower is sooner.
    let outcome = |left: &Token, right: &Token| -> Option<(f64, u32)> {
        let joined = || vocab.id(&piece.as_bytes()[units[left.start].start..units[right.end - 1].end]);
        match rule {
            Rule::Listed(list) => {
                let pairs = list.merges.iter().map(|merge| (merge.left, merge.right));
                let place =
                    *list.places.get_or_init(|| pairs.zip(0..).collect()).get(&(left.id, right.id))?;
                Some((place.into(), list.merges[place as usize].result))
            }
            Rule::Ranked => joined().map(|id| (id.into(), id)),
            Rule::Scored(pieces) => {
                let kind = |id: u32| pieces.kinds.get(id as usize).copied();
                let frozen = [left, right].iter().any(|token| kind(token.id) == Some(PieceKind::UserDefined));
                let id =
                    joined().filter(|&id| matches!(kind(id), Some(PieceKind::Normal | PieceKind::Unused)))?;
                (!frozen).then(|| (-f64::from(pieces.scores[id as usize]), id))
            }
        }
    };
    let mut tokens: Vec<Token> =
        (0..units.len()).map(|at| Token { id: units[at].id, start: at, end: at + 1 }).collect();
    loop {
        let candidates =
            (1..tokens.len()).filter_map(|at| Some((outcome(&tokens[at - 1], &tokens[at])?, at)));
        // Of equals, `min_by` gives the first, which is the leftmost.
        let Some(((_, id), at)) = candidates.min_by(|a, b| a.0.0.total_cmp(&b.0.0)) else { return tokens };
        let end = tokens.remove(at).end;
        tokens[at - 1] = Token { id, start: tokens[at - 1].start, end };
    }
}
