//! The type in which nodes come out.

use arrow_schema::DataType::{self, *};
use arrow_schema::{Field, Fields};

use crate::equality::{Family, MAX_NESTING};
use crate::error::{Result, invalid, wrong_type};
use crate::layout::{is_string, is_text, logical};

pub(crate) const ACCEPTED: &str =
    "integers, text, bytes, decimals, dates, times, whole floats, or structs of them";

/// The smallest type that holds every value of both columns exactly.
pub(crate) fn common_type(function: &str, from: &Field, to: &Field) -> Result<DataType> {
    let (a, b) = (from.data_type(), to.data_type());
    if let Some(other) = [a, b].into_iter().find(|t| !is_node(t, 0)) {
        let accepted = format!("pairs of {ACCEPTED}");
        return Err(wrong_type(function, "edges", &accepted, logical(other)));
    }
    unify(a, b).map_err(|fault| {
        let (from, to) = (from.name(), to.name());
        let columns = format!("the first two columns of `edges`, `{from}` and `{to}`");
        invalid(
            function,
            format!("{columns}, are {a} and {b}, which {fault}"),
        )
    })
}

/// The type of a graph whose only nodes are `given`, if they can be nodes.
pub(crate) fn own_type(given: &DataType) -> Option<DataType> {
    is_node(given, 0).then(|| unify(given, given).ok())?
}

/// Checks that values of `given` can be nodes of `node_type`, if they fit.
pub(crate) fn check_nodes(
    function: &str,
    argument: &str,
    given: &DataType,
    node_type: &DataType,
) -> Result<()> {
    if is_node(given, 0) && converts(given, node_type) {
        return Ok(());
    }
    let accepted = match node_type {
        Null => "NULL".to_owned(),
        text if is_text(text) => "text".to_owned(),
        bytes if is_string(bytes) => "text or bytes".to_owned(),
        integer if integer.is_integer() => "integers".to_owned(),
        other => other.to_string(),
    };
    let accepted = format!("{accepted}, like the graph's nodes");
    Err(wrong_type(function, argument, &accepted, given))
}

fn is_node(data_type: &DataType, depth: usize) -> bool {
    match (logical(data_type), Family::of(data_type)) {
        (Struct(fields), _) => {
            let mut types = fields.iter().map(|field| field.data_type());
            depth < MAX_NESTING && !fields.is_empty() && types.all(|t| is_node(t, depth + 1))
        }
        (_, Some(Family::Boolean | Family::Duration | Family::Interval(_) | Family::List)) => false,
        (_, family) => family.is_some(),
    }
}

fn converts(given: &DataType, node_type: &DataType) -> bool {
    match (logical(given), node_type) {
        (Null, _) => true,
        (_, Null) => false,
        (Struct(given), Struct(wanted)) => {
            let mut pairs = given.iter().zip(wanted);
            check_fields(given, wanted).is_ok()
                && pairs.all(|(a, b)| converts(a.data_type(), b.data_type()))
        }
        (given, text) if is_text(text) => is_text(given),
        (given, _) => unify(given, node_type).is_ok(),
    }
}

/// The common type of two node types, or else what is wrong with them.
fn unify(a: &DataType, b: &DataType) -> std::result::Result<DataType, &'static str> {
    let plain = |data_type| match logical(data_type) {
        float if float.is_floating() => &Int64,
        other => other,
    };
    Ok(match (plain(a), plain(b)) {
        (Null, Null) => Null,
        (Null, only) | (only, Null) => unify(only, only)?,
        (Struct(a), Struct(b)) => {
            check_fields(a, b)?;
            let fields = a.iter().zip(b).map(|(a, b)| {
                let data_type = unify(a.data_type(), b.data_type())?;
                Ok(Field::new(a.name(), data_type, true))
            });
            Struct(fields.collect::<std::result::Result<_, _>>()?)
        }
        (a, b) if a == b => a.clone(),
        (a, b) if a.is_integer() && b.is_integer() => common_integer(a, b),
        (a, b) if is_string(a) && is_string(b) => common_string(a, b),
        (Date32 | Date64, Date32 | Date64) => Date64,
        (a @ (Time32(x) | Time64(x)), b @ (Time32(y) | Time64(y))) => {
            if x > y { a } else { b }.clone()
        }
        (Timestamp(x, zone), Timestamp(y, other)) if zone.is_some() == other.is_some() => {
            Timestamp(*x.max(y), zone.clone())
        }
        (a, b) => {
            common_decimal(a, b).ok_or("have no exact common type; cast one to the other's type")?
        }
    })
}

/// Fields match by position. The same names in another order are more likely a slip than meant.
fn check_fields(a: &Fields, b: &Fields) -> std::result::Result<(), &'static str> {
    let [mut a, mut b] = [a, b].map(|fields| Vec::from_iter(fields.iter().map(|f| f.name())));
    if a.len() != b.len() {
        return Err("have different numbers of fields");
    }
    let in_step = a == b;
    a.sort_unstable();
    b.sort_unstable();
    match !in_step && a == b {
        true => Err("have the same fields in another order; fields match by position"),
        false => Ok(()),
    }
}

fn common_integer(a: &DataType, b: &DataType) -> DataType {
    let signed = a.is_signed_integer() || b.is_signed_integer();
    let width = |t: &DataType| {
        t.primitive_width().unwrap_or(0) << usize::from(signed && t.is_unsigned_integer())
    };
    match (width(a).max(width(b)), signed) {
        (2, true) => Int16,
        (4, true) => Int32,
        (8, true) => Int64,
        (2, false) => UInt16,
        (4, false) => UInt32,
        (8, false) => UInt64,
        // The one type that holds every Int64 and every UInt64.
        _ => Decimal128(20, 0),
    }
}

fn common_decimal(a: &DataType, b: &DataType) -> Option<DataType> {
    // The digits before the point, and after it.
    let digits = |data_type: &DataType| match data_type {
        Decimal32(p, s) | Decimal64(p, s) | Decimal128(p, s) | Decimal256(p, s) => {
            Some((i32::from(*p) - i32::from(*s), *s))
        }
        integer => integer.is_integer().then_some((20, 0)),
    };
    let (a, b) = (digits(a)?, digits(b)?);
    let scale = a.1.max(b.1);
    match a.0.max(b.0) + i32::from(scale) {
        precision @ ..=38 => Some(Decimal128(precision as u8, scale)),
        precision @ ..=76 => Some(Decimal256(precision as u8, scale)),
        _ => None,
    }
}

fn common_string(a: &DataType, b: &DataType) -> DataType {
    let either = |types: [DataType; 2]| types.contains(a) || types.contains(b);
    let [text, bytes] = if either([Utf8View, BinaryView]) {
        [Utf8View, BinaryView]
    } else if either([LargeUtf8, LargeBinary]) {
        [LargeUtf8, LargeBinary]
    } else {
        [Utf8, Binary]
    };
    if is_text(a) && is_text(b) {
        text
    } else {
        bytes
    }
}
