use anyhow::Context;
use pqdns_edge::{Config, serve};

fn main() -> anyhow::Result<()> {
    // A thread that died would leave its socket deaf; the supervisor starts a whole edge instead.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::abort()
    }));
    let path = std::env::args().nth(1).context("usage: pqdns-edge FILE.toml")?;
    let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
    serve(Config::from_text(&text).context(path)?)
}
