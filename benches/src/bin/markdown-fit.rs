//! Fits the converter's block scorer and prints it: `markdown-fit CORPUS > model.txt`.

use std::path::PathBuf;

use agentedge_benches::{Result, corpus, fitting};

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: markdown-fit CORPUS")?);
    let pages = corpus::load(&folder)?;
    let examples = fitting::examples(&pages)?;
    print!("{}", fitting::fit(&examples.iter().collect::<Vec<_>>()));
    Ok(())
}
