//! Converts standard input to standard output as it arrives: `stream [PAGE_URL] < page.html`.

use std::io::{Read, Write, stdin, stdout};

use agentedge_markdown::{Converter, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::default();
    options.url = std::env::args().nth(1).map(|url| url.parse()).transpose()?;

    let mut converter = Converter::new(options);
    let (mut chunk, mut markdown) = ([0; 8192], String::new());
    while let length @ 1.. = stdin().read(&mut chunk)? {
        converter.push(&chunk[..length], &mut markdown)?;
        stdout().write_all(markdown.as_bytes())?;
        markdown.clear();
    }
    converter.finish(&mut markdown)?;
    Ok(stdout().write_all(markdown.as_bytes())?)
}
