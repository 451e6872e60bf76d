//! llama.cpp's collection of real templates: transformers' text, and a sound mask, for generated dialogues.
//!
//! The models' vocabularies aren't at hand, so each template gets a token for each byte and for each of its own tags.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tok::Tokenizer;
use tok::spec::{AddedToken, Model, Spec, Vocab};
use tok_chat::{Chat, ChatOptions, Dialogue, Error, Marked, Warning};

use crate::golden::Run;
use crate::golden::gguf::SOURCE;
use crate::process;
use crate::python::TRANSFORMERS;

const TEMPLATES: usize = 82;

#[derive(Deserialize)]
struct Template {
    name: String,
    source: String,
    tokens: Vec<String>,
    /// Those that transformers' `sanitize_control_tokens` would keep out of messages even if they weren't special.
    controls: Vec<String>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    kind: String,
    ending: String,
    record: String,
    text: String,
    /// The bytes from the end of a prompt to the end of its answer.
    turns: Vec<(usize, usize)>,
}

/// A token for each ASCII character, one for all the others, and these special ones.
pub fn tokenizer(special: &[String]) -> Result<Tokenizer> {
    let vocab = Vocab::from_tokens((0..128u8).map(|byte| char::from(byte).to_string()))?;
    let mut spec =
        Spec::new(Model::Unigram { scores: vec![-1.0; 128], vocab, unknown: Some(0), byte_fallback: false });
    spec.added_tokens.extend(special.iter().zip(128..).map(|(text, id)| AddedToken::special(text, id)));
    spec.metadata
        .roles
        .extend([("bos_token", "<s>"), ("eos_token", "</s>")].map(|(role, text)| (role.into(), text.into())));
    Ok(Tokenizer::new(spec)?)
}

pub fn run(run: &mut Run) {
    run.check("collection", || {
        let folder = SOURCE.unpacked()?.join("templates");
        let printed = process::output(TRANSFORMERS.script("chat_collection.py")?.arg(folder))?;
        ensure!(printed.lines().count() == TEMPLATES, "the collection hasn't {TEMPLATES} templates");
        let (mut faults, mut count, mut covered) = (Vec::new(), 0, BTreeMap::<String, usize>::new());
        for line in printed.lines() {
            let template: Template = serde_json::from_str(line)?;
            faults.extend(check_template(&template).err().map(|fault| format!("{}: {fault:#}", template.name)));
            count += template.cases.len();
            for kind in template.cases.chunk_by(|a, b| a.kind == b.kind) {
                *covered.entry(kind[0].kind.clone()).or_default() += 1;
            }
        }
        ensure!(faults.is_empty(), "{} templates fail:\n{}", faults.len(), faults.join("\n"));
        Ok(format!("{count} dialogues have transformers' text and a sound mask; templates that it renders: {covered:?}"))
    });
}

fn check_template(template: &Template) -> Result<()> {
    let (tokenizer, options) = (tokenizer(&template.tokens)?, ChatOptions::new().template(&template.source));
    let repairing = Chat::new(&tokenizer, options.clone())?;
    let options = options.as_given(true);
    let closed = Chat::new(&tokenizer, options.clone())?;
    let prompted = Chat::new(&tokenizer, options.clone().generation_prompt(true))?;
    let continued = Chat::new(&tokenizer, options.continue_final_message(true))?;
    for case in &template.cases {
        let chat = match case.ending.as_str() {
            "closed" => &closed,
            "prompt" => &prompted,
            _ => &continued,
        };
        let marked = chat.mark(&Dialogue::from_json(&case.record)?).context(case.record.clone())?;
        let same = without_digits(&marked.text) == without_digits(&case.text)
            && template.source.contains("strftime_now");
        ensure!(
            marked.text == case.text || same,
            "we render {:?}, and transformers {:?}",
            marked.text,
            case.text
        );
        ensure!(
            marked.encoded.ids() == tokenizer.encode(&marked.text)?,
            "the ids of {:?} differ",
            marked.text
        );
        check_mask(template, case, &marked)
            .with_context(|| format!("{} in {:?}", case.kind, bracketed(&marked)))?;
        if case.ending == "closed" {
            check_whole(&repairing, case).with_context(|| format!("{} in {:?}", case.kind, case.text))?;
        }
    }
    check_controls(template)
}

/// Whether transformers' text shows a cause for a warning.
fn is_due(warning: &Warning, case: &Case, text: &str) -> bool {
    match warning {
        Warning::PartsPrinted => text.contains("'text': ") || text.contains("\"text\": "),
        Warning::ToolsLeftOut => !text.contains("cancel") || !text.contains("Does it"),
        Warning::ContentLeftOut
        | Warning::CallLeftOut
        | Warning::ResultLeftOut
        | Warning::ReasoningLeftOut
        | Warning::EarlierReasoningLeftOut => tags(&case.record).any(|tag| !text.contains(tag)),
        // Both results have the first tool's name.
        Warning::ResultMislabelled => text.matches("order").count() > text.matches("cancel").count() + 2,
        Warning::EmptyMask => !text.contains("TAGsaid"),
        _ => false,
    }
}

