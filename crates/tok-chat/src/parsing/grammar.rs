//! What a reply is made of: fields, each between an opening and a closing pattern.

use std::sync::Arc;

use super::calls::CallReader;
use super::contents::Content;
use super::decoder::Vocabulary;
use super::pattern::Pattern;
use crate::json::Json;

pub struct Grammar {
    /// The reply starts after the prompt's last match of this.
    pub anchor: Pattern,
    pub fields: Vec<Field>,
    /// Values for the fields that a reply lacks.
    pub defaults: Json,
    /// The tags with which a whole reply ends.
    pub ends: Vec<String>,
    pub vocabulary: Arc<Vocabulary>,
    /// Whether whitespace that stands alone between two patterns is only layout.
    pub drops_blanks: bool,
    /// Whether the usual prompt opens the reasoning.
    pub needs_prompt: bool,
}

pub struct Field {
    pub name: String,
    pub role: Role,
    /// A field with none gets all text that is in no other.
    pub open: Option<Pattern>,
    pub close: Option<Pattern>,
    pub reader: Reader,
    pub repeats: bool,
    /// What goes between the texts of a field that repeats.
    pub join: Option<String>,
    pub is_required: bool,
}

/// What a field is to a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Content,
    Reasoning,
    Calls,
    Other,
}

pub enum Reader {
    /// Text, which is given as it comes.
    Text {
        strips: bool,
    },
    /// A value, which is read once the field closes. A transform is for it, or for each of its items.
    Value {
        content: Content,
        transform: Option<Json>,
        is_for_each: bool,
    },
    Calls(CallReader),
}
