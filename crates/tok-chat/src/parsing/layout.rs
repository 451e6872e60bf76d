//! How a chat template lays out a reply, learnt from [samples](super::samples) with and without each part.
//!
//! ```text
//! <|im_start|>assistant\n <think>\n REASONING \n</think>\n\n CONTENT \n<tool_call>\n CALL \n</tool_call><|im_end|>\n
//! [------ anchor -------] [-------]           [------------]         [------------]
//!                         Start to            Reasoning to            Content to
//!                         Reasoning           Content                 Calls
//! ```

use super::call_layout::{CallLayout, inner_tags};
use super::glue::{Atom, Glue, shared_start};
use super::samples::{self, CONTENT, FOLLOW_UP, REASONING, RESULT, Sampler, answer, one_argument};
use crate::markup::Markup;
use crate::template::Ending;

/// What glue stands between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Start,
    Reasoning,
    Content,
    Calls,
    End,
}

pub struct Layout {
    /// What a prompt has just before the reply: one after a question, and perhaps another after a tool's result.
    pub anchors: Vec<Glue>,
    /// What prompts have of the reply, the usual one first.
    pub begun: Vec<Glue>,
    joints: Vec<(Part, Part, Glue)>,
    /// Whether the reasoning's tags are only known from prompts, or from what the template looks for.
    pub is_reasoning_guessed: bool,
    pub calls: Result<Option<CallLayout>, String>,
    /// Where no tag marks a call: the template's tokens that no sample has. A model may put one before or after a
    /// call, as Llama does `<|python_tag|>` and `<|eom_id|>`.
    pub unplaced: Vec<String>,
    /// The tags with which a whole reply ends.
    pub ends: Vec<String>,
}

impl Layout {
    pub fn of(sampler: &Sampler<'_>) -> Result<Self, String> {
        let plain = sampler.render(&[answer("", CONTENT, &[])], &Ending::Closed);
        if !plain.map_err(|error| format!("a plain dialogue fails: {error}"))?.contains(CONTENT) {
            return Err("the chat template doesn't write an answer as it is".to_owned());
        }
        let mut layout = Self {
            anchors: Vec::new(),
            begun: Vec::new(),
            joints: Vec::new(),
            is_reasoning_guessed: false,
            calls: CallLayout::of(sampler),
            unplaced: Vec::new(),
            ends: Vec::new(),
        };
        let has_calls = matches!(layout.calls, Ok(Some(_)));
        layout.learn(sampler, has_calls);
        if has_calls {
            layout.learn(&sampler.after_a_result(), false);
        }
        if layout.before(Part::Reasoning).next().is_none() {
            layout.guess_reasoning(sampler);
        }
        let is_marked =
            |(_, glue): (Part, &Glue)| layout.calls().is_some_and(|calls| glue.then(&calls.head).has_tag());
        if has_calls && !layout.before(Part::Calls).any(is_marked) {
            let is_unplaced =
                |tag: &&String| layout.joints.iter().flat_map(|it| it.2.tags()).all(|known| known != *tag);
            layout.unplaced = sampler.renderer.unseen_tags.iter().filter(is_unplaced).cloned().collect();
        }
        layout.find_ends(sampler);
        Ok(layout)
    }

    pub fn between(&self, from: Part, to: Part) -> impl Iterator<Item = &Glue> {
        self.joints.iter().filter(move |it| (it.0, it.1) == (from, to)).map(|it| &it.2)
    }

    /// The glue before a part, each with the part that it follows.
    pub fn before(&self, to: Part) -> impl Iterator<Item = (Part, &Glue)> {
        self.joints.iter().filter(move |it| it.1 == to).map(|it| (it.0, &it.2))
    }

    pub fn calls(&self) -> Option<&CallLayout> {
        self.calls.as_ref().ok()?.as_ref()
    }

    fn add(&mut self, from: Part, to: Part, glue: Glue) {
        let joint = (from, to, glue);
        if !self.joints.contains(&joint) {
            self.joints.push(joint);
        }
    }

