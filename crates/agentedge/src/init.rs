//! `agentedge init`.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use agentedge_config::STARTER;
use anyhow::{Context, bail};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write it, or - for standard output
    #[arg(default_value = "agentedge.toml")]
    file: PathBuf,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    if args.file.as_os_str() == "-" {
        return Ok(io::stdout().write_all(STARTER.as_bytes())?);
    }
    let name = args.file.display();
    match File::create_new(&args.file).and_then(|mut file| file.write_all(STARTER.as_bytes())) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            bail!(
                "{name} already exists, and was left as it is; name another file, or - to print the starter"
            )
        }
        written => written.with_context(|| format!("cannot write {name}"))?,
    }
    Ok(writeln!(
        io::stdout(),
        "Wrote {name}. Set its origin, then run:\n\n    agentedge serve --config {name}"
    )?)
}
