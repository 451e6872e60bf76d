//! Ends text that comes piece by piece before a stop string.

use crate::Error;

#[derive(Clone, Debug, Default)]
pub(super) struct Stops {
    strings: Vec<String>,
    /// The end of the text so far, if it begins a stop string.
    held: String,
    reached: Option<usize>,
}

impl Stops {
    pub(super) fn new(strings: Vec<String>) -> Result<Self, Error> {
        if strings.iter().any(String::is_empty) {
            return Err(Error::Options("a stop string is empty".into()));
        }
        Ok(Self { strings, ..Self::default() })
    }

    pub(super) fn reached(&self) -> Option<&str> {
        self.reached.map(|index| &*self.strings[index])
    }

    /// Replaces the next piece by the text that is now certain.
    #[inline]
    pub(super) fn filter(&mut self, piece: &mut String) {
        if self.reached.is_some() {
            return piece.clear();
        }
        let Some(longest) = self.strings.iter().map(String::len).max() else { return };
        piece.insert_str(0, &self.held);
        self.held.clear();
        let found =
            self.strings.iter().enumerate().filter_map(|(index, stop)| Some((piece.find(stop)?, index)));
        if let Some((at, index)) = found.min() {
            self.reached = Some(index);
            return piece.truncate(at);
        }
        let begins_stop = |ending: &str| self.strings.iter().any(|stop| stop.starts_with(ending));
        let mut endings = piece.len().saturating_sub(longest)..piece.len();
        if let Some(at) = endings.find(|&at| piece.get(at..).is_some_and(begins_stop)) {
            self.held.extend(piece.drain(at..));
        }
    }

    /// At the end of the text, appends what was held back.
    pub(super) fn release(&mut self, text: &mut String) {
        text.extend(self.held.drain(..));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_given_that_a_stop_string_takes_back() {
        let mut stops = Stops::new(vec!["ééb".into(), "bc".into()]).unwrap();
        for (piece, certain) in [("aé", "a"), ("x", "éx"), ("ééé", "é"), ("bc!", ""), ("more", "")] {
            let mut piece = piece.to_owned();
            stops.filter(&mut piece);
            assert_eq!(piece, certain);
        }
        assert_eq!(stops.reached(), Some("ééb"));
    }
}
