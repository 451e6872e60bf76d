//! Reads and writes Unigram scores as the reference does, since their last bit can turn a tie.
//!
//! tokenizers doesn't round a decimal correctly. It turns the digits into an integer, that into an `f64`, and
//! scales it by a power of ten, which leaves a quarter of T5's and XLM-R's scores one step from the nearest `f64`.

/// The value that the reference reads from a JSON number.
pub(super) fn read(number: &str) -> Option<f64> {
    let digits = number.strip_prefix('-').unwrap_or(number);
    let (digits, mut exponent) = match digits.split_once(['e', 'E']) {
        Some((digits, exponent)) => (digits, exponent.parse::<i32>().ok()?),
        None => (digits, 0),
    };
    let (mut integer, mut in_fraction, mut is_full) = (0u64, false, false);
    for byte in digits.bytes() {
        if byte == b'.' {
            in_fraction = true;
            continue;
        }
        let digit = char::from(byte).to_digit(10)?;
        // Nearly every digit takes this way, which has nothing to check.
        if integer < u64::MAX / 10 {
            (integer, exponent) =
                (integer * 10 + u64::from(digit), exponent.saturating_sub(in_fraction.into()));
            continue;
        }
        let longer = integer
            .checked_mul(10)
            .and_then(|shifted| shifted.checked_add(digit.into()))
            .filter(|_| !is_full);
        (integer, is_full) = (longer.unwrap_or(integer), longer.is_none());
        exponent = exponent.saturating_add(i32::from(is_full) - i32::from(in_fraction));
    }
    let mut value = integer as f64;
    while exponent < -308 && value != 0.0 {
        (value, exponent) = (value / 1e308, exponent + 308);
    }
    let scale = power_of_ten(exponent.unsigned_abs().min(308));
    let value = if exponent < 0 { value / scale } else { value * scale };
    Some(if number.starts_with('-') { -value } else { value })
}

fn power_of_ten(exponent: u32) -> f64 {
    // Up to 10²² every power is exact, and so is each product on the way.
    if exponent <= 22 {
        (0..exponent).fold(1.0, |power, _| power * 10.0)
    } else {
        format!("1e{exponent}").parse().unwrap_or(f64::INFINITY)
    }
}

/// A JSON number that the reference reads as `score`. For the few scores that none gives, the shortest.
pub(super) fn write(score: f64) -> String {
    let shortest = format!("{score:?}");
    let longer = (15..19).flat_map(|decimals| {
        let text = format!("{:.decimals$e}", score.abs()).replace('.', "");
        let (digits, exponent) = text.split_once('e').unwrap_or_default();
        let (digits, exponent) =
            (digits.parse::<u64>().unwrap_or(0), exponent.parse::<i32>().unwrap_or(0) - decimals as i32);
        let (sign, step) = (if score < 0.0 { "-" } else { "" }, (digits >> 53).max(1) as i64);
        [0, -1, 1, -2, 2]
            .map(|steps| format!("{sign}{}e{exponent}", digits.saturating_add_signed(steps * step)))
    });
    std::iter::once(shortest.clone()).chain(longer).find(|text| read(text) == Some(score)).unwrap_or(shortest)
}
