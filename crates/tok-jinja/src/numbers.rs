//! Python's arithmetic, and the filters for numbers.

use crate::arguments::{Arguments, flag};
use crate::budget;
use crate::error::{Error, Result, fail};
use crate::letters::is_space;
use crate::program::Operator;
use crate::text::Text;
use crate::value::Value;

pub fn integers<'a>(operator: Operator, a: i128, b: i128) -> Result<Value<'a>> {
    // Python rounds a quotient down, so a remainder has the divisor's sign.
    let wraps = |rest: i128| rest != 0 && (rest < 0) != (b < 0);
    let result = match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::FloorDivide if b != 0 => a.checked_rem(b).map(|rest| a / b - i128::from(wraps(rest))),
        Operator::Remainder if b != 0 => {
            a.checked_rem(b).map(|rest| if wraps(rest) { rest + b } else { rest })
        }
        Operator::Power if b >= 0 => u32::try_from(b).ok().and_then(|b| a.checked_pow(b)),
        _ => return floats(operator, a as f64, b as f64),
    };
    result.map(Value::Int).ok_or_else(too_large)
}

pub fn floats<'a>(operator: Operator, a: f64, b: f64) -> Result<Value<'a>> {
    let rest = || if a % b != 0.0 && (a < 0.0) != (b < 0.0) { a % b + b } else { (a % b).copysign(b) };
    Ok(Value::Float(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Power if a != 0.0 || b >= 0.0 => a.powf(b),
        _ if b == 0.0 || operator == Operator::Power => return fail("division by zero"),
        Operator::FloorDivide => ((a - rest()) / b).round().copysign(a / b),
        Operator::Remainder => rest(),
        _ => a / b,
    }))
}

fn too_large() -> Error {
    Error::new("an integer is over the limit of 127 bits")
}

pub fn truncate(number: f64) -> Result<i128> {
    if number.abs() < i128::MAX as f64 { Ok(number as i128) } else { Err(too_large()) }
}

/// A number's digits, without the whitespace around them and the underscores that Python allows between them.
fn digits(text: &str) -> Option<String> {
    let text = text.trim_matches(is_space);
    let is_digit = |side: Option<char>| side.is_some_and(|c| c.is_ascii_hexdigit());
    let is_between =
        |(at, _)| is_digit(text[..at].chars().next_back()) && is_digit(text[at + 1..].chars().next());
    text.match_indices('_').all(is_between).then(|| text.replace('_', ""))
}

fn to_float(value: &Value<'_>) -> Option<f64> {
    value.as_str().map_or_else(|| value.as_float(), |text| digits(text)?.parse().ok())
}

fn to_int(value: &Value<'_>, base: u32) -> Option<i128> {
    let Some(text) = value.as_str() else { return value.as_int() };
    let prefixes = [(2, "0b"), (8, "0o"), (16, "0x")];
    let prefix = prefixes.iter().find(|known| known.0 == base).map_or("", |known| known.1);
    let text = digits(text)?.to_ascii_lowercase();
    let (sign, rest) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    let text = [sign, rest.strip_prefix(prefix).unwrap_or(rest)].concat();
    (2..=36).contains(&base).then(|| i128::from_str_radix(&text, base).ok()).flatten()
}

pub fn filter<'a>(name: &str, value: &Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    if matches!(value, Value::Undefined) {
        return value.refuse("a number");
    }
    budget::glance(value.as_str().map_or(0, str::len))?;
    match name {
        "abs" => arguments.none().and_then(|()| match value {
            Value::Float(number) => Ok(Value::Float(number.abs())),
            _ => value.int()?.checked_abs().map(Value::Int).ok_or_else(too_large),
        }),
        "float" => {
            let [default] = arguments.bind(["default"])?;
            Ok(to_float(value).map(Value::Float).or(default).unwrap_or(Value::Float(0.0)))
        }
        "int" => {
            let [default, base] = arguments.bind(["default", "base"])?;
            let exact = to_int(value, base.map_or(Ok(10), |base| base.count())?.min(99) as u32).map(Ok);
            let number = exact.or_else(|| to_float(value).filter(|number| number.is_finite()).map(truncate));
            Ok(number.transpose()?.map(Value::Int).or(default).unwrap_or(Value::Int(0)))
        }
        "round" => {
            let [precision, method] = arguments.bind(["precision", "method"])?;
            let precision = precision.map_or(Ok(0), |digits| digits.int())?.clamp(-38, 300) as i32;
            round(value, precision, method.as_ref().map_or(Some("common"), Value::as_str))
        }
        _ => {
            let [binary] = arguments.bind(["binary"])?;
            let bytes = to_float(value).map_or_else(|| value.refuse("a number"), Ok)?;
            Text::owned(&file_size(bytes, flag(&binary))).map(Value::Str)
        }
    }
}

fn round<'a>(value: &Value<'a>, precision: i32, method: Option<&str>) -> Result<Value<'a>> {
    let (number, scale) = (value.float()?, 10f64.powi(precision));
    let coarse = || (number / 10f64.powi(-precision)).round_ties_even() * 10f64.powi(-precision);
    Ok(match (method, value.as_int(), usize::try_from(precision)) {
        // Python's are integers, which have no negative zero.
        (Some("ceil"), ..) => Value::Float(((number * scale).ceil() + 0.0) / scale),
        (Some("floor"), ..) => Value::Float(((number * scale).floor() + 0.0) / scale),
        (Some("common"), Some(whole), Ok(_)) => Value::Int(whole),
        (Some("common"), Some(_), Err(_)) => Value::Int(truncate(coarse())?),
        // Printing rounds the exact binary value, as Python does.
        (Some("common"), None, Ok(digits)) => {
            Value::Float(format!("{number:.digits$}").parse().unwrap_or(number))
        }
        (Some("common"), None, Err(_)) => Value::Float(coarse()),
        _ => return fail("the method of rounding must be common, ceil or floor"),
    })
}

fn file_size(bytes: f64, binary: bool) -> String {
    let base: f64 = if binary { 1024.0 } else { 1000.0 };
    if bytes < base {
        return if bytes == 1.0 { "1 Byte".to_owned() } else { format!("{} Bytes", bytes as i128) };
    }
    let power = (1..8).find(|&power| bytes < base.powi(power + 1)).unwrap_or(8);
    let letter = char::from((if binary { b"KMGTPEZY" } else { b"kMGTPEZY" })[power as usize - 1]);
    format!("{:.1} {letter}{}B", bytes / base.powi(power), if binary { "i" } else { "" })
}
