//! From a chat template's [`Layout`] to the patterns of a [`Grammar`].

use std::cmp::Reverse;
use std::sync::Arc;

use super::call_layout::{CallLayout, inner_tags};
use super::glue::{Atom, Glue, Side, any_of};
use super::grammar::{Field, Grammar, Reader, Role};
use super::layout::{Layout, Part};
use super::pattern::Pattern;
use super::samples::Sampler;
use super::{proof, standard};
use crate::json::Json;
use crate::markup::Markup;

/// The grammar of the template's replies, once samples have come back whole through it.
pub fn derive(layout: &Layout, sampler: &Sampler<'_>) -> Result<Arc<Grammar>, String> {
    let markup = &sampler.settings.markup;
    let patterns = Patterns { layout, markup };
    let mut grammar = standard::read(&patterns.without_calls(), markup, layout.ends.clone())?;
    if let Some(calls) = layout.calls.as_ref()? {
        // A tag that only calls have opens one even if the rest is wrong, so that this is told.
        let own_tag = patterns.own_tag(calls);
        let broken =
            own_tag.as_deref().map(regex_syntax::escape).into_iter().chain(patterns.other_recipient());
        let open = any_of([patterns.open_calls(calls, None, true)].into_iter().chain(broken));
        grammar.fields.push(Field {
            name: "tool_calls".to_owned(),
            role: Role::Calls,
            open: Some(Pattern::new(&open)?),
            close: patterns.close_calls(calls).as_deref().map(Pattern::new).transpose()?,
            reader: Reader::Calls(calls.reader(&patterns.head(calls, true), own_tag)?),
            repeats: true,
            join: None,
            is_required: false,
        });
    }
    let opens_reasoning = |begun: &Glue| {
        patterns.reasoning_openers().any(|open| begun.after(open).is_some_and(|rest| rest.is_blank()))
    };
    grammar.needs_prompt = layout.begun.first().is_some_and(opens_reasoning);
    grammar.drops_blanks = true;
    let grammar = Arc::new(grammar);
    proof::check(&grammar, layout, sampler).map(|()| grammar)
}

pub struct Patterns<'a> {
    pub layout: &'a Layout,
    pub markup: &'a Markup,
}

