//! The names that files give to the speakers.

use crate::example::Message;

/// Each role and its names. The first is ShareGPT's.
pub const NAMES: [(&str, &[&str]); 4] = [
    ("system", &["system"]),
    ("user", &["human", "user"]),
    ("assistant", &["gpt", "assistant", "chatgpt", "bard", "bing", "bot", "model"]),
    ("tool", &["observation", "tool", "function_response", "tool_response"]),
];

/// OpenAI's name for the role that a file calls `name`, such as `user` for `human`, if it is a known one.
pub fn usual_role(name: &str) -> Option<&'static str> {
    let is_it = |known: &&str| known.eq_ignore_ascii_case(name.trim());
    NAMES.iter().find(|(_, names)| names.iter().any(is_it)).map(|&(role, _)| role)
}

/// Other roles, such as `ipython`, are passed through. One that is more likely a speaker whom no mutator would
/// ever see is an error.
pub fn check(messages: &[Message], has_user: bool) -> Result<(), String> {
    let is_plain = |role: &str| role.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let mut others =
        messages.iter().filter(|message| usual_role(&message.role).is_none() && !message.is_system());
    match others
        .find(|message| !(is_plain(&message.role) && (has_user || message.role.starts_with("function"))))
    {
        Some(Message { role, .. }) => {
            Err(format!("the role {role:?} is none of user, assistant, system and tool"))
        }
        None => Ok(()),
    }
}
