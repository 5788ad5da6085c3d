//! `COPY (edges) TO 'x.svg'` and `'x.dot'`.

mod dot;
mod drawing;
mod sink;
mod svg;

use std::sync::Arc;

use datafusion_ragged::internal::WriteOnlyFormat;

use sink::PictureSink;

const NOT_A_TABLE: &str = "a picture of a graph can be written, but not read";

pub(crate) const SVG: WriteOnlyFormat = WriteOnlyFormat {
    extension: "svg",
    not_a_table: NOT_A_TABLE,
    sink: |config, runtime| {
        Ok(Arc::new(PictureSink::try_new(
            config,
            runtime,
            svg::check_size,
            svg::render,
        )?))
    },
};

pub(crate) const DOT: WriteOnlyFormat = WriteOnlyFormat {
    extension: "dot",
    not_a_table: NOT_A_TABLE,
    sink: |config, runtime| {
        Ok(Arc::new(PictureSink::try_new(
            config,
            runtime,
            |_| Ok(()),
            dot::render,
        )?))
    },
};
