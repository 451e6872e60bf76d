//! Constrained output through [llguidance], whose vocabulary comes from a tokenizer's own token bytes.

use std::sync::Arc;

pub use llguidance;
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, TokEnv, TokRxInfo, TokTrie};
use llguidance::{Matcher, ParserFactory};
use serde_json::{Value, json};
use tok_batch::generate::{LogitsHook, ModelError};
use tok_pipeline::Tokenizer;

use crate::{Error, Options};

/// The keys beside `schema` in OpenAI's `json_schema`.
const WRAPPER: [&str; 3] = ["name", "description", "strict"];

/// A tokenizer as llguidance's vocabulary, for any engine. `vocab_size` is the model's number of logits, which may be
/// more than the tokenizer's. No special token, nor the unknown one, can be part of a constrained text.
///
/// # Errors
/// [`Error::Request`] if there is no end token among those ids, since a finished text couldn't end.
pub fn vocabulary(tokenizer: &Tokenizer, vocab_size: usize, end_tokens: &[u32]) -> Result<TokEnv, Error> {
    let ends: Vec<u32> = end_tokens.iter().copied().filter(|&id| (id as usize) < vocab_size).collect();
    let &first =
        ends.first().ok_or_else(|| Error::Request("json_schema and regex need an end token".into()))?;
    let (marker, unknown) = (TokTrie::SPECIAL_TOKEN_MARKER, tokenizer.spec().model.unknown());
    let bytes = |id: u32| match tokenizer.token_bytes(id).unwrap_or_default() {
        _ if tokenizer.is_special(id) || ends.contains(&id) || Some(id) == unknown => {
            [&[marker], tokenizer.id_to_token(id).unwrap_or_else(|| format!("<[{id}]>")).as_bytes()].concat()
        }
        // That byte is in no text.
        bytes if bytes.contains(&marker) => Vec::new(),
        bytes => bytes.to_vec(),
    };
    let words: Vec<Vec<u8>> = (0..vocab_size as u32).map(bytes).collect();
    let trie = TokTrie::from(&TokRxInfo::new(vocab_size as u32, first), &words).with_eos_tokens(&ends);
    Ok(Arc::new(ApproximateTokEnv::new(trie)))
}

/// What the requests share, for the end tokens that were last used.
#[derive(Default)]
pub(crate) struct Constraints(Option<(Vec<u32>, ParserFactory)>);

impl Constraints {
    pub fn hook(
        &mut self,
        tokenizer: &Tokenizer,
        vocab_size: usize,
        end_tokens: &[u32],
        options: &Options,
    ) -> Result<Option<Box<dyn LogitsHook>>, Error> {
        let key = if options.regex.is_some() { "regex" } else { "json_schema" };
        let fault = |why: &dyn std::fmt::Display| Error::Request(format!("{key}: {why:#}"));
        let grammar = match (&options.regex, &options.json_schema) {
            (Some(regex), _) => TopLevelGrammar::from_regex(regex),
            (_, Some(schema)) => schema_grammar(serde_json::from_str(schema).map_err(|it| fault(&it))?)
                .map_err(|it| fault(&it))?,
            _ => return Ok(None),
        };
        let (_, factory) = match &mut self.0 {
            Some(known) if known.0 == end_tokens => known,
            other => {
                let made = ParserFactory::new_simple(&vocabulary(tokenizer, vocab_size, end_tokens)?);
                let mut factory = made.map_err(|it| fault(&it))?;
                factory.quiet().limits_mut().verbose_errors = false;
                other.insert((end_tokens.to_vec(), factory))
            }
        };
        let mut matcher = Matcher::new(Ok(factory.create_parser(grammar).map_err(|it| fault(&it))?));
        // Such as a keyword that it would ignore, after which a result might not validate.
        if let Some(warning) = matcher.grammar_warnings().first() {
            return Err(fault(warning));
        }
        Ok(Some(Box::new(Constraint { matcher, consumed: Vec::new(), end_tokens: end_tokens.to_vec() })))
    }
}

