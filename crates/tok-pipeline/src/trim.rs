//! `trim_offsets`: takes the spaces at a token's edges out of its span.

mod edges;

use std::ops::Range;

pub(crate) use self::edges::Edges;
use self::edges::is_space;
use crate::Tokenizer;
use crate::spec::Trim;

/// Whether a source character can have become a space. A space that the pipeline added has no width to trim.
fn can_become_space(c: &char) -> bool {
    is_space(c) || c.is_control() || matches!(c, '\u{200B}'..='\u{200F}' | '▁' | '\u{FEFF}' | '\u{FFFD}')
}

impl Tokenizer {
    pub(crate) fn trim_offsets(&self, trim: Trim, text: &str, ids: &[u32], spans: &mut [Range<usize>]) {
        let (added, unknown) = (&self.inner.engine.added, self.spec().model.unknown());
        let all_edges = self.inner.space_edges.get_or_init(|| {
            let varies = |id| added.get(id).is_some_and(|token| token.lstrip || token.rstrip);
            let edges = |id| Edges::of(&self.id_to_token(id).unwrap_or_default(), varies(id));
            (0..self.vocab_size() as u32).map(edges).collect()
        });
        for (at, (&id, span)) in ids.iter().zip(&mut *spans).enumerate() {
            let mut edges = all_edges.get(id as usize).copied().unwrap_or_default();
            // The model gives the unknown token too, and then it took no whitespace.
            if edges.varies
                && let Some(token) = added.get(id)
                && (Some(id) != unknown || text[span.clone()].contains(&token.content))
            {
                let was_taken = |c: char| can_become_space(&c) && !token.content.contains(c);
                edges = Edges::of(&text[span.clone()].replace(was_taken, " "), false);
            }
            if trim == Trim::KeepPrefixSpace && edges.leading == 1 && (at == 0 || span.start == 0) {
                edges.leading = 0;
            }
            if edges.leading > 0 && edges.is_blank {
                span.start = span.end;
            } else if edges.leading > 0 {
                let spaces = text[span.clone()].chars().take(edges.leading.into());
                span.start += spaces.take_while(can_become_space).map(char::len_utf8).sum::<usize>();
            }
            if edges.trailing > 0 {
                let spaces = text[span.clone()].chars().rev().take(edges.trailing.into());
                span.end -= spaces.take_while(can_become_space).map(char::len_utf8).sum::<usize>();
            }
        }
        // An added space shares a character with the next token, and must not have been trimmed past its start.
        let mut next_start = usize::MAX;
        for span in spans.iter_mut().rev() {
            if span.start > next_start {
                *span = next_start..if span.start == span.end { next_start } else { span.end };
            }
            next_start = span.start;
        }
    }
}
