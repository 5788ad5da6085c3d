//! The scalar functions on packed strings.

use std::sync::Arc;

use ragged_kernels::packed;

use super::Function;
use crate::help::Help;

const PACKED: (&str, &str) = ("packed", "Bytes in TensorFlow Lite's string tensor layout.");
const IDX: (&str, &str) = ("idx", "A position. It is 0-based, unlike SQL's list[i].");

pub(crate) static STR_PACK: Function = Function {
    help: Help {
        name: "str_pack",
        description: "A list of strings as one buffer in TensorFlow Lite's string tensor layout.",
        parameters: &[("strings", "A list of text or bytes, with no NULL element.")],
        required: 1,
        example: "SELECT str_pack(['a']); -- 010000000c0000000d00000061",
    },
    data: 1,
    default: None,
    result_type: |call| packed::str_pack_type(&call.data[0]),
    invoke: |call| packed::str_pack(&call.data[0].array),
};

pub(crate) static STR_UNPACK: Function = Function {
    help: Help {
        name: "str_unpack",
        description: "The strings of a packed buffer, as a list of text.",
        parameters: &[PACKED],
        required: 1,
        example: "SELECT str_unpack(str_pack(['a', 'b'])); -- [a, b]",
    },
    data: 1,
    default: None,
    result_type: |call| packed::str_unpack_type(&call.data[0]),
    invoke: |call| packed::str_unpack(&call.data[0].array),
};

pub(crate) static STR_UNPACK_BYTES: Function = Function {
    help: Help {
        name: "str_unpack_bytes",
        description: "The strings of a packed buffer, as a list of bytes.",
        parameters: &[PACKED],
        required: 1,
        example: "SELECT str_unpack_bytes(str_pack([X'ff'])); -- [ff]",
    },
    data: 1,
    default: None,
    result_type: |call| packed::str_unpack_bytes_type(&call.data[0]),
    invoke: |call| packed::str_unpack_bytes(&call.data[0].array),
};

pub(crate) static PACKED_COUNT: Function = Function {
    help: Help {
        name: "packed_count",
        description: "The number of strings in a packed buffer, in constant time.",
        parameters: &[PACKED],
        required: 1,
        example: "SELECT packed_count(str_pack(['a', 'b'])); -- 2",
    },
    data: 1,
    default: None,
    result_type: |call| packed::packed_count_type(&call.data[0]),
    invoke: |call| Ok(Arc::new(packed::packed_count(&call.data[0].array)?)),
};

pub(crate) static PACKED_GET: Function = Function {
    help: Help {
        name: "packed_get",
        description: "One string of a packed buffer as text, in constant time; NULL if out of range.",
        parameters: &[PACKED, IDX],
        required: 2,
        example: "SELECT packed_get(str_pack(['a', 'b']), 1); -- b",
    },
    data: 2,
    default: None,
    result_type: |call| packed::packed_get_type(&call.data[0], &call.data[1]),
    invoke: |call| packed::packed_get(&call.data[0], &call.data[1]),
};

pub(crate) static PACKED_GET_BYTES: Function = Function {
    help: Help {
        name: "packed_get_bytes",
        description: "One string of a packed buffer as bytes, in constant time; NULL if out of range.",
        parameters: &[PACKED, IDX],
        required: 2,
        example: "SELECT packed_get_bytes(str_pack([X'ff']), 0); -- ff",
    },
    data: 2,
    default: None,
    result_type: |call| packed::packed_get_bytes_type(&call.data[0], &call.data[1]),
    invoke: |call| packed::packed_get_bytes(&call.data[0], &call.data[1]),
};
