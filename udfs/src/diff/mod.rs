//! List difference, and the functions beside it.

pub(crate) mod difference;
pub(crate) mod gather;
pub(crate) mod keep;
pub(crate) mod lookup;
pub(crate) mod operator;

mod constant;
mod parameters;
mod second_pass;