    /// Adds what the answers after one history show.
    fn learn(&mut self, sampler: &Sampler<'_>, with_calls: bool) {
        let markup = &sampler.settings.markup;
        let call = [one_argument()];
        let mut answers = vec![answer("", CONTENT, &[]), answer(REASONING, CONTENT, &[])];
        if with_calls {
            let texts = [("", ""), (REASONING, ""), ("", CONTENT), (REASONING, CONTENT)];
            answers.extend(texts.map(|(reasoning, content)| answer(reasoning, content, &call)));
        }
        let modes = sampler.in_each_mode();
        let prompts = Vec::from_iter(modes.iter().filter_map(Sampler::prompt));
        let turns = Vec::from_iter(
            modes.iter().flat_map(|mode| answers.iter().filter_map(|it| mode.turn(it.clone()))),
        );
        let Some(first) = turns.first() else { return };

        let shared =
            turns.iter().chain(&prompts).map(|text| shared_start(first, text, markup)).min().unwrap_or(0);
        let known =
            self.anchors.first().map(Glue::text).and_then(|it| Some(first[..shared].rfind(&it)? + it.len()));
        let gap = known.map_or_else(
            || without_open_tag(&first[..shared], &turns, &prompts, sampler),
            |end| &first[..end],
        );
        let anchor = known.and(self.anchors.first().cloned()).unwrap_or_else(|| anchor(gap, &turns, markup));
        for prompt in &prompts {
            let begun = Glue::new(
                prompt
                    .rsplit(&anchor.text())
                    .next()
                    .filter(|_| !anchor.is_blank())
                    .unwrap_or(&prompt[gap.len()..]),
                markup,
            );
            if !self.begun.contains(&begun) {
                self.begun.push(begun);
            }
        }
        if !anchor.is_blank() && !self.anchors.contains(&anchor) {
            self.anchors.push(anchor);
        }
        turns.iter().for_each(|turn| self.add_joints(&turn[gap.len()..], markup));
    }

    fn add_joints(&mut self, turn: &str, markup: &Markup) {
        let core = self.calls().map(|calls| (Part::Calls, calls.core.as_str()));
        let parts = [(Part::Reasoning, REASONING), (Part::Content, CONTENT)].into_iter().chain(core);
        let mut found =
            Vec::from_iter(parts.filter_map(|(part, word)| Some((turn.find(word)?, word.len(), part))));
        found.sort_by_key(|(start, ..)| *start);
        // The sample's call is written otherwise here, so its text would pass for glue.
        if turn.contains(samples::VALUES[0]) && found.iter().all(|(.., part)| *part != Part::Calls) {
            return;
        }
        let (mut from, mut done) = (Part::Start, 0);
        for (start, length, mut part) in found.into_iter().chain([(turn.len(), 0, Part::End)]) {
            let glue = Glue::new(&turn[done..start], markup);
            // gpt-oss writes the words beside a call as reasoning.
            if part == Part::Content
                && !glue.is_blank()
                && self.between(from, Part::Reasoning).any(|it| *it == glue)
            {
                part = Part::Reasoning;
            }
            self.add(from, part, glue);
            (from, done) = (part, start + length);
        }
    }

    /// Some templates never write reasoning, though their models do. They cut it off an earlier answer at its closing
    /// tag, or have both tags in a prompt that asks for none.
    fn guess_reasoning(&mut self, sampler: &Sampler<'_>) {
        let markup = &sampler.settings.markup;
        let cuts_at = |tag: &&String| {
            let earlier =
                [answer("", &format!("{REASONING}{tag}{CONTENT}"), &[]), samples::question(FOLLOW_UP)];
            let text = sampler.render(&earlier, &Ending::GenerationPrompt).unwrap_or_default();
            Glue::new(tag, markup).has_tag() && text.contains(CONTENT) && !text.contains(REASONING)
        };
        let sought = sampler.renderer.template.jinja.sought().iter().find(cuts_at).map(|tag| tag.trim());
        let pair = self.begun.iter().find(|it| it.solid().count() == 2 && it.tags().count() == 2);
        let Some(close) = sought.or(pair.and_then(|pair| pair.tags().nth(1))).map(String::from) else {
            return;
        };
        let prompted = self.begun.iter().find_map(|it| it.tags().next().filter(|tag| *tag != close));
        let open =
            prompted.map(String::from).or_else(|| close.contains('/').then(|| close.replacen('/', "", 1)));
        self.is_reasoning_guessed = true;
        self.add(Part::Start, Part::Reasoning, Glue::new(&open.unwrap_or_default(), markup));
        self.add(Part::Reasoning, Part::Content, Glue::new(&close, markup));
    }

