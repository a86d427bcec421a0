//! A table's rows and cells, as the page wrote them.

use crate::amount::amounts;
use crate::block::{Block, Kind, Style};

const MAX_AMOUNT_BYTES: usize = 16;

#[derive(Default)]
pub struct Cell {
    pub blocks: Vec<Block>,
    pub is_header: bool,
    pub is_selected: bool,
    pub columns: usize,
    pub rows: usize,
    /// The accessible name of an icon, for a cell without text.
    pub name: String,
    pub name_is_guessed: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Group {
    Head,
    #[default]
    Body,
    Foot,
}

#[derive(Default)]
pub struct Row {
    pub cells: Vec<Cell>,
    pub group: Group,
    /// No cell spans from one `<thead>`, `<tbody>` or `<tfoot>` into the next.
    pub starts_group: bool,
}

impl Cell {
    pub fn is_blank(&self) -> bool {
        self.blocks.is_empty() && self.name.is_empty()
    }

    pub fn has_code(&self) -> bool {
        self.blocks.iter().any(Block::is_code)
    }

    pub fn text_bytes(&self) -> usize {
        self.blocks.iter().map(|block| block.content.text.len()).sum()
    }

    /// It holds a part of a page rather than a value.
    pub fn is_section(&self) -> bool {
        let has_heading = self.blocks.iter().any(|block| matches!(block.kind, Kind::Heading(_)));
        let bytes = self.text_bytes();
        bytes > 2000
            || self.blocks.len() > 2 && bytes > 600
            || has_heading && self.blocks.len() > 1 && bytes > 200
    }
}

impl Row {
    pub fn is_header(&self) -> bool {
        self.group == Group::Head
            || self.cells.iter().all(|cell| cell.is_header || cell.is_blank())
                && self.cells.iter().any(|cell| cell.is_header)
                && !self.is_sum()
    }

    /// A label and its amount, such as a total, which shops set in header cells.
    fn is_sum(&self) -> bool {
        let is_amount = |cell: &Cell| match &cell.blocks[..] {
            [block] => {
                block.content.text.len() <= MAX_AMOUNT_BYTES && amounts(&block.content.text).next().is_some()
            }
            _ => false,
        };
        matches!(&self.cells[..], [label, value] if !label.is_blank() && !is_amount(label) && is_amount(value))
    }

    /// Editors without header cells set the first row in bold.
    pub fn is_bold(&self) -> bool {
        self.cells.iter().flat_map(|cell| &cell.blocks).all(|block| block.content.is_all(Style::Strong))
            && self.cells.iter().filter(|cell| !cell.blocks.is_empty()).count() > 1
    }
}
