//! Keeps a dialogue's own text from becoming control tokens.

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use tok_pipeline::Tokenizer;

use crate::dialogue::role;
use crate::jinja::{Kind, Rendering};
use crate::json::Json;
use crate::{ChatOptions, Error, Warning};

/// What is done with a control token that a message spells out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    Allowed,
    /// A marker that the template looks for, such as `</think>`, is the assistant's own markup.
    AllowedToAssistant,
    Marker,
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
        if let Some(name) =
            options.allowed.iter().find(|&name| tokens.iter().all(|token| &token.content != name))
        {
            return Err(Error::UnknownToken(name.clone()));
        }
        let rule = |id, text: &String| match (tokenizer.is_special(id), options.markers.contains(&id)) {
            (false, false) => None,
            _ if options.allowed.contains(text) => Some(Rule::Allowed),
            (true, _) => Some(if options.allows_all { Rule::Allowed } else { Rule::Special }),
            _ if sought.iter().any(|string| string.contains(text)) => Some(Rule::AllowedToAssistant),
            _ => Some(Rule::Marker),
        };
        let spelled = tokens.iter().filter(|token| !token.content.trim().is_empty());
        let (patterns, rules): (Vec<_>, _) = spelled
            .clone()
            .filter_map(|token| Some((&token.content, rule(token.id, &token.content)?)))
            .unzip();
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns);
        let ids = || tokens.iter().map(|token| token.id);
        Ok(Self {
            added: ids().collect(),
            special: ids().filter(|&id| tokenizer.is_special(id)).collect(),
            markup: spelled.map(|token| token.content.clone()).collect(),
            end_of_sequence: tokenizer
                .spec()
                .metadata
                .roles
                .get("eos_token")
                .and_then(|end| tokenizer.token_to_id(end)),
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
        let (text, mut ranges) = (&rendering.text, Vec::new());
        // The whitespace at the edges is left to an added token that takes it, as it would be in any text.
        let mut distrust = |range: Range<usize>| {
            let start = range.end - text[range.clone()].trim_start().len();
            ranges.push(start..start + text[range].trim().len());
        };
        for (bytes, origin) in
            text.runs().filter(|(_, origin)| !matches!(origin.source.kind, Kind::Template | Kind::Word))
        {
            let mut done = bytes.start;
            for found in self.finder.find_iter(&text[bytes.clone()]) {
                let token = bytes.start + found.start()..bytes.start + found.end();
                let is_assistants =
                    origin.source.message.is_some_and(|at| role(&messages[at as usize]) == "assistant");
                match self.rules[found.pattern()] {
                    Rule::Special => warnings.push(Warning::SpecialTokenSplit(text[token].to_owned())),
                    Rule::Marker => {}
                    Rule::AllowedToAssistant if !is_assistants => {}
                    Rule::Allowed | Rule::AllowedToAssistant => {
                        distrust(std::mem::replace(&mut done, token.end)..token.start)
                    }
                }
            }
            distrust(done..bytes.end);
        }
        ranges
    }
}
