//! Numbers and times in the bits of another type, where they have the very same value.

use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, ScalarBuffer, i256};
use arrow_data::ArrayData;
use arrow_schema::{DataType, TimeUnit};
use half::f16;

use crate::error::Result;
use crate::layout::rows_of;

/// The value bytes of a primitive array.
pub(crate) fn value_bytes(array: &dyn Array) -> Buffer {
    let (data, width) = (array.to_data(), width(array.data_type()));
    data.buffers()[0].slice_with_length(data.offset() * width, data.len() * width)
}

pub(crate) fn width(data_type: &DataType) -> usize {
    data_type.primitive_width().unwrap_or_default()
}

/// Whether equal values of the two primitive types always have equal bits.
pub(crate) fn same_bits(a: &DataType, b: &DataType) -> bool {
    let shape = |t: &DataType| (width(t), t.is_unsigned_integer(), Tick::of(t));
    !a.is_floating() && !b.is_floating() && shape(a) == shape(b)
}

/// A primitive `array` in the comparable type `target`, or else the first row that does not fit.
pub(crate) fn cast_exactly(
    array: &ArrayRef,
    target: &DataType,
) -> Result<std::result::Result<ArrayRef, usize>> {
    if array.data_type() == target {
        return Ok(Ok(ArrayRef::clone(array)));
    }
    let mut rows = rows_of(array.len(), array.nulls());
    if array.data_type().is_integer() && target.is_integer() {
        // Arrow's own cast is exact and faster here, and makes what does not fit NULL.
        let cast = arrow_cast::cast(array, target)?;
        let misfit =
            (cast.null_count() > array.null_count()).then(|| rows.find(|row| cast.is_null(*row)));
        return Ok(misfit.flatten().map_or(Ok(cast), Err));
    }
    let (bytes, exact) = convert(array, target);
    let data = ArrayData::builder(target.clone()).len(array.len());
    let cast = make_array(
        data.add_buffer(bytes)
            .nulls(array.nulls().cloned())
            .build()?,
    );
    let digits = match target {
        DataType::Decimal32(digits, _)
        | DataType::Decimal64(digits, _)
        | DataType::Decimal128(digits, _)
        | DataType::Decimal256(digits, _) => Some((
            i256::from_i128(10).wrapping_pow((*digits).into()),
            integers(&cast),
        )),
        _ => None,
    };
    let too_long = |row: usize| {
        (digits.as_ref()).is_some_and(|(bound, values)| values[row].wrapping_abs() >= *bound)
    };
    Ok(rows
        .find(|row| !exact.value(*row) || too_long(*row))
        .map_or(Ok(cast), Err))
}

/// The values of `array` as `target`'s bytes, and which of them `target` holds exactly.
///
/// Both zeros of a float become 0.0, and NaN counts as inexact, since it equals nothing.
pub(crate) fn convert(array: &dyn Array, target: &DataType) -> (Buffer, BooleanBuffer) {
    let source = array.data_type();
    match (source.is_floating(), target.is_floating()) {
        (true, true) => from_floats(&floats(array), target),
        (true, false) => {
            let whole = |value: &f64| {
                let fits = value.fract() == 0.0 && value.abs() <= u64::MAX as f64;
                fits.then(|| i256::from_i128(*value as i128))
            };
            from_integers(floats(array).iter().map(whole), target)
        }
        (false, true) => {
            let float = |value: i256| match value.as_i128() {
                value if value as f64 as i128 == value => value as f64,
                _ => f64::NAN,
            };
            let values: Vec<f64> = integers(array).into_iter().map(float).collect();
            from_floats(&values, target)
        }
        (false, false) => {
            let rescale = Tick::of(source).rescale_to(Tick::of(target));
            from_integers(integers(array).into_iter().map(rescale), target)
        }
    }
}

/// What 1 is worth in a type: `factor * 10^exponent`.
#[derive(Clone, Copy, PartialEq)]
struct Tick {
    factor: i128,
    exponent: i32,
}

impl Tick {
    fn of(data_type: &DataType) -> Self {
        use DataType::*;
        let (factor, exponent) = match data_type {
            Decimal32(_, scale)
            | Decimal64(_, scale)
            | Decimal128(_, scale)
            | Decimal256(_, scale) => (1, -i32::from(*scale)),
            Time32(unit) | Time64(unit) | Duration(unit) | Timestamp(unit, _) => match unit {
                TimeUnit::Second => (1, 0),
                TimeUnit::Millisecond => (1, -3),
                TimeUnit::Microsecond => (1, -6),
                TimeUnit::Nanosecond => (1, -9),
            },
            Date32 => (86_400, 0),
            Date64 => (1, -3),
            _ => (1, 0),
        };
        Self { factor, exponent }
    }

