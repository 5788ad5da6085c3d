//! A function's parameters and documentation, in one place for planning and for `\h`.

use datafusion::logical_expr::{DocSection, Documentation};

#[derive(Debug)]
pub(crate) struct Help {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    /// Each one's name and description.
    pub(crate) parameters: &'static [(&'static str, &'static str)],
    /// How many of the first parameters must be given.
    pub(crate) required: usize,
    pub(crate) example: &'static str,
}

impl Help {
    pub(crate) fn parameter_names(&self) -> Vec<&'static str> {
        self.parameters.iter().map(|(name, _)| *name).collect()
    }

    /// The call's shape, with optional parameters in brackets. Those from `named_from` on can only
    /// be passed by name.
    pub(crate) fn syntax(&self, named_from: usize) -> String {
        let names = self.parameter_names();
        let mut syntax = format!("{}({}", self.name, names[..self.required].join(", "));
        for (i, name) in names.iter().enumerate().skip(self.required) {
            let arrow = if i < named_from { "" } else { " => ..." };
            syntax += &format!(" [, {name}{arrow}]");
        }
        syntax + ")"
    }

    pub(crate) fn documentation(&self, syntax: String) -> Documentation {
        let section = DocSection {
            include: true,
            label: "Ragged Functions",
            description: None,
        };
        let builder = Documentation::builder(section, self.description, syntax)
            .with_sql_example(format!("```sql\n{}\n```", self.example));
        (self.parameters.iter())
            .fold(builder, |builder, (name, text)| {
                builder.with_argument(*name, *text)
            })
            .build()
    }
}

/// An option's value as SQL spells it. Options parse from their variants' names, in any case.
pub(crate) fn option_text(option: impl std::fmt::Debug) -> String {
    format!("{option:?}").to_lowercase()
}