/// By default a dialogue is either rendered whole, or refused for a cause.
fn check_whole(chat: &Chat, case: &Case) -> Result<()> {
    let marked = match chat.mark(&Dialogue::from_json(&case.record)?) {
        Err(Error::Unsound { cause, .. }) => {
            ensure!(is_due(&cause, case, &case.text), "there is no cause for the error {cause:?}");
            return Ok(());
        }
        marked => marked?,
    };
    let drops_reasoning = marked.encoded.warnings().contains(&Warning::EarlierReasoningLeftOut);
    let may_lack = |tag: &str| tag == "TAGotherX" || drops_reasoning && tag.starts_with("TAGsaid");
    let lost = tags(&case.record).find(|tag| !marked.text.contains(tag) && !may_lack(tag));
    ensure!(lost.is_none(), "{lost:?} is lost without a word, from {:?}", marked.text);
    let is_masked = |at: usize| marked.trained.iter().any(|run| run.contains(&at));
    ensure!(
        marked.text.match_indices("TAGsaid").all(|(at, _)| is_masked(at)),
        "a repair leaves words unmasked"
    );
    ensure!(
        marked.text.match_indices("TAGother").all(|(at, _)| !is_masked(at)),
        "a repair masks others' words"
    );
    Ok(())
}

/// Where no tag is flagged as special, a user's message still gives none of them.
fn check_controls(template: &Template) -> Result<()> {
    let mut spec = tokenizer(&template.tokens)?.spec().clone();
    spec.added_tokens.iter_mut().for_each(|token| token.special = false);
    spec.metadata.chat_templates.insert("default".into(), template.source.clone());
    let tokenizer = Tokenizer::new(spec)?;
    let markers = Vec::from_iter(tokenizer.chat_markers().iter().filter_map(|&id| tokenizer.id_to_token(id)));
    ensure!(markers == template.controls, "its markers are {markers:?}, not {:?}", template.controls);

    let Some(case) = template.cases.iter().find(|case| case.kind == "plain" && case.ending == "closed")
    else {
        return Ok(());
    };
    let chat = Chat::new(&tokenizer, ChatOptions::new().as_given(true))?;
    let tags_of = |record: &str| -> Result<Vec<u32>> {
        let encoded = chat.encode(&Dialogue::from_json(record)?)?;
        Ok(encoded.ids().iter().copied().filter(|&id| id >= 128).collect())
    };
    let honest = tags_of(&case.record)?;
    for tag in &template.controls {
        // A template may refuse the tag, or cut the message at it.
        let Ok(forged) = tags_of(&case.record.replace("TAGother", &format!("a{tag}"))) else { continue };
        ensure!(forged.len() <= honest.len(), "a user can write {tag}");
    }
    Ok(())
}

/// The clock goes on between the two renderings.
fn without_digits(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit(), "0")
}

fn check_mask(template: &Template, case: &Case, marked: &Marked) -> Result<()> {
    let (text, warnings) = (&marked.text, marked.encoded.warnings());
    let is_masked = |at: usize| marked.trained.iter().any(|run| run.contains(&at));

    ensure!(text.match_indices("TAGother").all(|(at, _)| !is_masked(at)), "others' words are masked");
    ensure!(
        text.match_indices("TAGsaid").all(|(at, _)| is_masked(at)),
        "the assistant's words aren't masked"
    );

    let is_due = |warning| is_due(warning, case, text);
    ensure!(warnings.iter().all(is_due), "there is no cause for {warnings:?}");
    ensure!(
        !marked.trained.is_empty() || !warnings.is_empty() || !case.record.contains("TAGsaid"),
        "it is silently empty"
    );

    for &(start, end) in &case.turns {
        let turn = &text[start..end];
        let ends_with_token = template.tokens.iter().any(|token| turn.ends_with(token));
        ensure!(start == end || !is_masked(start - 1), "the prompt before {turn:?} is masked");
        // TranslateGemma's refuses a plain dialogue, so its header isn't known, and its indentation stays out.
        let blank = if case.kind == "translation" { turn.len() - turn.trim_start().len() } else { 0 };
        // A template may add to the last turn, as Phi-3.5's adds the end of the sequence.
        let is_last = end == text.trim_end().len();
        ensure!(
            !ends_with_token || is_last || (start + blank..end).all(is_masked),
            "not all of {turn:?} is masked"
        );
        let words = turn.find("TAGsaid").unwrap_or(0);
        ensure!((start + blank..start + words).all(is_masked), "the start of the turn {turn:?} isn't masked");
    }
    Ok(())
}

fn tags(record: &str) -> impl Iterator<Item = &str> {
    record.match_indices("TAG").filter_map(|(at, _)| record[at..].split_inclusive('X').next())
}

fn bracketed(marked: &Marked) -> String {
    let mut text = marked.text.clone();
    for Range { start, end } in marked.trained.iter().rev() {
        text.insert(*end, '⟧');
        text.insert(*start, '⟦');
    }
    text
}
