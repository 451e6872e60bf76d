//! The long lists of special tokens, as each model's own code names them.

use std::ops::Range;

use tok_pipeline::spec::AddedToken;

/// The names in order from the id `first`. `a{2..4}` stands for `a2` and `a3`.
fn numbered(first: u32, names: &str) -> Vec<AddedToken> {
    fn series(name: &str) -> Option<(&str, Range<u32>, &str)> {
        let (before, rest) = name.split_once('{')?;
        let (numbers, after) = rest.split_once('}')?;
        let (start, end) = numbers.split_once("..")?;
        Some((before, start.parse().ok()?..end.parse().ok()?, after))
    }
    let expand = |name: &str| match series(name) {
        Some((before, numbers, after)) => numbers.map(|number| format!("{before}{number}{after}")).collect(),
        None => vec![name.to_owned()],
    };
    names.split(' ').flat_map(expand).zip(first..).map(|(name, id)| AddedToken::special(&name, id)).collect()
}

pub(super) fn harmony() -> Vec<AddedToken> {
    let mut tokens = numbered(
        199_998,
        "<|startoftext|> <|endoftext|> <|reserved_{200000..200002}|> <|return|> <|constrain|> <|reserved_200004|> \
         <|channel|> <|start|> <|end|> <|message|> <|reserved_{200009..200012}|> <|call|> <|reserved_{200013..201088}|>",
    );
    // This id has two names, and is decoded as the later.
    tokens.push(AddedToken::special("<|endofprompt|>", 200_018));
    tokens
}

pub(super) fn llama3() -> Vec<AddedToken> {
    numbered(
        128_000,
        "<|begin_of_text|> <|end_of_text|> <|reserved_special_token_{0..2}|> <|finetune_right_pad_id|> <|step_id|> \
         <|start_header_id|> <|end_header_id|> <|eom_id|> <|eot_id|> <|python_tag|> <|image|> \
         <|reserved_special_token_{2..246}|>",
    )
}

pub(super) fn llama4() -> Vec<AddedToken> {
    numbered(
        200_000,
        "<|begin_of_text|> <|end_of_text|> <|fim_prefix|> <|fim_middle|> <|fim_suffix|> <|header_start|> \
         <|header_end|> <|eom|> <|eot|> <|step|> <|text_post_train_reserved_special_token_{0..6}|> <|python_start|> \
         <|python_end|> <|finetune_right_pad|> <|text_post_train_reserved_special_token_{8..69}|> <|image_start|> \
         <|image_end|> <|vision_reserved_special_token_{0..2}|> <|tile_x_separator|> <|tile_y_separator|> \
         <|vision_reserved_special_token_{2..6}|> <|image|> <|vision_reserved_special_token_6|> <|patch|> \
         <|vision_reserved_special_token_{7..1048}|> <|reasoning_reserved_special_token_{0..8}|> \
         <|reasoning_thinking_start|> <|reasoning_thinking_end|> <|reserved_special_token_{0..904}|>",
    )
}

pub(super) fn qwen() -> Vec<AddedToken> {
    numbered(151_643, "<|endoftext|> <|im_start|> <|im_end|> <|extra_{0..205}|>")
}

pub(super) fn qwen3_5() -> Vec<AddedToken> {
    numbered(
        248_044,
        "<|endoftext|> <|im_start|> <|im_end|> <|object_ref_start|> <|object_ref_end|> <|box_start|> <|box_end|> \
         <|quad_start|> <|quad_end|> <|vision_start|> <|vision_end|> <|vision_pad|> <|image_pad|> <|video_pad|> \
         <tool_call> </tool_call> <|fim_prefix|> <|fim_middle|> <|fim_suffix|> <|fim_pad|> <|repo_name|> \
         <|file_sep|> <tool_response> </tool_response> <think> </think> <|audio_start|> <|audio_end|> <tts_pad> \
         <tts_text_bos> <tts_text_eod> <tts_text_bos_single> <|audio_pad|>",
    )
}

pub(super) fn kimi_k2() -> Vec<AddedToken> {
    numbered(
        163_584,
        "[BOS] [EOS] <|im_end|> <|im_user|> <|im_assistant|> <|reserved_token_163589|> <|start_header_id|> \
         <|end_header_id|> <|reserved_token_163592|> [EOT] <|im_system|> <|tool_calls_section_begin|> \
         <|tool_calls_section_end|> <|tool_call_begin|> <|tool_call_argument_begin|> <|tool_call_end|> \
         <|reserved_token_163600|> <|im_middle|> <|reserved_token_{163602..163838}|> [UNK] [PAD]",
    )
}
