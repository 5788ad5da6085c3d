//! The table functions' parameters and documentation.

use datafusion::logical_expr::Documentation;

use crate::help::Help;
use crate::scalar::diff::IDX_TYPE;

/// What a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// A query or a name.
    Relation,
    /// A relation, or a list that stands for one of one column.
    Column,
    /// A relation, a list or a value.
    Sources,
    /// A string literal.
    Text,
}

#[derive(Debug)]
pub(super) struct TableFunction {
    pub(super) help: Help,
    /// The first parameters, which may be passed by position. The rest are [`Kind::Text`] options.
    pub(super) positional: &'static [Kind],
}

impl TableFunction {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        FUNCTIONS.iter().find(|function| function.help.name == name)
    }

    pub(super) fn syntax(&self) -> String {
        format!("FROM {}", self.help.syntax(self.positional.len()))
    }
}

/// Each table function's name and documentation.
pub fn table_function_help() -> impl Iterator<Item = (&'static str, Documentation)> {
    FUNCTIONS.iter().map(|function| {
        (
            function.help.name,
            function.help.documentation(function.syntax()),
        )
    })
}

const EDGES: (&str, &str) = (
    "edges",
    "A relation whose first two columns are from and to: integers, text or bytes. A row with one \
     NULL end declares the other as a node.",
);
const SOURCES: (&str, &str) = ("sources", "A value, a list, or a relation of one column.");
const PATH: (&str, &str) = ("path", "The path or URL of one file.");

static FUNCTIONS: [TableFunction; 6] = [
    TableFunction {
        help: Help {
            name: "list_diff",
            description: "The rows of x whose first column is not in y: value, idx (0-based), then \
                x's further columns. x streams and only y is held.",
            parameters: &[
                (
                    "x",
                    "A relation or a list. idx counts in the order of an ORDER BY at its top, or else as stored.",
                ),
                ("y", "A relation of one column, or a list."),
                IDX_TYPE,
            ],
            required: 2,
            example: "SELECT idx FROM list_diff((SELECT * FROM range(3)), [0, 1]); -- 2",
        },
        positional: &[Kind::Column, Kind::Column],
    },
    TableFunction {
        help: Help {
            name: "graph_dfs",
            description: "A depth-first preorder from each source in turn, each node once: node, idx \
                (0-based), depth, parent.",
            parameters: &[
                EDGES,
                SOURCES,
                (
                    "order_by",
                    "The column of edges that orders successors, ahead of the nodes' own order.",
                ),
            ],
            required: 2,
            example: "SELECT max(depth) FROM graph_dfs((SELECT value, value + 1 FROM range(5)), 2); -- 3",
        },
        positional: &[Kind::Relation, Kind::Sources],
    },
    TableFunction {
        help: Help {
            name: "graph_toposort",
            description: "A topological order, level by level and ascending within a level: node, idx \
                (0-based), level, component. From sorts first, so a build order takes (dependency, \
                dependant). With sources, sorts only them and what they reach.",
            parameters: &[
                EDGES,
                SOURCES,
                (
                    "on_cycle",
                    "'error' (the default) names a cycle, 'skip' leaves out cycles and what follows \
                     them, 'group' sorts each cycle as one node.",
                ),
                (
                    "style",
                    "'plain' (the default), or 'paddle' for PaddlePaddle's sort.",
                ),
            ],
            required: 1,
            example: "SELECT node FROM graph_toposort((SELECT 'libc', 'git')) WHERE idx = 0; -- libc",
        },
        positional: &[Kind::Relation, Kind::Sources],
    },
    TableFunction {
        help: Help {
            name: "graph_cycles",
            description: "The nodes that lie on a cycle: node, and component, the smallest node of its \
                strongly connected component.",
            parameters: &[EDGES],
            required: 1,
            example: "SELECT count(*) FROM graph_cycles((SELECT value, (value + 1) % 3 FROM range(5))); -- 3",
        },
        positional: &[Kind::Relation],
    },
    TableFunction {
        help: Help {
            name: "read_packed",
            description: "The strings of a file that COPY ... STORED AS PACKED wrote, as text: value, idx (0-based).",
            parameters: &[PATH],
            required: 1,
            example: "SELECT * FROM read_packed('vocabulary.packed');",
        },
        positional: &[Kind::Text],
    },
    TableFunction {
        help: Help {
            name: "read_packed_bytes",
            description: "As read_packed, for strings that need not be UTF-8.",
            parameters: &[PATH],
            required: 1,
            example: "SELECT * FROM read_packed_bytes('vocabulary.packed');",
        },
        positional: &[Kind::Text],
    },
];
