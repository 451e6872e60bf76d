//! The four lists of stages, as tokenizer.json and a `.tok` file's header both hold them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tok_pipeline::spec::Spec;

use super::stage::{Host, sequence};
use super::{decoders, literal, normalizers, splitters, template};
use crate::error::Fault;

/// All the stages of a tokenizer but its model.
#[derive(Deserialize, PartialEq, Serialize)]
pub(crate) struct Stages {
    pub(super) normalizer: Value,
    pub(super) pre_tokenizer: Value,
    pub(super) post_processor: Value,
    pub(super) decoder: Value,
}

impl Stages {
    pub(crate) fn read_into(self, spec: &mut Spec) -> Result<(), Fault> {
        let field = |name: &'static str| move |fault: Fault| format!("{name}: {fault}");
        spec.normalizers = normalizers::read(self.normalizer).map_err(field("normalizer"))?;
        spec.splitters = splitters::read(self.pre_tokenizer).map_err(field("pre_tokenizer"))?;
        spec.template = template::read(self.post_processor).map_err(field("post_processor"))?;
        spec.decoders = (!self.decoder.is_null())
            .then(|| decoders::read(self.decoder))
            .transpose()
            .map_err(field("decoder"))?;
        Ok(())
    }

    pub(crate) fn of(spec: &Spec, host: Host) -> Result<Self, Fault> {
        let decoders = if host == Host::Native { spec.decoders.clone() } else { literal::guarded(spec) };
        let decoders = decoders.as_deref().map(|decoders| decoders::write(decoders, host)).transpose()?;
        Ok(Self {
            normalizer: sequence("normalizers", normalizers::write(&spec.normalizers, host)?),
            pre_tokenizer: sequence("pretokenizers", splitters::write(&spec.splitters, host)?),
            post_processor: sequence("processors", template::write(spec)),
            decoder: match decoders {
                Some(none) if none.is_empty() => json!({"type": "Sequence", "decoders": []}),
                decoders => sequence("decoders", decoders.unwrap_or_default()),
            },
        })
    }
}
