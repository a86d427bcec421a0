//! Events to blocks: paragraphs, headings, code and tables, each with evidence of where it stood.

mod builder;
mod classes;
mod code;
mod context;
mod conventions;
mod footnotes;
mod hints;
mod inline;
mod links;
mod lists;
mod math;
mod media;
mod position;
mod roles;
mod table;
mod tabs;
mod trail;
mod writer;

use std::sync::Arc;

pub use builder::Builder;
#[cfg(feature = "fit")]
pub use classes::words_of_name;
pub use classes::{Cue, cue, cue_of_key};
pub use inline::{CELL_END, Inline, LINE_BREAK, MarkKind, ROW_END, Style};
pub use lists::Number;
pub use position::{Place, Zones};
pub use trail::Step;

/// The unit that is kept or dropped.
pub struct Block {
    pub kind: Kind,
    pub content: Inline,
    /// The innermost list item, quote or footnote around the block.
    pub container: Option<Arc<Container>>,
    pub place: Place,
    /// This is the next piece of a block that was too long to hold at once.
    pub continues: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Paragraph,
    Heading(u8),
    Code {
        language: String,
    },
    /// Rows of a data table. Unless the block continues another, the first is the header.
    Table {
        columns: usize,
    },
    Rule,
}

pub struct Container {
    pub kind: ContainerKind,
    pub parent: Option<Arc<Container>>,
    pub depth: usize,
}

pub enum ContainerKind {
    Quote,
    Item { list: u64, number: Option<Number> },
    Footnote { label: String },
}

impl Block {
    pub fn is_code(&self) -> bool {
        matches!(self.kind, Kind::Code { .. })
    }

    /// The number of the outermost list that the block is in.
    pub fn outermost_list(&self) -> Option<u64> {
        let outwards = std::iter::successors(self.container.as_ref(), |container| container.parent.as_ref());
        outwards.fold(None, |inner, container| match container.kind {
            ContainerKind::Item { list, .. } => Some(list),
            _ => inner,
        })
    }

    /// Roughly the memory that the block holds.
    pub fn weight(&self) -> usize {
        size_of::<Self>() + self.content.weight() + size_of_val(&*self.place.cues)
    }
}
