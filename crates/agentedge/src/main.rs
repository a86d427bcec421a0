//! The command line.

mod convert;
mod demo;
mod init;
mod serve;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing_subscriber::EnvFilter;

/// Pingora's proxy lines quote whole URLs, whose queries may hold tokens, and its pool calls a lost race an error.
const DEFAULT_LOG: &str = "warn,agentedge=info,pingora=error,pingora_proxy=off,pingora_core::connectors=off";
const COULD_NOT_RUN: u8 = 2;

/// A reverse proxy that makes any site ready for AI agents.
#[derive(Parser)]
#[command(name = "agentedge", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the proxy in front of a site
    Serve(serve::Args),
    /// Run the proxy in front of a built-in sample site, and print what to try
    Demo(demo::Args),
    /// Write a commented starter settings file
    Init(init::Args),
    /// Convert HTML files or pages to Markdown
    Convert(convert::Args),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let asked = std::env::var("AGENTEDGE_LOG").unwrap_or_default();
    // A bare level is meant for our own lines.
    let asked = asked.parse::<tracing::Level>().map_or(asked, |level| format!("agentedge={level}"));
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("{DEFAULT_LOG},{asked}").trim_end_matches(',')))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        .log_internal_errors(false)
        .init();

    let result = match cli.command {
        Command::Serve(args) => serve::run(args),
        Command::Demo(args) => demo::run(&args),
        Command::Init(args) => init::run(&args),
        Command::Convert(args) => convert::run(&args),
    };
    result.map_or_else(
        |error| {
            report(&error);
            ExitCode::from(COULD_NOT_RUN)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn report(error: &anyhow::Error) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(std::io::stderr(), "error: {error:#}");
}
