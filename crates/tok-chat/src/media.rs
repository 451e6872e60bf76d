//! Images, audio and video: the placeholder that a template writes for each, repeated as often as the model needs.
//!
//! ```text
//! part    {"type": "image", "tokens": 3}
//! text    <|vision_start|> <|image_pad|>                             <|vision_end|>
//! ids     <|vision_start|> <|image_pad|> <|image_pad|> <|image_pad|> <|vision_end|>
//! ```

use std::ops::Range;

use crate::json::Json;
use crate::{Error, message};

/// The most placeholders that one dialogue's parts may ask for.
const MAX_TOKENS: usize = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modality(pub &'static str);

impl Modality {
    /// That of a part whose type is `image`, `image_url`, `input_audio` or the like.
    pub fn of(part: &Json) -> Option<Self> {
        let spelled = part.text("type")?;
        let name = spelled.trim_start_matches("input_").trim_end_matches("_url");
        ["image", "audio", "video"].into_iter().find(|&known| known == name).map(Self)
    }
}

/// Where the placeholders of one image, sound or video are among a dialogue's ids.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Media {
    /// `image`, `audio` or `video`.
    pub kind: &'static str,
    /// The places of its ids. Truncation may leave some of them, or none.
    pub tokens: Range<usize>,
}

/// A part that is an image, a sound or a video.
pub struct Part<'a> {
    pub message: usize,
    pub modality: Modality,
    pub json: &'a Json,
}

impl Part<'_> {
    /// How many placeholders it asks for, if it says.
    pub fn tokens(&self) -> Result<Option<usize>, Error> {
        match self.json.get("tokens") {
            None => Ok(None),
            Some(&Json::Int(count)) if (1..=MAX_TOKENS as i128).contains(&count) => Ok(Some(count as usize)),
            Some(_) => Err(too_many()),
        }
    }
}

fn too_many() -> Error {
    let reason = format!("each must be a whole number from 1, and all together at most {MAX_TOKENS}");
    Error::Json { what: "the \"tokens\" of the parts".to_owned(), reason }
}

pub fn parts(messages: &[Json]) -> impl Iterator<Item = Part<'_>> {
    messages.iter().enumerate().flat_map(|(at, message)| {
        let parts = message::parts(message).iter();
        parts.filter_map(move |json| Some(Part { message: at, modality: Modality::of(json)?, json }))
    })
}

/// Repeats the placeholders, and takes them out of the mask, which may be empty. `placeholders` has the id of each modality that has one.
pub fn expand(
    messages: &[Json],
    placeholders: &[(Modality, u32)],
    ids: &mut Vec<u32>,
    mask: &mut Vec<bool>,
) -> Result<Vec<Media>, Error> {
    let mut media = Vec::new();
    if placeholders.is_empty() {
        return Ok(media);
    }
    let of = |modality| parts(messages).filter(move |part| part.modality == modality);
    let mut waiting = Vec::from_iter(placeholders.iter().map(|&(modality, id)| (id, of(modality))));
    let mut total = 0;
    for (id, is_masked) in
        std::mem::take(ids).into_iter().zip(std::mem::take(mask).into_iter().chain(std::iter::repeat(false)))
    {
        let part = waiting
            .iter_mut()
            .filter(|(placeholder, _)| *placeholder == id)
            .find_map(|(_, parts)| parts.next());
        let Some(part) = part else {
            ids.push(id);
            mask.push(is_masked);
            continue;
        };
        let count = part.tokens()?.unwrap_or(1);
        total += count;
        if total > MAX_TOKENS {
            return Err(too_many());
        }
        let tokens = ids.len()..ids.len() + count;
        ids.resize(tokens.end, id);
        mask.resize(tokens.end, false);
        media.push(Media { kind: part.modality.0, tokens });
    }
    Ok(media)
}

/// Where a place among the ids has gone, now that the placeholders are repeated.
pub fn moved(media: &[Media], place: usize) -> usize {
    media
        .iter()
        .fold(place, |place, it| if it.tokens.start < place { place + it.tokens.len() - 1 } else { place })
}
