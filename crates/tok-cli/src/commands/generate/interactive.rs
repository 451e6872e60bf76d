//! `tok generate --chat` on a terminal.

use std::io::{self, Write};

use anyhow::Result;
use serde_json::Value;
use tok_generate::{Finish, Options, Shape, Update};

use super::messages::{message, said};
use super::session::{Session, Submission};
use crate::exit::warn;

pub fn run(mut session: Session, mut history: Vec<Value>, options: &Options) -> Result<()> {
    warn("Type a message on each line, and Ctrl-D to end.");
    let mut lines = io::stdin().lines();
    loop {
        write!(io::stderr(), "> ")?;
        let Some(line) = lines.next().transpose()? else { return session.finish() };
        if line.trim().is_empty() {
            continue;
        }
        let request = said(&history, &line).map(|prompt| (prompt, options.clone()));
        session.submit(Submission { place: "the conversation".into(), request });
        let mut answers = Vec::new();
        while !session.is_idle() {
            answers.extend(session.step()?);
        }
        if let Some(answer) = answers
            .first()
            .filter(|it| !matches!(it.finish, Some(Finish::Failed(_))))
            .and_then(Update::message)
        {
            history.extend([message("user", &line), serde_json::from_str(&answer.to_json(Shape::Message))?]);
        }
    }
}
