//! The space, or the marker for one, that a tokenizer puts before a text. Each family does that in another stage.

use super::{Decoder, Model, Normalizer, Pattern, Prepend, Spec, Splitter, Trim};

/// Whether it is one of the normalizers with which older files do the work of Metaspace.
fn is_old_metaspace(normalizer: &Normalizer) -> bool {
    matches!(normalizer, Normalizer::Prepend(marker) | Normalizer::Replace(Pattern::Literal(_), marker) if marker == "▁")
}

/// A stage that does nothing but put a space before a text that has none.
fn is_plain_prefix(splitter: &Splitter) -> bool {
    matches!(splitter, Splitter::Metaspace { marker: ' ', split: false, .. })
}

impl Spec {
    /// Writes spaces as `▁`, and puts one before the text, but none after an added token, so that decoding can restore
    /// any text. Metaspace alone would put none before a text that starts with a space. So a first Metaspace puts a
    /// space there when no other is left, and a second rewrites it.
    #[cfg(feature = "train")]
    pub(crate) fn mark_start_exactly(&mut self) {
        self.normalizers.push(Normalizer::Replace(Pattern::Literal(" ".into()), "▁".into()));
        let stages = [(' ', Prepend::First), ('▁', Prepend::Never)];
        self.splitters =
            stages.map(|(marker, prepend)| Splitter::Metaspace { marker, prepend, split: false }).into();
    }

    /// Whether its stages end as `mark_start_exactly` makes them.
    pub(crate) fn marks_start_exactly(&self) -> bool {
        use Splitter::Metaspace;
        matches!(
            (self.normalizers.last(), &self.splitters[..]),
            (
                Some(Normalizer::Replace(Pattern::Literal(space), marker)),
                [
                    Metaspace { marker: ' ', prepend: Prepend::First, split: false },
                    Metaspace { marker: '▁', prepend: Prepend::Never, split: false },
                ],
            ) if space == " " && marker == "▁"
        )
    }

    /// Where tokenizer.json's stages put `▁` in front, if they write spaces so.
    pub fn marker_prefix(&self) -> Option<Prepend> {
        let newer = self.splitters.iter().find_map(|splitter| match splitter {
            Splitter::Metaspace { prepend, .. } => Some(*prepend),
            _ => None,
        });
        let older = self.normalizers.iter().find(|it| is_old_metaspace(it));
        newer.or(older.map(|first| {
            if matches!(first, Normalizer::Prepend(_)) { Prepend::Always } else { Prepend::Never }
        }))
    }

    /// Changes the [`marker_prefix`](Self::marker_prefix) of a tokenizer that has one, and its decoders to match.
    pub fn set_marker_prefix(&mut self, wanted: Prepend) {
        match self.splitters.iter_mut().find(|it| matches!(it, Splitter::Metaspace { .. })) {
            Some(Splitter::Metaspace { prepend, .. }) => *prepend = wanted,
            _ => {
                self.normalizers.retain(|it| !is_old_metaspace(it));
                self.splitters.push(Splitter::Metaspace { marker: '▁', prepend: wanted, split: false });
            }
        }
        let Some(decoders) = &mut self.decoders else { return };
        for decoder in decoders.iter_mut() {
            if let Decoder::Metaspace { prepend, .. } = decoder {
                *prepend = wanted;
            }
        }
        if decoders.contains(&Decoder::Fuse) {
            let strip = Decoder::Strip { content: ' ', start: 1, stop: 0 };
            decoders.retain(|decoder| *decoder != strip);
            decoders.extend((wanted != Prepend::Never).then_some(strip));
        }
    }

    pub(crate) fn set_prefix_space(&mut self, adds: bool) {
        if self.marks_start_exactly() {
            if !adds {
                self.splitters.remove(0);
                self.set_marker_prefix(Prepend::Never);
            }
            return;
        }
        self.splitters.retain(|splitter| !is_plain_prefix(splitter));
        self.template.trim_offsets.fill(if adds { Trim::KeepPrefixSpace } else { Trim::All });
        let spells_bytes = self.splitters.iter().any(|it| matches!(it, Splitter::ByteLevel { .. }));
        if let Some(own) = self.marker_prefix() {
            // Llama's family marks only the start of the text, and T5's each gap.
            let usual =
                if matches!(self.model, Model::Bpe { .. }) { Prepend::First } else { Prepend::Always };
            if adds == (own == Prepend::Never) {
                self.set_marker_prefix(if adds { usual } else { Prepend::Never });
            }
        } else if let [Normalizer::SentencePiece(options), ..] = &mut self.normalizers[..] {
            options.add_dummy_prefix = adds;
        } else if let [Splitter::ByteLevel { add_prefix_space, .. }, ..] = &mut self.splitters[..] {
            *add_prefix_space = adds;
        } else if spells_bytes || self.model.is_over_bytes() {
            // Behind another splitter, ByteLevel's own switch would put a space before every piece.
            for splitter in &mut self.splitters {
                if let Splitter::ByteLevel { add_prefix_space, .. } = splitter {
                    *add_prefix_space &= adds;
                }
            }
            let prefix = Splitter::Metaspace { marker: ' ', prepend: Prepend::Always, split: false };
            self.splitters.splice(..0, adds.then_some(prefix));
        }
    }
}
