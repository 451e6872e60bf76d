//! SentencePiece's `.model` and `.spm` files, which are protocol buffers.

mod lookup;

use prost::Message;
use tok_pipeline::spec::{
    Decoder, Model, Normalizer, PieceKind, Pieces, SentencePieceNormalizer, Spec, Vocab,
};

use crate::error::{Fault, quoted};

// Only the fields that bear on encoding and decoding. An absent field takes its stated default, which is seldom zero.

#[derive(Message)]
struct ModelProto {
    #[prost(message, repeated, tag = "1")]
    pieces: Vec<Piece>,
    #[prost(message, optional, tag = "2")]
    trainer: Option<TrainerSpec>,
    #[prost(message, optional, tag = "3")]
    normalizer: Option<NormalizerSpec>,
    #[prost(message, optional, tag = "5")]
    denormalizer: Option<NormalizerSpec>,
}

#[derive(Message)]
struct Piece {
    #[prost(string, optional, tag = "1")]
    piece: Option<String>,
    #[prost(float, optional, tag = "2")]
    score: Option<f32>,
    #[prost(int32, optional, tag = "3", default = "1")]
    kind: Option<i32>,
}

#[derive(Message)]
struct TrainerSpec {
    #[prost(int32, optional, tag = "3", default = "1")]
    model_type: Option<i32>,
    #[prost(int32, optional, tag = "4")]
    vocab_size: Option<i32>,
    #[prost(bool, optional, tag = "24")]
    whitespace_as_suffix: Option<bool>,
    #[prost(bool, optional, tag = "35")]
    byte_fallback: Option<bool>,
    #[prost(string, optional, tag = "44", default = " \u{2047} ")]
    unk_surface: Option<String>,
    #[prost(string, optional, tag = "45", default = "<unk>")]
    unk_piece: Option<String>,
    #[prost(string, optional, tag = "46", default = "<s>")]
    bos_piece: Option<String>,
    #[prost(string, optional, tag = "47", default = "</s>")]
    eos_piece: Option<String>,
    #[prost(string, optional, tag = "48", default = "<pad>")]
    pad_piece: Option<String>,
}

#[derive(Message)]
struct NormalizerSpec {
    #[prost(string, optional, tag = "1")]
    name: Option<String>,
    #[prost(bytes = "vec", optional, tag = "2")]
    charsmap: Option<Vec<u8>>,
    #[prost(bool, optional, tag = "3", default = "true")]
    add_dummy_prefix: Option<bool>,
    #[prost(bool, optional, tag = "4", default = "true")]
    remove_extra_whitespaces: Option<bool>,
    #[prost(bool, optional, tag = "5", default = "true")]
    escape_whitespaces: Option<bool>,
}

impl NormalizerSpec {
    fn read(&self, whitespace_as_suffix: bool) -> SentencePieceNormalizer {
        let mut options = SentencePieceNormalizer::default();
        options.charsmap = self.charsmap().to_vec();
        options.add_dummy_prefix = self.add_dummy_prefix();
        options.remove_extra_whitespaces = self.remove_extra_whitespaces();
        options.escape_whitespaces = self.escape_whitespaces();
        options.whitespace_as_suffix = whitespace_as_suffix;
        options
    }

    fn of(options: &SentencePieceNormalizer) -> Self {
        Self {
            name: Some(if options.charsmap.is_empty() { "identity" } else { "user_defined" }.into()),
            charsmap: Some(options.charsmap.clone()),
            add_dummy_prefix: Some(options.add_dummy_prefix),
            remove_extra_whitespaces: Some(options.remove_extra_whitespaces),
            escape_whitespaces: Some(options.escape_whitespaces),
        }
    }
}

// The types of model.
const UNIGRAM: i32 = 1;
const BPE: i32 = 2;
const WORD: i32 = 3;
const CHAR: i32 = 4;

/// The kinds, in the order of their numbers from 1. `.tok` files use the same numbers.
const KINDS: [PieceKind; 6] = [
    PieceKind::Normal,
    PieceKind::Unknown,
    PieceKind::Control,
    PieceKind::UserDefined,
    PieceKind::Unused,
    PieceKind::Byte,
];

pub(crate) fn kind_from_number(number: i32) -> Result<PieceKind, Fault> {
    (1..)
        .zip(KINDS)
        .find(|(known, _)| *known == number)
        .map(|(_, kind)| kind)
        .ok_or_else(|| format!("{number} is not a kind of piece"))
}

pub(crate) fn kind_number(kind: PieceKind) -> u8 {
    (1..).zip(KINDS).find(|(_, known)| *known == kind).map_or(1, |(number, _)| number)
}

