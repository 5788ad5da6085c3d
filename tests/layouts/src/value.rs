//! Logical values, apart from any layout.

use arrow_schema::{DataType, IntervalUnit, TimeUnit};
use fastrand::Rng;

/// One value. `==` tells bits apart; [`Value::equals`] is the equality under test.
#[derive(Clone, Debug)]
pub enum Value {
    /// NULL of any type.
    Null,
    /// An integer, boolean, decimal, time or interval, as its stored count.
    Integer(i128),
    /// A float of any width.
    Float(f64),
    /// Text or bytes.
    String(Vec<u8>),
    /// A list.
    List(Vec<Value>),
    /// The fields `a` and `b` of a struct.
    Struct(Box<[Value; 2]>),
}

impl Value {
    /// Exact equality, with IEEE floats and NULL equal to itself, at every depth.
    pub fn equals(&self, other: &Self) -> bool {
        self.compare(other, &|a, b| a == b)
    }

    fn compare(&self, other: &Self, floats: &dyn Fn(f64, f64) -> bool) -> bool {
        let all = |a: &[Self], b: &[Self]| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.compare(b, floats))
        };
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => floats(*a, *b),
            (Self::Integer(a), Self::Float(b)) | (Self::Float(b), Self::Integer(a)) => {
                b.fract() == 0.0 && *b as i128 == *a
            }
            (Self::String(a), Self::String(b)) => a == b,
            (Self::List(a), Self::List(b)) => all(a, b),
            (Self::Struct(a), Self::Struct(b)) => all(&a[..], &b[..]),
            _ => false,
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(crate) fn list(&self) -> &[Self] {
        match self {
            Self::List(values) => values,
            other => panic!("{other:?} is not a list"),
        }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::String(bytes) => bytes,
            other => panic!("{other:?} is not a string"),
        }
    }

    pub(crate) fn integer(&self) -> i128 {
        match self {
            Self::Integer(integer) => *integer,
            other => panic!("{other:?} is not an integer"),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.compare(other, &|a, b| {
            a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
        })
    }
}

/// A logical type, which has many layouts.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Null, Boolean or a primitive type.
    Plain(DataType),
    /// UTF-8.
    Text,
    /// Any bytes.
    Bytes,
    /// A list.
    List(Box<Kind>),
    /// A struct with the fields `a` and `b`, in either order.
    Struct(Box<[Kind; 2]>),
}

pub(crate) const INTEGERS: [DataType; 8] = {
    use DataType::*;
    [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64]
};

pub(crate) fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

impl Kind {
    pub(crate) fn list(self) -> Self {
        Self::List(Box::new(self))
    }

    pub(crate) fn any_integer(rng: &mut Rng) -> Self {
        Self::Plain(pick(rng, &INTEGERS))
    }

    pub(crate) fn any_string(rng: &mut Rng) -> Self {
        pick(rng, &[Self::Text, Self::Bytes])
    }

    /// Two kinds whose values compare.
    pub(crate) fn comparable_pair(rng: &mut Rng, depth: usize) -> (Self, Self) {
        use DataType::*;
        let numbers = [&INTEGERS[..], &[Float16, Float32, Float64]].concat();
        let decimals = [
            Decimal32(9, 0),
            Decimal64(18, 0),
            Decimal128(38, 0),
            Decimal256(50, 0),
            Int64,
            UInt8,
        ];
        let others = [
            Boolean,
            Date32,
            Date64,
            Time32(TimeUnit::Second),
            Duration(TimeUnit::Millisecond),
            Timestamp(TimeUnit::Microsecond, Some("+01:00".into())),
            Interval(IntervalUnit::DayTime),
            Interval(IntervalUnit::MonthDayNano),
        ];
        let two = |rng: &mut Rng, types: &[DataType]| {
            (Self::Plain(pick(rng, types)), Self::Plain(pick(rng, types)))
        };
        let same = |data_type: DataType| (Self::Plain(data_type.clone()), Self::Plain(data_type));
        let (x, y) = match rng.usize(..if depth == 0 { 8 } else { 10 }) {
            0 | 1 => same(pick(rng, &numbers)),
            2 => two(rng, &numbers),
            3 => two(rng, &decimals),
            4 => same(pick(rng, &others)),
            5..8 => (Self::any_string(rng), Self::any_string(rng)),
            8 => {
                let (x, y) = Self::comparable_pair(rng, depth - 1);
                (x.list(), y.list())
            }
            _ => {
                let (a, b) = (
                    Self::comparable_pair(rng, depth - 1),
                    Self::comparable_pair(rng, depth - 1),
                );
                (
                    Self::Struct(Box::new([a.0, b.0])),
                    Self::Struct(Box::new([a.1, b.1])),
                )
            }
        };
        match rng.usize(..30) {
            0 => (Self::Plain(Null), y),
            1 => (x, Self::Plain(Null)),
            _ => (x, y),
        }
    }
}

