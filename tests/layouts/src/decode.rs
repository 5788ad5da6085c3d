//! Any layout back to logical values, through Arrow's plainest accessors.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef};
use arrow_cast::cast;
use arrow_schema::DataType;

use crate::value::Value;

/// The values of `array`.
pub fn decode(array: &dyn Array) -> Vec<Value> {
    (0..array.len()).map(|row| value(array, row)).collect()
}

fn value(array: &dyn Array, row: usize) -> Value {
    let string = |bytes: &[u8]| Value::String(bytes.to_vec());
    let list = |elements: ArrayRef| Value::List(decode(&elements));
    match array.data_type() {
        DataType::Null => Value::Null,
        _ if array.is_null(row) => Value::Null,
        DataType::Dictionary(..) => {
            let one = array.slice(row, 1);
            let dictionary = one.as_any_dictionary();
            value(dictionary.values(), dictionary.normalized_keys()[0])
        }
        DataType::Boolean => Value::Integer(array.as_boolean().value(row).into()),
        DataType::Utf8 => string(array.as_string::<i32>().value(row).as_bytes()),
        DataType::LargeUtf8 => string(array.as_string::<i64>().value(row).as_bytes()),
        DataType::Utf8View => string(array.as_string_view().value(row).as_bytes()),
        DataType::Binary => string(array.as_binary::<i32>().value(row)),
        DataType::LargeBinary => string(array.as_binary::<i64>().value(row)),
        DataType::BinaryView => string(array.as_binary_view().value(row)),
        DataType::FixedSizeBinary(_) => string(array.as_fixed_size_binary().value(row)),
        DataType::List(_) => list(array.as_list::<i32>().value(row)),
        DataType::LargeList(_) => list(array.as_list::<i64>().value(row)),
        DataType::ListView(_) => list(array.as_list_view::<i32>().value(row)),
        DataType::LargeListView(_) => list(array.as_list_view::<i64>().value(row)),
        DataType::FixedSizeList(..) => list(array.as_fixed_size_list().value(row)),
        DataType::Struct(_) => Value::Struct(Box::new(
            ["a", "b"].map(|name| value(&array.as_struct()[name], row)),
        )),
        float if float.is_floating() => {
            let wide = cast(&array.slice(row, 1), &DataType::Float64).unwrap();
            Value::Float(wide.as_primitive::<Float64Type>().value(0))
        }
        integer => {
            let (data, width) = (array.to_data(), integer.primitive_width().unwrap());
            let bytes = &data.buffers()[0][(data.offset() + row) * width..][..width.min(16)];
            let negative = !integer.is_unsigned_integer() && bytes[bytes.len() - 1] >= 0x80;
            let mut wide = [if negative { 0xff } else { 0 }; 16];
            wide[..bytes.len()].copy_from_slice(bytes);
            Value::Integer(i128::from_le_bytes(wide))
        }
    }
}