impl Patterns<'_> {
    /// The response template for all but the calls.
    pub fn without_calls(&self) -> Json {
        let text = |delimiters: Vec<(&str, String)>, strips: bool, join: &str| {
            let mut field =
                Json::Object(delimiters.into_iter().map(|(key, it)| (key.into(), it.into())).collect());
            field.set("content", "text".into());
            field.set("content_args", Json::object([("strip", Json::Bool(strips))]));
            field.set("repeats", Json::Bool(true));
            field.set("join", join.into());
            field
        };
        let mut fields = Json::Object(Vec::new());
        if let Some(close) = self.close_reasoning() {
            let delimiters =
                vec![("open_pattern", self.open_reasoning(&close)), ("close_pattern", self.or_end(close))];
            fields.set("reasoning_content", text(delimiters, self.layout.is_reasoning_guessed, "\n"));
        }
        fields.set(
            "content",
            text(Vec::from_iter(self.around_content().map(|it| ("close_pattern", it))), false, ""),
        );
        let anchors = self.layout.anchors.iter().map(|anchor| {
            let start =
                Glue(anchor.0.iter().skip_while(|atom| matches!(atom, Atom::Space(_))).cloned().collect());
            start.pattern(Side::Text, Side::Text)
        });
        // With nothing to mark where a reply starts, a prompt has none of it.
        let anchor = if self.layout.anchors.is_empty() { r"\Z".to_owned() } else { any_of(anchors) };
        let defaults = Json::object([("role", "assistant".into())]);
        Json::object([("defaults", defaults), ("start_anchor_pattern", anchor.into()), ("fields", fields)])
    }

    /// Where the template writes nothing before the reasoning, a prompt may.
    fn reasoning_openers(&self) -> impl Iterator<Item = &Glue> {
        let written = || self.layout.between(Part::Start, Part::Reasoning);
        let closes = |glue: &Glue| {
            self.layout
                .between(Part::Reasoning, Part::Content)
                .any(|close| glue.after(&close.first_solid()).is_some())
        };
        let prompted =
            self.layout.begun.iter().filter(move |glue| written().any(Glue::is_blank) && !closes(glue));
        written().chain(prompted).filter(|glue| !glue.is_blank())
    }

    /// Outside channels it opens only at the reply's start, so that an answer can mention the tag.
    fn open_reasoning(&self, close: &str) -> String {
        let opener = |glue: &Glue| {
            if self.layout.between(Part::Start, Part::Content).any(|content| content.solid().eq(glue.solid()))
            {
                // A plain answer starts so too, and only a close tells them apart.
                format!(r"\A{}(?=.*?{close})", glue.pattern(Side::Markup, Side::Markup))
            } else if self.channel().is_some() {
                glue.pattern(Side::Text, Side::Text)
            } else {
                format!(r"\A{}", glue.pattern(Side::Markup, Side::Text))
            }
        };
        let has_no_opener = self.layout.between(Part::Start, Part::Reasoning).any(Glue::is_blank);
        any_of(
            longest_first(self.reasoning_openers())
                .map(opener)
                .chain(has_no_opener.then(|| format!(r"\A(?=.*?{close})"))),
        )
    }

    fn close_reasoning(&self) -> Option<String> {
        let to_content =
            || self.layout.between(Part::Reasoning, Part::Content).filter(|glue| !glue.is_blank());
        let to_calls = || self.layout.between(Part::Reasoning, Part::Calls).filter(|glue| !glue.is_blank());
        let after = if self.layout.is_reasoning_guessed { Side::Markup } else { Side::Text };
        // The opener of the calls gets all of this glue.
        let calls = self.layout.calls().into_iter().flat_map(|calls| {
            longest_first(to_calls()).map(|glue| {
                format!("(?={}{})", glue.pattern(Side::Text, Side::Text), self.head(calls, false))
            })
        });
        let whole = longest_first(to_content()).map(|glue| glue.pattern(Side::Text, after));
        // The closing tag is enough, since a model may go on in a way that no sample did.
        let content_opener =
            self.content_openers().map(|openers| format!("(?:{openers})?")).unwrap_or_default();
        let tags =
            to_content().chain(to_calls()).filter(|glue| glue.solid().next().is_some_and(Atom::is_tag));
        let short = tags.map(|glue| glue.first_solid().pattern(Side::Text, after) + &content_opener);
        let choices = Vec::from_iter(calls.chain(whole).chain(short));
        (!choices.is_empty()).then(|| any_of(choices))
    }

    fn or_end(&self, pattern: String) -> String {
        any_of([pattern].into_iter().chain(self.ends(&[]).map(|ends| format!(r"(?=\s*{ends})"))))
    }

    pub fn ends(&self, except: &[String]) -> Option<String> {
        let ends = Vec::from_iter(self.layout.ends.iter().filter(|end| !except.contains(end)));
        (!ends.is_empty()).then(|| any_of(ends.into_iter().map(|end| regex_syntax::escape(end))))
    }

    fn content_openers(&self) -> Option<String> {
        let openers = self.layout.between(Part::Start, Part::Content).filter(|glue| !glue.0.is_empty());
        let opener =
            |glue: &Glue| glue.pattern(if glue.is_blank() { Side::Text } else { Side::Markup }, Side::Text);
        let openers = Vec::from_iter(longest_first(openers).map(opener));
        (!openers.is_empty()).then(|| any_of(openers))
    }

    /// The glue that is no part of the content.
    fn around_content(&self) -> Option<String> {
        let mut choices = Vec::from_iter(self.content_openers().map(|openers| format!(r"\A{openers}")));
        let endings = self.layout.between(Part::Content, Part::End).filter(|glue| glue.has_tag());
        choices.extend(
            longest_first(endings).map(|glue| glue.any_start(Side::Text, &glue.through(Atom::is_tag))),
        );
        choices.extend(self.ends(&[]));
        // Some models write a reply as several messages.
        let restarts = self
            .layout
            .before(Part::Calls)
            .chain(self.layout.before(Part::Content))
            .map(|(_, glue)| glue.text());
        let restarts: String = restarts.collect();
        for anchor in self.layout.anchors.iter().filter(|anchor| restarts.contains(&anchor.text())) {
            let last_tag = anchor.0.iter().rposition(Atom::is_tag);
            choices.extend(last_tag.map(|at| Glue(anchor.0[at..].to_vec()).pattern(Side::Text, Side::Text)));
        }
        choices.extend(self.channel().map(|(start, end)| format!("{start}{}", up_to(&end))));
        (!choices.is_empty()).then(|| any_of(choices))
    }

    /// In gpt-oss's form each part has a header between the same two tags. The model orders what is in a header freely.
    fn channel(&self) -> Option<(String, String)> {
        let header = self.layout.between(Part::Start, Part::Content).next()?;
        let [Atom::Tag(start), Atom::Word(_), end @ Atom::Tag(_)] = &header.0[..] else { return None };
        let is_shared = self.layout.calls()?.head.solid().next_back() == Some(end);
        is_shared.then(|| (regex_syntax::escape(start), regex_syntax::escape(end.text())))
    }

    /// A channel's header that is addressed to something else than a tool.
    fn other_recipient(&self) -> Option<String> {
        self.channel().map(|(start, end)| format!("{start}(?:(?!{end}).){{0,80}}={}", up_to(&end)))
    }

    pub fn head(&self, calls: &CallLayout, captures: bool) -> String {
        let pattern = |glue: &Glue| {
            if captures {
                glue.capturing(Side::Text, Side::Text)
            } else {
                glue.pattern(Side::Text, Side::Text)
            }
        };
        match self.channel() {
            Some((_, end)) => pattern(&calls.head.first_solid()) + &up_to(&end),
            None => pattern(&calls.head),
        }
    }

    /// The glue before the first call's head, each with whether it must stand at the reply's start.
    fn call_openers(&self, calls: &CallLayout) -> Vec<(Glue, bool)> {
        let mut openers = Vec::new();
        for (from, glue) in self.layout.before(Part::Calls) {
            let needs_start = from == Part::Start && (glue.is_blank() || !glue.then(&calls.head).has_tag());
            openers.push((glue.clone(), needs_start));
            if from == Part::Start {
                // It may start with an empty content or reasoning, or follow reasoning that a prompt opened in vain.
                let rests =
                    self.layout.between(Part::Start, Part::Content).filter_map(|empty| glue.after(empty));
                openers.extend(rests.filter(Glue::has_tag).map(|rest| (rest, false)));
                openers.extend(
                    self.reasoning_openers()
                        .filter(|open| glue.has_tag() && glue.after(open).is_none())
                        .map(|open| (open.then(glue), true)),
                );
            }
        }
        for unplaced in &self.layout.unplaced {
            let lead = Glue(vec![Atom::Tag(unplaced.clone())]);
            openers.extend(self.layout.between(Part::Start, Part::Calls).map(|glue| (lead.then(glue), true)));
        }
        openers.extend(calls.head.has_tag().then(|| (Glue::default(), true)));
        openers.sort_by_key(|(glue, _)| Reverse(glue.text().len()));
        openers
    }

    /// As far as the first call's body, or that of a call after `further`.
    pub fn open_calls(&self, calls: &CallLayout, further: Option<String>, is_lenient: bool) -> String {
        let openers = self.call_openers(calls);
        let is_sure = is_lenient && openers.iter().all(|(glue, _)| glue.then(&calls.head).has_tag());
        let opener = |(glue, needs_start): &(Glue, bool)| match (needs_start, self.content_openers()) {
            (false, _) => glue.pattern(Side::Text, Side::Markup),
            // A content's opener may look like a tool's name.
            (true, Some(content))
                if glue.is_blank()
                    && self.layout.between(Part::Start, Part::Content).all(|it| !it.is_blank()) =>
            {
                format!(r"\A(?!{content})\s*")
            }
            (true, _) => format!(r"\A{}", glue.pattern(Side::Markup, Side::Markup)),
        };
        let mut choices = Vec::from_iter(openers.iter().map(opener).chain(further));
        if let Some((start, _)) = self.channel() {
            let recipients = self.layout.between(Part::Start, Part::Calls);
            choices.extend(
                recipients.map(|glue| format!(r"{start}\w+{}", glue.pattern(Side::Markup, Side::Text))),
            );
        }
        format!("{}{}(?={})", any_of(choices), self.head(calls, true), calls.body_start(is_sure))
    }

    /// The first tag before a call that nothing else has before it.
    fn own_tag(&self, calls: &CallLayout) -> Option<String> {
        let others =
            [Part::Reasoning, Part::Content, Part::End].into_iter().flat_map(|part| self.layout.before(part));
        let others: String = others
            .filter(|(from, _)| *from != Part::Calls)
            .map(|(_, glue)| glue.text())
            .chain(self.layout.anchors.iter().map(Glue::text))
            .collect();
        let (shortest, _) = self
            .call_openers(calls)
            .into_iter()
            .rfind(|(glue, needs_start)| glue.has_tag() && !needs_start)?;
        shortest.tags().find(|tag| !others.contains(tag)).map(String::from)
    }

    /// Calls are read at the end of the turn, or each at its close if they are written one by one.
    fn close_calls(&self, calls: &CallLayout) -> Option<String> {
        let one_by_one = calls.between.as_ref().and_then(|between| {
            let same = calls.last.0.iter().zip(&between.0).take_while(|(a, b)| a == b);
            let close = Glue(same.map(|(atom, _)| atom.clone()).collect());
            let rest = between.after(&close)?;
            let is_opener = |(glue, _): &(Glue, bool)| glue.has_tag() && glue.solid().eq(rest.solid());
            let last_tag = close
                .solid()
                .next_back()
                .filter(|atom| atom.is_tag() && !calls.core.contains(atom.text()))?;
            self.call_openers(calls).iter().any(is_opener).then(|| regex_syntax::escape(last_tag.text()))
        });
        let choices =
            Vec::from_iter(one_by_one.into_iter().chain(self.ends(&inner_tags(calls, self.markup))));
        (!choices.is_empty()).then(|| any_of(choices))
    }
}

/// The rest of a header, with the tag that ends it.
fn up_to(end: &str) -> String {
    format!("(?:(?!{end}).){{0,80}}{end}")
}

fn longest_first<'a>(glues: impl Iterator<Item = &'a Glue>) -> impl Iterator<Item = &'a Glue> {
    let mut glues = Vec::from_iter(glues);
    glues.sort_by_key(|glue| Reverse(glue.text().len()));
    glues.into_iter()
}