    fn rescale_to(self, target: Self) -> impl Fn(i256) -> Option<i256> {
        // One side's factor and power are both 1, so the product cannot overflow for a value that
        // the division would bring back into range.
        let side = |tick: Self, other: Self| {
            let power = (tick.exponent - other.exponent).max(0).unsigned_abs();
            let power = i256::from_i128(10).checked_pow(power)?;
            power.checked_mul(i256::from_i128(tick.factor))
        };
        let (multiplier, divisor) = (side(self, target), side(target, self));
        move |value| {
            if self == target || value == i256::ZERO {
                return Some(value);
            }
            let (value, divisor) = (value.checked_mul(multiplier?)?, divisor?);
            (value.checked_rem(divisor)? == i256::ZERO).then(|| value / divisor)
        }
    }
}

fn read<T: ArrowNativeType, U>(array: &dyn Array, widen: impl Fn(T) -> U) -> Vec<U> {
    let values = ScalarBuffer::<T>::from(value_bytes(array));
    values.iter().map(|value| widen(*value)).collect()
}

fn integers(array: &dyn Array) -> Vec<i256> {
    fn widen(value: impl Into<i128>) -> i256 {
        i256::from_i128(value.into())
    }
    let data_type = array.data_type();
    match (width(data_type), data_type.is_unsigned_integer()) {
        (1, true) => read::<u8, _>(array, widen),
        (2, true) => read::<u16, _>(array, widen),
        (4, true) => read::<u32, _>(array, widen),
        (8, true) => read::<u64, _>(array, widen),
        (1, _) => read::<i8, _>(array, widen),
        (2, _) => read::<i16, _>(array, widen),
        (4, _) => read::<i32, _>(array, widen),
        (8, _) => read::<i64, _>(array, widen),
        (16, _) => read::<i128, _>(array, widen),
        _ => read::<i256, _>(array, |value| value),
    }
}

fn floats(array: &dyn Array) -> ScalarBuffer<f64> {
    match width(array.data_type()) {
        2 => read(array, f16::to_f64).into(),
        4 => read::<f32, _>(array, f64::from).into(),
        _ => value_bytes(array).into(),
    }
}

fn from_integers(
    values: impl Iterator<Item = Option<i256>>,
    target: &DataType,
) -> (Buffer, BooleanBuffer) {
    fn narrow<T: ArrowNativeType + TryFrom<i128>>(
        values: impl Iterator<Item = Option<i256>>,
    ) -> (Buffer, BooleanBuffer) {
        split(values.map(|value| T::try_from(value?.to_i128()?).ok()))
    }
    match (width(target), target.is_unsigned_integer()) {
        (1, true) => narrow::<u8>(values),
        (2, true) => narrow::<u16>(values),
        (4, true) => narrow::<u32>(values),
        (8, true) => narrow::<u64>(values),
        (1, _) => narrow::<i8>(values),
        (2, _) => narrow::<i16>(values),
        (4, _) => narrow::<i32>(values),
        (8, _) => narrow::<i64>(values),
        (16, _) => narrow::<i128>(values),
        _ => split(values),
    }
}

fn split<T: ArrowNativeType>(values: impl Iterator<Item = Option<T>>) -> (Buffer, BooleanBuffer) {
    let (values, exact): (Vec<T>, Vec<bool>) = values
        .map(|value| (value.unwrap_or_default(), value.is_some()))
        .unzip();
    (Buffer::from_vec(values), exact.into())
}

fn from_floats(values: &[f64], target: &DataType) -> (Buffer, BooleanBuffer) {
    fn narrow<T: ArrowNativeType + Into<f64>>(
        values: &[f64],
        round: impl Fn(f64) -> T,
    ) -> (Buffer, BooleanBuffer) {
        // Adding 0.0 turns -0.0 into 0.0 and changes nothing else.
        let rounded: Vec<T> = values.iter().map(|value| round(value + 0.0)).collect();
        let exact = BooleanBuffer::collect_bool(values.len(), |i| rounded[i].into() == values[i]);
        (Buffer::from_vec(rounded), exact)
    }
    match width(target) {
        2 => narrow(values, f16::from_f64),
        4 => narrow(values, |value| value as f32),
        _ => narrow(values, |value| value),
    }
}
