//! Tells a file's format by its content, and names the things that people get by mistake in place of one.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::error::Fault;
use crate::{gguf, native, ranks, text};

/// What one file holds.
pub(crate) enum Content<'a> {
    Native,
    Gguf,
    SentencePiece,
    Json(Cow<'a, str>),
    Tekken(Cow<'a, str>),
    Ranks(Cow<'a, str>),
    VocabTxt(Cow<'a, str>),
    VocabJson,
    Merges,
}

pub(crate) fn detect(bytes: &[u8]) -> Result<Content<'_>, Fault> {
    match bytes {
        _ if bytes.starts_with(&native::MAGIC[..4]) => return Ok(Content::Native),
        _ if bytes.starts_with(gguf::MAGIC) => return Ok(Content::Gguf),
        // A model starts with its first piece: a field, its length, and in it a field whose length is a little less.
        [b'\n', outer, b'\n', inner, ..]
            if inner < outer && bytes.iter().take(300).any(|byte| matches!(byte, 0x15 | 0x18)) =>
        {
            return Ok(Content::SentencePiece);
        }
        [0x1F, 0x8B, ..] | [0x28, 0xB5, 0x2F, 0xFD, ..] | [b'P', b'K', 3, 4, ..] => {
            return Err("it is compressed, or an archive; unpack it first".into());
        }
        [_, _, _, _, 0, 0, 0, 0, b'{', ..] => {
            return Err("it holds a model's weights, and not a tokenizer".into());
        }
        // Or with its settings, as Gemma 4's does. No text starts with these control characters.
        [0x12 | 0x1A, ..] => return Ok(Content::SentencePiece),
        _ => {}
    }
    let text = text::decode(bytes)
        .map_err(|fault| format!("it is not a tokenizer file in a known format ({fault})"))?;
    text::refuse_stand_ins(&text)?;
    let start = text.trim_start();
    if start.starts_with('{') && start[1..].trim_start().starts_with(['"', '}']) || start == "{" {
        return json_kind(text);
    }
    let first_line = text::lines(start).next().map_or("", |(_, line)| line);
    if first_line.starts_with("#version") {
        Ok(Content::Merges)
    } else if ranks::parse_line(first_line, &mut Vec::new()).is_some() {
        Ok(Content::Ranks(text))
    } else if text::lines(&text).any(|(_, line)| line.trim_end() == "[UNK]") {
        Ok(Content::VocabTxt(text))
    } else if text::lines(start).take(20).all(|(_, line)| line.split(' ').count() == 2) {
        Ok(Content::Merges)
    } else {
        Err("it is text, but not a tokenizer file in a known format (a vocab.txt would have the line [UNK])"
            .into())
    }
}

/// Goes by the first key that tells, so that a large file is not parsed twice.
fn json_kind(text: Cow<'_, str>) -> Result<Content<'_>, Fault> {
    #[derive(Clone, Copy)]
    enum Kind {
        Json,
        Tekken,
        Vocab,
    }
    struct FirstKeys<'a>(&'a mut Option<Kind>);

    impl<'de> Visitor<'de> for FirstKeys<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            let mut numbers = 0;
            while let Some(key) = map.next_key::<String>()? {
                if matches!(key.as_str(), "added_tokens" | "pre_tokenizer" | "post_processor") {
                    *self.0 = Some(Kind::Json);
                    return Ok(());
                }
                let value = map.next_value::<&serde_json::value::RawValue>()?.get();
                // Some tokenizer_config.json files hold nothing but this one number.
                let is_id = value.starts_with(|c: char| c.is_ascii_digit()) && key != "model_max_length";
                numbers = if is_id && numbers >= 0 { numbers + 1 } else { -1 };
                *self.0 = match key.as_str() {
                    "model" if value.starts_with('{') => Some(Kind::Json),
                    "config" if value.contains("\"pattern\"") => Some(Kind::Tekken),
                    _ => (numbers > 0).then_some(Kind::Vocab),
                };
                if matches!(self.0, Some(Kind::Json | Kind::Tekken)) || numbers > 100 {
                    return Ok(());
                }
            }
            Ok(())
        }
    }

    let mut kind = None;
    // Stopping early is an error to the parser, so its verdict matters only if no key told.
    let _ = serde_json::Deserializer::from_str(&text).deserialize_map(FirstKeys(&mut kind));
    match kind {
        Some(Kind::Json) => Ok(Content::Json(text)),
        Some(Kind::Tekken) => Ok(Content::Tekken(text)),
        Some(Kind::Vocab) => Ok(Content::VocabJson),
        None => {
            crate::json::parse::<IgnoredAny>(&text)?;
            Err("it is JSON, but not a tokenizer: it has no `model`; for a model's config, give its folder"
                .into())
        }
    }
}
