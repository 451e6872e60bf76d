//! The round trip that a grammar must pass: messages are rendered, and must be parsed back whole.

use std::sync::Arc;

use super::grammar::Grammar;
use super::layout::Layout;
use super::regions::Regions;
use super::samples::{self, CONTENT, HARD_ARGUMENTS, NAMES, REASONING, Sampler, answer, one_argument};
use crate::json::Json;
use crate::{Problem, Reply, Tools};

pub fn check(grammar: &Arc<Grammar>, layout: &Layout, sampler: &Sampler<'_>) -> Result<(), String> {
    let reasoning = format!("{REASONING} \"a\" < b.\n\nSo: {{é}}");
    let content = format!("{CONTENT}, f(x=1), g(2).\n\n  - [{{\"é\": '\\n'}}] <i>");
    let hard = Json::parse("", HARD_ARGUMENTS).unwrap_or_default();
    let calls = [vec![], vec![hard.clone()], vec![Json::Object(Vec::new())], vec![one_argument(), hard]];
    for mode in &sampler.in_each_mode()[..2] {
        for arguments in calls.iter().take(if layout.calls().is_some() { calls.len() } else { 1 }) {
            for (reasoning, content) in
                [("", ""), ("", &*content), (&*reasoning, ""), (&*reasoning, &*content)]
            {
                let is_empty = content.is_empty() && arguments.is_empty();
                let Some(turn) = mode.turn(answer(reasoning, content, arguments)).filter(|_| !is_empty)
                else {
                    continue;
                };
                let written = |text, word| if turn.contains(word) { text } else { "" };
                let arguments = &arguments
                    [..NAMES.iter().take(arguments.len()).take_while(|name| turn.contains(**name)).count()];
                let reply = read(grammar, layout, &turn);
                if !is_same(&reply, written(reasoning, REASONING), written(content, CONTENT), arguments) {
                    return Err(format!(
                        "the chat template writes {turn:?}, which doesn't come back as it was"
                    ));
                }
            }
        }
    }
    Ok(())
}

fn read(grammar: &Arc<Grammar>, layout: &Layout, turn: &str) -> Reply {
    let start = grammar
        .anchor
        .all(turn, 0)
        .next()
        .filter(|_| !layout.anchors.is_empty())
        .map_or(0, |found| found.bytes.end);
    let mut regions =
        Regions::new(grammar.clone(), Tools(Arc::new(samples::tools())), turn[start..].to_owned(), &[]);
    let mut reply = Reply::default();
    regions.advance(true).iter().for_each(|delta| reply.push(delta));
    reply
}

fn is_same(reply: &Reply, reasoning: &str, content: &str, arguments: &[Json]) -> bool {
    let texts = (reply.reasoning.trim(), reply.content.trim());
    // Some templates write the words beside a call as reasoning.
    let is_plan = reasoning.is_empty() && !arguments.is_empty() && texts == (content, "");
    let is_call = |(at, call): (usize, &crate::Call)| {
        call.name == NAMES[at]
            && Json::parse("", &call.arguments)
                .is_ok_and(|read| sorted(read) == sorted(arguments[at].clone()))
    };
    (texts == (reasoning, content) || is_plan)
        && reply.calls.len() == arguments.len()
        && reply.calls.iter().enumerate().all(is_call)
        // A template may leave the last turn open.
        && reply.problems.iter().all(|problem| *problem == Problem::CutOff)
}

/// Some templates sort the keys.
fn sorted(value: Json) -> Json {
    let Json::Object(mut fields) = value else { return value };
    fields.sort_by(|a, b| a.0.cmp(&b.0));
    Json::Object(fields.into_iter().map(|(key, value)| (key, sorted(value))).collect())
}
