//! The C API: conversion of arguments and results, and nothing else. cbindgen.toml has the rules that all functions
//! share, and each `unsafe` block here relies on the caller's keeping them.

#![allow(clippy::missing_safety_doc, reason = "the header's opening comment is that of every function")]

mod chat;
mod decode;
mod encode;
mod outcome;
mod parser;
mod pointers;
mod status;
mod tokenizer;
mod vocabulary;

/// What a lookup gives in place of an id that there isn't.
pub const TOK_NO_ID: u32 = 0xFFFF_FFFF;

/// Encoding: leaves out the tokens that the template puts around a text.
pub const TOK_NO_TEMPLATE: u32 = 1;
/// Encoding: treats the text of special tokens as plain text, for input that isn't trusted.
pub const TOK_SPLIT_SPECIAL: u32 = 2;
/// tok_encode and tok_chat_prompt: gives offsets too.
pub const TOK_OFFSETS: u32 = 4;
/// Decoding: leaves special tokens out.
pub const TOK_SKIP_SPECIAL: u32 = 8;
/// tok_chat_new: ends the result of tok_chat_render with the start of the assistant's turn.
pub const TOK_GENERATION_PROMPT: u32 = 16;
/// Parsing: gives messages and deltas as OpenAI's API sends them, with a call's arguments as JSON in a string.
pub const TOK_OPENAI: u32 = 32;
