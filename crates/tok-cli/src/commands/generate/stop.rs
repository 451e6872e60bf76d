//! Text that grows piece by piece and ends before a stop string, which may span pieces.

#[derive(Default)]
pub struct StoppingText {
    text: String,
    /// None is empty.
    stops: Vec<String>,
    stopped: bool,
}

impl StoppingText {
    pub fn new(stops: Vec<String>) -> Self {
        Self { stops, ..Self::default() }
    }

    /// Adds a piece. If that completes a stop string, the text ends before it.
    pub fn push(&mut self, piece: &str) {
        if self.stopped {
            return;
        }
        let from = self.certain().len();
        self.text.push_str(piece);
        if let Some(at) = self.stops.iter().filter_map(|stop| self.text[from..].find(stop)).min() {
            self.text.truncate(from + at);
            self.stopped = true;
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    pub fn all(&self) -> &str {
        &self.text
    }

    /// The text without an ending that could still turn out to begin a stop string.
    pub fn certain(&self) -> &str {
        let longest = self.stops.iter().map(String::len).max().filter(|_| !self.stopped).unwrap_or(0);
        let begins_stop = |ending: &str| self.stops.iter().any(|stop| stop.starts_with(ending));
        let mut endings = self.text.len().saturating_sub(longest)..self.text.len();
        &self.text
            [..endings.find(|&at| self.text.get(at..).is_some_and(begins_stop)).unwrap_or(self.text.len())]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_shown_that_a_stop_string_takes_back() {
        let mut text = StoppingText::new(vec!["ééb".into(), "bc".into()]);
        for (piece, certain) in
            [("aé", "a"), ("x", "aéx"), ("ééé", "aéxé"), ("bc!", "aéxé"), ("more", "aéxé")]
        {
            text.push(piece);
            assert_eq!(text.certain(), certain);
        }
        assert!(text.is_stopped());
        assert_eq!(text.all(), "aéxé");
    }
}
