//! Keeps a dialogue's own text from becoming control tokens.

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use tok_jinja::{Kind, Rendering};
use tok_pipeline::Tokenizer;

use crate::dialogue::role;
use crate::json::Json;
use crate::{ChatOptions, Error, Warning};

/// What is done with a control token that a message spells out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    /// It stays a token.
    Allowed,
    /// A marker that the template looks for, such as `</think>`, is the assistant's own markup.
    AllowedToAssistant,
    /// It is encoded as text.
    Marker,
    /// It is encoded as text, with a warning.
    Special,
}

/// A tokenizer's added tokens, and which of them a message may produce.
pub struct Controls {
    added: HashSet<u32>,
    special: HashSet<u32>,
    /// The text of the added tokens that aren't whitespace.
    markup: Vec<String>,
    pub end_of_sequence: Option<u32>,
    finder: AhoCorasick,
    /// For each pattern of the finder.
    rules: Vec<Rule>,
}

impl Controls {
    pub fn new(tokenizer: &Tokenizer, options: &ChatOptions, sought: &[&String]) -> Result<Self, Error> {
        let tokens = &tokenizer.spec().added_tokens;
        let is_added = |name: &String| tokens.iter().any(|token| &token.content == name);
        if let Some(name) = options.allowed.iter().find(|name| !is_added(name)) {
            return Err(Error::UnknownToken(name.clone()));
        }
        let rule_of = |id, text: &String| match (tokenizer.is_special(id), options.markers.contains(&id)) {
            (false, false) => None,
            _ if options.allowed.contains(text) => Some(Rule::Allowed),
            (true, _) if options.allows_all => Some(Rule::Allowed),
            (true, _) => Some(Rule::Special),
            _ if sought.iter().any(|string| string.contains(text)) => Some(Rule::AllowedToAssistant),
            _ => Some(Rule::Marker),
        };
        let markup = tokens.iter().filter(|token| !token.content.trim().is_empty());
        let controlled =
            markup.clone().filter_map(|token| Some((&token.content, rule_of(token.id, &token.content)?)));
        let (patterns, rules): (Vec<_>, _) = controlled.unzip();
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns);
        let ids = || tokens.iter().map(|token| token.id);
        let end_token = tokenizer.spec().metadata.roles.get("eos_token");
        Ok(Self {
            added: ids().collect(),
            special: ids().filter(|&id| tokenizer.is_special(id)).collect(),
            markup: markup.map(|token| token.content.clone()).collect(),
            end_of_sequence: end_token.and_then(|token| tokenizer.token_to_id(token)),
            finder: finder.map_err(|error| Error::Template(format!("too many special tokens: {error}")))?,
            rules,
        })
    }

    pub fn is_added(&self, id: u32) -> bool {
        self.added.contains(&id)
    }

    pub fn is_special(&self, id: u32) -> bool {
        self.special.contains(&id)
    }

    pub fn any_added_in(&self, text: &str) -> bool {
        self.markup.iter().any(|token| text.contains(token))
    }

    /// The ranges of the text in which no control token may match, in order.
    pub fn untrusted(
        &self,
        rendering: &Rendering,
        messages: &[Json],
        warnings: &mut Vec<Warning>,
    ) -> Vec<Range<usize>> {
        let text = rendering.text();
        let mut ranges = Vec::new();
        for (bytes, provenance) in rendering.runs() {
            let source = provenance.source;
            if matches!(source.kind, Kind::Template | Kind::Word) {
                continue;
            }
            let is_assistants =
                || source.message.is_some_and(|at| role(&messages[at as usize]) == "assistant");
            let mut start = bytes.start;
            for found in self.finder.find_iter(&text[bytes.clone()]) {
                let token = bytes.start + found.start()..bytes.start + found.end();
                match self.rules[found.pattern()] {
                    Rule::Special => warnings.push(Warning::SpecialTokenSplit(text[token].to_owned())),
                    Rule::Marker => {}
                    Rule::AllowedToAssistant if !is_assistants() => {}
                    Rule::Allowed | Rule::AllowedToAssistant => {
                        ranges.push(trimmed(text, start..token.start));
                        start = token.end;
                    }
                }
            }
            ranges.push(trimmed(text, start..bytes.end));
        }
        ranges
    }
}

/// A range without the whitespace at its edges. That is left to an added token that takes it, as it would be in any text.
fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_start().len();
    start..start + text[range].trim().len()
}