/// Unless the schema says otherwise, JSON gets no optional whitespace, of which a small model may write no end.
fn schema_grammar(mut schema: Value) -> Result<TopLevelGrammar, String> {
    // OpenAI wraps a schema in an object with its name. JSON Schema has neither keyword, and would allow anything.
    if let Some(inner) = schema.get_mut("schema") {
        schema = inner.take();
    } else if schema.get("name").is_some()
        && schema.as_object().is_some_and(|keys| keys.keys().all(|key| WRAPPER.contains(&&**key)))
    {
        return Err("it has a name, and no schema".to_owned());
    }
    let mut schema = if schema == true { json!({}) } else { schema };
    keep_numbers_exact(&mut schema, "")?;
    if let Some(keys) = schema.as_object_mut() {
        let compact = json!({"whitespace_flexible": false, "item_separator": ", ", "key_separator": ": "});
        keys.entry("x-guidance").or_insert(compact);
    }
    Ok(TopLevelGrammar::from_json_schema(schema))
}

/// llguidance holds numbers as 64-bit floats, which round larger integers. A bound that is further out, such as that of
/// a 64-bit integer, moves in to where they are exact. `keyword` is the one that the value is under.
fn keep_numbers_exact(value: &mut Value, keyword: &str) -> Result<(), String> {
    const EXACT: i64 = (1 << 53) - 1;
    let is_literal = matches!(keyword, "const" | "enum");
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| keep_numbers_exact(item, keyword)),
        Value::Object(fields) => fields.iter_mut().try_for_each(|(key, inner)| match &**key {
            _ if is_literal => keep_numbers_exact(inner, keyword),
            _ if matches!(keyword, "properties" | "$defs" | "definitions") => keep_numbers_exact(inner, ""),
            "default" | "examples" => Ok(()),
            key => keep_numbers_exact(inner, key),
        }),
        Value::Number(number) => {
            match (keyword, number.as_f64().filter(|it| it.abs() > EXACT as f64)) {
                ("maximum" | "exclusiveMaximum", Some(0.0..)) => *number = EXACT.into(),
                ("minimum" | "exclusiveMinimum", Some(..0.0)) => *number = (-EXACT).into(),
                (_, Some(_)) if is_literal || keyword.ends_with("imum") || keyword == "multipleOf" => {
                    return Err(format!(
                        "{keyword} has {number}, and only numbers up to {EXACT} can be enforced exactly"
                    ));
                }
                _ => {}
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

struct Constraint {
    matcher: Matcher,
    consumed: Vec<u32>,
    end_tokens: Vec<u32>,
}

impl LogitsHook for Constraint {
    fn apply(&mut self, _: &[u32], generated: &[u32], logits: &mut [f32]) -> Result<(), ModelError> {
        // Contrastive search shows its end token to the model before it finishes.
        if generated.last().is_some_and(|last| self.end_tokens.contains(last)) {
            return Ok(());
        }
        // Beams take turns with one matcher.
        let shared = self.consumed.iter().zip(generated).take_while(|(a, b)| a == b).count();
        if shared < self.consumed.len() {
            self.matcher.rollback(self.consumed.len() - shared)?;
        }
        if shared < generated.len() {
            self.matcher.consume_tokens(&generated[shared..])?;
        }
        generated.clone_into(&mut self.consumed);

        let allowed = self.matcher.compute_mask_or_eos()?;
        // The constraint wins over a ban, as when `min_new_tokens` is more than it allows.
        let has_choice = (0..).zip(&*logits).any(|(id, logit)| allowed.is_allowed(id) && logit.is_finite());
        for (id, logit) in (0..).zip(logits) {
            *logit = match allowed.is_allowed(id) {
                true if has_choice => *logit,
                true => 0.0,
                false => f32::NEG_INFINITY,
            };
        }
        Ok(())
    }
}