    fn find_ends(&mut self, sampler: &Sampler<'_>) {
        let markup = &sampler.settings.markup;
        let inner = self.calls().map(|calls| inner_tags(calls, markup)).unwrap_or_default();
        let is_inner = |tag: &str| {
            let mut glues = self.joints.iter().filter(|it| it.0 != Part::Calls && it.1 != Part::End);
            inner.iter().any(|it| it == tag) || glues.any(|it| it.2.tags().any(|known| known == tag))
        };
        let mut ends = [sampler.usual_ends(), self.unplaced.clone()].concat();
        for glue in self.between(Part::Content, Part::End) {
            ends.extend(
                glue.tags().filter(|tag| !is_inner(tag)).chain(glue.tags().next_back()).map(String::from),
            );
        }
        let after_calls = self.between(Part::Calls, Part::End).filter_map(|glue| glue.tags().next_back());
        ends.extend(after_calls.filter(|tag| !is_inner(tag)).map(String::from));

        // A turn may end otherwise once another follows, and some models end theirs by starting the next.
        let continued = |further: [_; 2], from: &str, to: &str| {
            let text = sampler.render(&further, &Ending::GenerationPrompt).ok()?;
            Some(Glue::new(text.split_once(from)?.1.split_once(to)?.0, markup))
        };
        let before_question =
            continued([answer("", CONTENT, &[]), samples::question(FOLLOW_UP)], CONTENT, FOLLOW_UP);
        let before_result = self.calls().and_then(|calls| {
            let is_open = calls.last.tags().all(|tag| !ends.iter().any(|end| end == tag));
            continued([answer("", "", &[one_argument()]), samples::result(0)], &calls.core, RESULT)?
                .after(&calls.last)
                .filter(|_| is_open)
        });
        for glue in before_question.into_iter().chain(before_result).map(|glue| glue.through(Atom::is_tag)) {
            let Some(tag) = glue.tags().next().map(String::from) else { continue };
            if self.between(Part::Content, Part::End).flat_map(Glue::tags).all(|known| known != tag) {
                ends.push(tag);
                self.add(Part::Content, Part::End, glue);
            }
        }
        ends.retain(|end| !end.trim().is_empty());
        ends.sort_unstable();
        ends.dedup();
        self.ends = ends;
    }
}

/// Where every prompt opens the reasoning, what they all share ends with a tag that belongs to the reply. A plain answer
/// then starts by closing it.
fn without_open_tag<'a>(
    gap: &'a str,
    turns: &[String],
    prompts: &[String],
    sampler: &Sampler<'_>,
) -> &'a str {
    let glue = |text: &str| Glue::new(text, &sampler.settings.markup);
    let first_atom = |text: &String| glue(&text[gap.len()..]).solid().next().cloned();
    let Some(close) = turns.first().and_then(first_atom).filter(Atom::is_tag) else { return gap };
    let closes_reasoning = match turns.iter().find(|turn| turn.contains(REASONING)) {
        Some(turn) => turn[gap.len()..].trim_start().starts_with(REASONING),
        None => sampler.renderer.template.jinja.sought().iter().any(|it| it.trim() == close.text()),
    };
    let is_open = closes_reasoning && prompts.iter().filter_map(first_atom).all(|atom| atom == close);
    let shared = glue(gap);
    match shared.solid().next_back() {
        Some(Atom::Tag(open)) if is_open && shared.tags().count() > 1 => {
            &gap[..gap.rfind(open).unwrap_or(gap.len())]
        }
        _ => gap,
    }
}

/// The shortest end of the text before a reply that starts with a tag, and that no reply has in it.
fn anchor(gap: &str, turns: &[String], markup: &Markup) -> Glue {
    let Glue(atoms) = Glue::new(gap, markup);
    let mut endings =
        (0..atoms.len()).rev().filter(|&at| atoms[at].is_tag()).map(|at| Glue(atoms[at..].to_vec()));
    let is_distinct =
        |ending: &Glue| turns.iter().all(|turn| !turn[gap.len()..].contains(ending.text().trim_end()));
    let longest = endings.clone().take(2).last();
    endings.find(is_distinct).or(longest).unwrap_or(Glue(atoms.clone()))
}
