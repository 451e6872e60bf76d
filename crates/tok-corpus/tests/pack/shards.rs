//! Reading shards back.

use std::fs;

use tok_corpus::pack::{Format, PackOptions, Packer, Shards, unwatched};

use crate::{Bytes, Scratch, fails};

#[test]
fn documents_and_windows_run_across_shards() {
    for (format, size) in [Format::Npy, Format::Megatron].into_iter().flat_map(|it| [(it, 257), (it, 70_000)])
    {
        let (scratch, mut options) = (Scratch::new(), PackOptions::default());
        (options.format, options.shard_tokens, options.input.layout) =
            (format, 4, Some(tok_corpus::Layout::Lines));
        let (input, out) = (scratch.write("in", "ab\n\ncdefg\nh"), scratch.path("out"));
        let manifest =
            Packer::new(Bytes(size), options).unwrap().pack([input], &out, &mut unwatched).unwrap();

        let spell = |ids: Vec<u32>| {
            ids.iter()
                .map(|&id| if id == size as u32 - 1 { '|' } else { id as u8 as char })
                .collect::<String>()
        };
        let shards = Shards::open(&out).unwrap();
        let documents: Vec<_> = (0..shards.len()).map(|at| spell(shards.document(at).unwrap())).collect();
        assert_eq!(documents, ["ab|", "|", "cdefg|", "h|"]);
        for (length, stride, expected) in [(5, 5, "ab||c defg|"), (9, 3, "ab||cdefg |cdefg|h|"), (13, 1, "")]
        {
            let windows = shards.windows(length, stride).unwrap();
            let all: Vec<_> = (0..windows.len()).map(|at| spell(windows.get(at).unwrap())).collect();
            assert_eq!(all.join(" "), expected);
            fails(windows.get(windows.len()), "out of range");
        }
        fails(shards.document(4), "out of range");
        drop(shards);

        let [data, index] =
            ["data", "index"].map(|kind| out.join(crate::name(&crate::shard_files(&manifest, kind)[0])));
        fs::write(&index, vec![0xFF; fs::read(&index).unwrap().len()]).unwrap();
        fails(Shards::open(&out).unwrap().document(0), "damaged");
        fs::write(data, "cut").unwrap();
        fails(Shards::open(&out), "it has 3 bytes");
    }
}
