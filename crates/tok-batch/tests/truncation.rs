//! Templates, truncation and overflow windows, against answers recorded from tokenizers 0.23.3.

use tok_batch::{
    Batch, Error, Overflow, Padding, PairStrategy, Part, RowSource, Rows, Side, Template, Truncation, Width,
    pad,
};

/// Runs one case of truncation.txt and prints the windows as that file does.
fn run(case: &str, windows: bool) -> Result<Vec<String>, Error> {
    let fields: Vec<&str> = case.split(' ').collect();
    let number = |field: usize| fields[field].parse::<usize>().ok();
    let ids = |start: u32, field| number(field).map(|count| (start..).take(count).collect::<Vec<_>>());
    let template = match fields[0] {
        "bert" => Template::bert(101, 102),
        "roberta" => Template::roberta(0, 2),
        _ => Template::t5(1),
    };
    let strategy = match fields[5] {
        "only_first" => PairStrategy::OnlyFirst,
        "only_second" => PairStrategy::OnlySecond,
        _ => PairStrategy::LongestFirst,
    };
    let side = if fields[6] == "left" { Side::Left } else { Side::Right };
    let (length, stride) = (number(3).unwrap(), number(4).unwrap());
    let overflow = if windows { Overflow::Windows { stride } } else { Overflow::Cut };
    let truncation = Truncation::new(length).side(side).strategy(strategy).overflow(overflow);

    let mut rows = Rows::new();
    template.apply(&ids(10, 1).unwrap(), ids(50, 2).as_deref(), Some(&truncation), &mut rows)?;
    let padding = Padding::new(9).side(side).width(Width::Fixed(length)).type_ids(true);
    let show = |row| {
        let batch: Batch<u32> = pad(&rows, row, 1, None, &padding)?;
        let join = |cells: Vec<u32>| cells.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
        Ok([batch.input_ids, batch.type_ids, batch.attention_mask].map(join).join("/"))
    };
    (0..rows.len()).map(show).collect()
}

/// T5's template gives every token type 0. tokenizers forgets that in the second sequence's overflow
/// windows, and we don't.
fn with_type_zero(windows: &str) -> String {
    let fix = |(field, text): (usize, &str)| if field == 1 { text.replace('1', "0") } else { text.into() };
    let window = |window: &str| window.split('/').enumerate().map(fix).collect::<Vec<_>>().join("/");
    windows.split(" | ").map(window).collect::<Vec<_>>().join(" | ")
}

#[test]
fn rows_equal_those_of_tokenizers() {
    for line in include_str!("truncation.txt").lines().skip(1) {
        let (case, expected) = line.split_once(" | ").unwrap();
        let expected = if case.starts_with("t5") { with_type_zero(expected) } else { expected.into() };
        let show = |windows| run(case, windows).map_or("error".into(), |rows| rows.join(" | "));
        assert_eq!(show(true), expected, "{case}");
        assert_eq!(show(false), expected.split(" | ").next().unwrap(), "{case}");
    }
}

fn bert(ids: &[u32], truncation: Truncation) -> Result<Rows, Error> {
    let mut rows = Rows::new();
    Template::bert(101, 102).apply(ids, None, Some(&truncation), &mut rows)?;
    Ok(rows)
}

#[test]
fn impossible_limits_say_why() {
    let error = |truncation| bert(&[1, 2, 3], truncation).unwrap_err();
    assert_eq!(
        error(Truncation::new(1)),
        Error::InvalidOption("the maximum length of 1 is less than the template's 2 special tokens".into())
    );
    assert_eq!(
        error(Truncation::new(6).overflow(Overflow::Windows { stride: 4 })),
        Error::InvalidOption(
            "a stride of 4 must be less than the 4 tokens of a sequence that fit in a window: \
             lower the stride or raise the maximum length"
                .into()
        )
    );
    assert_eq!(
        error(Truncation::new(4).overflow(Overflow::Refuse)),
        Error::TooLong("the input has 5 tokens, more than the maximum length of 4".into())
    );
    assert!(Template::new(vec![Part::Second { type_id: 0 }], vec![]).is_err());
}

#[test]
fn windows_overlap_by_the_stride_and_only_cutting_drops_tokens() {
    let ids: Vec<u32> = (1..=10).collect();
    let mut rows = bert(&ids, Truncation::new(6).overflow(Overflow::Windows { stride: 1 })).unwrap();
    assert!(rows.iter().eq([[101, 1, 2, 3, 4, 102], [101, 4, 5, 6, 7, 102], [101, 7, 8, 9, 10, 102]]));
    rows.append(&bert(&ids, Truncation::new(6)).unwrap());
    let origins: Vec<_> = (0..4).map(|row| (rows.input(row), rows.dropped(row))).collect();
    assert_eq!(origins, [(0, 0), (0, 0), (0, 0), (1, 6)]);
}

#[test]
fn singles_and_pairs_share_a_container() {
    let (mut rows, mut pair) = (Rows::new(), Rows::new());
    Template::none().apply(&[2], Some(&[3]), None, &mut pair).unwrap();
    rows.push(&[1]);
    rows.append(&pair);
    rows.push(&[4]);
    let types: Vec<_> = (0..3).map(|row| rows.type_ids(row).unwrap()).collect();
    assert_eq!(types, [&[0][..], &[0, 1], &[0]]);
}
