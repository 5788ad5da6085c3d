//! Parameters that several string functions have.

use crate::parameter::{Kind, Parameter};

pub(super) const S: Parameter = Parameter::new("s", Kind::Data, "Text or bytes.");
pub(super) const LENGTH: Parameter = Parameter::new(
    "length",
    Kind::Integers,
    "A number of bytes, not negative; 3 by default.",
);
