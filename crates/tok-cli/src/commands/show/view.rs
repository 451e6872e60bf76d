//! A text as one tokenizer sees it, ready to be drawn.

use std::ops::Range;

use anyhow::Result;
use tok::{EncodeOptions, Tokenizer};

pub struct View {
    pub name: String,
    pub count: usize,
    bytes: usize,
    /// The whole text, in order, with the template's tokens around it.
    pub stretches: Vec<Stretch>,
    /// The name of each stage, and the pieces after it.
    pub stages: Vec<(String, Vec<String>)>,
}

/// Text with the tokens that cover it: several where they share a character, and none where the text was dropped.
pub struct Stretch {
    pub text: String,
    /// Empty for a token that has no text of its own, which shows by its name.
    pub range: Range<usize>,
    pub tokens: Vec<(u32, String)>,
}

impl View {
    pub fn new(
        name: &str,
        tokenizer: &Tokenizer,
        text: &str,
        options: &EncodeOptions,
        stages: bool,
    ) -> Result<Self> {
        let encoding = tokenizer.encode_full(text, options)?;
        let (mut stretches, mut done) = (Vec::<Stretch>::new(), 0);
        let dropped = |range: Range<usize>| {
            (!range.is_empty()).then(|| Stretch {
                text: text[range.clone()].to_owned(),
                range,
                tokens: Vec::new(),
            })
        };
        let mask = encoding.special_tokens_mask();
        let last_own = mask.iter().rposition(|from_template| !from_template).unwrap_or(0);
        for (at, (&id, span)) in encoding.ids().iter().zip(encoding.offsets()).enumerate() {
            let token = (id, tokenizer.id_to_token(id).unwrap_or_default());
            let start = if mask[at] && at > last_own { text.len() } else { span.start };
            match stretches.last_mut() {
                Some(last) if !span.is_empty() && span.start < done => {
                    last.text += &text[done..span.end.max(done)];
                    last.range.end = span.end.max(done);
                    last.tokens.push(token);
                }
                _ => {
                    stretches.extend(dropped(done..start));
                    let shown = if mask[at] { token.1.clone() } else { text[span.clone()].to_owned() };
                    stretches.push(Stretch { text: shown, range: span.clone(), tokens: vec![token] });
                }
            }
            done = done.max(start).max(span.end);
        }
        stretches.extend(dropped(done..text.len()));

        let mut stages = if stages { tokenizer.stages(text, options)? } else { Vec::new() };
        if !stages.is_empty() {
            stages.push(("ids".into(), encoding.ids().iter().map(u32::to_string).collect()));
        }
        Ok(Self { name: name.to_owned(), count: encoding.len(), bytes: text.len(), stretches, stages })
    }

    pub fn bytes_per_token(&self) -> f64 {
        self.bytes as f64 / self.count.max(1) as f64
    }
}
