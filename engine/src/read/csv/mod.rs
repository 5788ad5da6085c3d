//! Reading CSV. A file is cut into `chunks` of whole `records`, which threads work on apart. At planning
//! they find the types of its `columns`, and at execution they `parse` them. `detect` finds its layout first.

mod chunks;
pub(crate) mod columns;
mod detect;
pub(crate) mod external;
mod file;
pub(crate) mod file_name;
pub(crate) mod function;
mod options;
pub(crate) mod own_output;
mod parse;
mod records;
