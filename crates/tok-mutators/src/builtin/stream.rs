//! The mutators that change the number of episodes.

use super::scope::{DROP_TOOL_CALLS, PRESERVE_CONTEXT, would_drop_tool_calls};
use crate::example::header_of;
use crate::mutator::flagged;
use crate::{Entry, Examples, Mutator, Stage, TeacherMutator, episodes};

pub fn entries() -> Vec<Entry> {
    vec![
        Entry::new(
            "flatten",
            "Makes each turn an episode whose text is the conversation so far.",
            |arguments| {
                let labels = arguments.flag("labels")?;
                Ok(Mutator::teacher(Flatten { labels, may_drop_calls: arguments.flag(DROP_TOOL_CALLS)? }))
            },
        )
        .parameter("labels", Some("true"), "include the earlier labels")
        .parameter(DROP_TOOL_CALLS, Some("false"), "leave earlier tool calls out instead of failing"),
        Entry::new("last_turn", "Makes each turn an episode with no history.", |arguments| {
            Ok(Mutator::teacher(LastTurn { preserve_context: arguments.flag(PRESERVE_CONTEXT)? }))
        })
        .parameter(PRESERVE_CONTEXT, Some("true"), "put the context before every turn"),
        Entry::new("sample", "Keeps a random share of the episodes.", |arguments| {
            Ok(Mutator::teacher(Sample { rate: arguments.probability("rate")? }))
        })
        .parameter("rate", None, "the chance that an episode is kept"),
        Entry::new("stitch", "Joins consecutive episodes into one.", |arguments| {
            match arguments.get("count")? {
                0 => Err(arguments.invalid("count must be at least 1")),
                count => Ok(Mutator::teacher(Stitch { count })),
            }
        })
        .parameter("count", Some("2"), "how many to join"),
    ]
}

struct Flatten {
    labels: bool,
    may_drop_calls: bool,
}

impl TeacherMutator for Flatten {
    fn mutate<'a>(&'a self, examples: Examples<'a>, stage: Stage) -> Examples<'a> {
        // Each line of the history has its newline after it.
        let (mut history, mut episode, mut rng) = (String::new(), 0, stage.rng(0));
        let mut follows_calls = false;
        Box::new(examples.map_while(move |(mut example, starts)| {
            if follows_calls && !starts && !self.may_drop_calls {
                stage.fail(would_drop_tool_calls("flatten"));
                return None;
            }
            follows_calls = example.uses_tools();
            if starts {
                history.clear();
                (rng, episode) = (stage.rng(episode), episode + 1);
            }
            if !(example.text.is_empty() && example.is_silent()) {
                history.push_str(&example.text);
                history.push('\n');
            }
            if !starts {
                example.text = history.strip_suffix('\n').unwrap_or_default().to_owned();
            }
            if let Some(label) = rng.choose(&example.labels).filter(|_| self.labels) {
                history.push_str(label);
                history.push('\n');
            }
            Some((example, true))
        }))
    }
}

struct LastTurn {
    preserve_context: bool,
}

impl TeacherMutator for LastTurn {
    fn mutate<'a>(&'a self, examples: Examples<'a>, _: Stage) -> Examples<'a> {
        let mut context = String::new();
        Box::new(examples.map(move |(mut example, starts)| {
            if starts {
                example.text[..example.last_line_start()].clone_into(&mut context);
            } else if self.preserve_context {
                example.text.insert_str(0, &context);
            }
            (example, true)
        }))
    }
}

struct Sample {
    rate: f64,
}

impl TeacherMutator for Sample {
    fn mutate<'a>(&'a self, examples: Examples<'a>, stage: Stage) -> Examples<'a> {
        let (mut keep, mut episode) = (false, 0);
        Box::new(examples.filter(move |&(_, starts)| {
            if starts {
                (keep, episode) = (stage.rng(episode).chance(self.rate), episode + 1);
            }
            keep
        }))
    }
}

struct Stitch {
    count: usize,
}

impl TeacherMutator for Stitch {
    fn mutate<'a>(&'a self, examples: Examples<'a>, _: Stage) -> Examples<'a> {
        let mut episodes = episodes(examples);
        let stitched = std::iter::from_fn(move || {
            let mut whole = episodes.next()?;
            let header = header_of(&whole).cloned();
            let mut system = header.as_ref().map(|header| header.system.clone()).unwrap_or_default();
            for mut next in episodes.by_ref().take(self.count - 1) {
                // A new system prompt takes effect where its dialogue starts.
                let own = header_of(&next).map(|header| header.system.clone()).unwrap_or_default();
                if !own.is_empty() && own != system {
                    next[0].extras_mut().before.splice(..0, own.clone());
                    system = own;
                }
                whole.append(&mut next);
            }
            whole.iter_mut().for_each(|example| example.header.clone_from(&header));
            Some(whole)
        });
        Box::new(stitched.flat_map(flagged))
    }
}