pub(crate) fn read(bytes: &[u8]) -> Result<Spec, Fault> {
    // A piece can take two bytes in the file and forty in memory, so they are counted before they are read.
    if count_pieces(bytes) > Vocab::MAX_ID as usize + 1 {
        return Err(format!(
            "the SentencePiece model has more pieces than the limit of {}",
            Vocab::MAX_ID + 1
        ));
    }
    let proto = ModelProto::decode(bytes)
        .map_err(|error| format!("the SentencePiece model is damaged or cut short: {error}"))?;
    // The settings usually follow the pieces, so a file that is cut between two pieces still parses.
    let (Some(trainer), Some(normalizer)) = (&proto.trainer, &proto.normalizer) else {
        return Err(format!(
            "the SentencePiece model is cut short: it ends after {} pieces, without its settings",
            proto.pieces.len()
        ));
    };
    // Where the settings come first, only their count of the pieces shows such a cut.
    if !bytes.starts_with(b"\n") && (proto.pieces.len() as i32) < trainer.vocab_size() {
        let (found, stated) = (proto.pieces.len(), trainer.vocab_size());
        return Err(format!("the SentencePiece model is cut short: it has {found} of its {stated} pieces"));
    }

    let pieces = Pieces {
        vocab: Vocab::from_tokens(proto.pieces.iter().map(Piece::piece))
            .map_err(|error| error.to_string())?,
        scores: proto.pieces.iter().map(Piece::score).collect(),
        kinds: proto.pieces.iter().map(|piece| kind_from_number(piece.kind())).collect::<Result<_, _>>()?,
    };
    if trainer.byte_fallback() != pieces.kinds.contains(&PieceKind::Byte) {
        return Err(format!(
            "byte_fallback is {}, which doesn't match the model's byte pieces",
            trainer.byte_fallback()
        ));
    }
    let control = |text: &str| {
        pieces.of_kind(PieceKind::Control).find(|(_, piece)| *piece == text.as_bytes()).map(|(id, _)| id)
    };
    let roles = [
        ("bos_token", trainer.bos_piece()),
        ("eos_token", trainer.eos_piece()),
        ("pad_token", trainer.pad_piece()),
    ];
    let roles = roles
        .into_iter()
        .filter(|(_, text)| control(text).is_some())
        .map(|(role, text)| (role.into(), text.into()))
        .collect();
    let pad_id = control(trainer.pad_piece());

    let mut spec = Spec::new(match trainer.model_type() {
        UNIGRAM | WORD => Model::SentencePieceUnigram(pieces),
        BPE => Model::SentencePieceBpe(pieces),
        CHAR => lookup::chars(pieces)?,
        other => return Err(format!("{other} is not a SentencePiece model type")),
    });
    spec.normalizers.push(Normalizer::SentencePiece(normalizer.read(trainer.whitespace_as_suffix())));
    let denormalizer = proto.denormalizer.iter().filter(|rules| !rules.charsmap().is_empty());
    let mut decoders = vec![Decoder::SentencePiece { unknown_surface: trainer.unk_surface().into() }];
    decoders.extend(denormalizer.map(|rules| Decoder::Denormalize(rules.read(false))));
    spec.decoders = Some(decoders);
    (spec.metadata.roles, spec.metadata.pad_id) = (roles, pad_id);
    if trainer.model_type() == WORD {
        lookup::match_whole_words(&mut spec)?;
    }
    Ok(spec)
}

/// How many top-level fields there are, nearly all of which are pieces.
fn count_pieces(mut bytes: &[u8]) -> usize {
    let mut next = || {
        prost::encoding::decode_key(&mut bytes).ok().and_then(|(tag, wire_type)| {
            prost::encoding::skip_field(wire_type, tag, &mut bytes, Default::default()).ok()
        })
    };
    std::iter::from_fn(&mut next).count().saturating_sub(4)
}

/// Writes a spec in the shape that [`read`] gives.
pub(crate) fn write(spec: &Spec) -> Result<Vec<u8>, Fault> {
    let (Some(pieces), [Normalizer::SentencePiece(options)]) = (spec.model.pieces(), &spec.normalizers[..])
    else {
        return Err("it is not a SentencePiece model behind SentencePiece's normalizer".into());
    };
    let piece = |id: usize| {
        let token = pieces
            .vocab
            .token(id as u32)
            .ok_or_else(|| format!("the id {id} has no token, and SentencePiece's ids have no holes"))?;
        let text = String::from_utf8(token.to_vec()).map_err(|_| format!("token {id} is not UTF-8"))?;
        if text.contains('\0') && pieces.kinds[id] != PieceKind::Unused {
            return Err(format!("SentencePiece refuses a piece with NUL in it, such as {}", quoted(&text)));
        }
        Ok(Piece {
            piece: Some(text),
            score: Some(pieces.scores[id]),
            kind: Some(kind_number(pieces.kinds[id]).into()),
        })
    };
    let role = |role: &str| spec.metadata.roles.get(role).cloned();
    let trainer = TrainerSpec {
        model_type: Some(if matches!(spec.model, Model::SentencePieceBpe(_)) { BPE } else { UNIGRAM }),
        vocab_size: Some(pieces.vocab.len() as i32),
        whitespace_as_suffix: Some(options.whitespace_as_suffix),
        byte_fallback: Some(pieces.kinds.contains(&PieceKind::Byte)),
        unk_surface: spec.decoders.iter().flatten().find_map(|decoder| match decoder {
            Decoder::SentencePiece { unknown_surface } => Some(unknown_surface.clone()),
            _ => None,
        }),
        unk_piece: pieces
            .of_kind(PieceKind::Unknown)
            .next()
            .map(|(_, piece)| String::from_utf8_lossy(piece).into_owned()),
        bos_piece: role("bos_token"),
        eos_piece: role("eos_token"),
        pad_piece: role("pad_token"),
    };
    let denormalizer = spec.decoders.iter().flatten().find_map(|decoder| match decoder {
        Decoder::Denormalize(options) => Some(NormalizerSpec::of(options)),
        _ => None,
    });
    let pieces = (0..pieces.vocab.len()).map(piece).collect::<Result<_, Fault>>()?;
    Ok(ModelProto {
        pieces,
        trainer: Some(trainer),
        normalizer: Some(NormalizerSpec::of(options)),
        denormalizer,
    }
    .encode_to_vec())
}
