//! Parameters that several functions on packed strings have.

use crate::parameter::{Kind, Parameter};

pub(super) const PACKED: Parameter = Parameter::new(
    "packed",
    Kind::Data,
    "Bytes in TensorFlow Lite's string tensor layout.",
);