/// How varied, how long and how often NULL the generated values are.
#[derive(Clone, Copy)]
pub(crate) struct Spread {
    pub(crate) distinct: u64,
    pub(crate) longest: usize,
    pub(crate) nulls: f64,
    /// Whether lists all have the longest length, and bytes one width.
    pub(crate) even: bool,
}

impl Spread {
    pub(crate) const JUNK: Self = Self {
        distinct: 8,
        longest: 3,
        nulls: 0.0,
        even: false,
    };

    pub(crate) fn any(rng: &mut Rng) -> Self {
        Self {
            distinct: pick(rng, &[3, 20, 400]),
            longest: pick(rng, &[1, 4, 4, 40, 300]),
            nulls: pick(rng, &[0.0, 0.0, 0.15]),
            even: rng.usize(..4) == 0,
        }
    }

    pub(crate) fn value(self, rng: &mut Rng, kind: &Kind) -> Value {
        if rng.f64() < self.nulls {
            return Value::Null;
        }
        // Equal draws give equal values, so that the two sides of a difference overlap.
        let draw = rng.u64(..self.distinct);
        match kind {
            Kind::Plain(data_type) => plain(data_type, draw),
            Kind::Bytes if self.even => Value::String(draw.to_be_bytes().repeat(2)[3..].to_vec()),
            Kind::Text | Kind::Bytes => string(draw, *kind == Kind::Bytes),
            Kind::List(element) => {
                let length = if self.even {
                    self.longest
                } else {
                    rng.usize(..=self.longest)
                };
                let inner = Self {
                    longest: self.longest.min(2),
                    ..self
                };
                Value::List((0..length).map(|_| inner.value(rng, element)).collect())
            }
            Kind::Struct(fields) => Value::Struct(Box::new(
                fields.each_ref().map(|kind| self.value(rng, kind)),
            )),
        }
    }
}

fn plain(data_type: &DataType, draw: u64) -> Value {
    const EDGES: [i128; 12] = [
        0,
        -1,
        1,
        255,
        1 << 32,
        1 << 53,
        (1 << 53) + 1,
        -(1 << 63),
        1 << 63,
        u64::MAX as i128,
        65_504,
        16_777_217,
    ];
    let wanted = EDGES
        .get(draw as usize)
        .copied()
        .unwrap_or(i128::from(draw));
    if data_type.is_floating() {
        let specials = [-0.0, f64::NAN, f64::INFINITY, 0.1, 5e-324];
        let value = specials
            .get((draw as usize).wrapping_sub(2) / 3)
            .filter(|_| draw % 3 == 2);
        let value = value.copied().unwrap_or(wanted as f64);
        return Value::Float(match data_type {
            DataType::Float16 => half::f16::from_f64(value).to_f64(),
            DataType::Float32 => f64::from(value as f32),
            _ => value,
        });
    }
    let bits = 8 * data_type.primitive_width().unwrap_or(1).min(12);
    let range = match data_type {
        DataType::Null => return Value::Null,
        DataType::Boolean => 0..2,
        DataType::Decimal32(..) | DataType::Decimal64(..) => -1 << (bits - 5)..1 << (bits - 5),
        unsigned if unsigned.is_unsigned_integer() => 0..1 << bits,
        _ => -1 << (bits - 1)..1 << (bits - 1),
    };
    Value::Integer(if range.contains(&wanted) {
        wanted
    } else {
        i128::from(draw) % range.end
    })
}

/// Strings around the sizes where layouts and loops change, many with a common start.
fn string(draw: u64, any_bytes: bool) -> Value {
    let rng = &mut Rng::with_seed(draw);
    let mut bytes = pick(rng, &["", "", "user/", "a common long prefix/"])
        .as_bytes()
        .to_vec();
    let length = pick(rng, &[0, 1, 4, 11, 12, 13, 16, 17, 31, 33, 70]);
    while bytes.len() < length {
        bytes.extend(pick(rng, &["a", "b", "a", "\0", "é", "€", "😀"]).as_bytes());
    }
    if any_bytes && draw % 4 == 3 {
        bytes.insert(rng.usize(..=bytes.len()), pick(rng, &[0x80, 0xff]));
    }
    Value::String(bytes)
}
