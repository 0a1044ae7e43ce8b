//! The configuration file. edge.toml.in explains each field.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::num::{NonZeroU32, NonZeroUsize};

use anyhow::{Context, ensure};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub name: String,
    pub database: String,
    pub control: SocketAddr,
    pub control_key: String,
    pub runs_key: String,
    pub beacon: Vec<SocketAddr>,
    cookie_secret: String,
    pub threads: Option<NonZeroUsize>,
    pub network_bytes_per_second: NonZeroU32,
    pub total_bytes_per_second: NonZeroU32,
    pub max_connections: NonZeroUsize,
    pub listed: Vec<IpAddr>,
    pub own: BTreeMap<String, Vec<IpAddr>>,
    pub fronts: BTreeMap<String, FrontConfig>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrontConfig {
    pub listen: Vec<SocketAddr>,
    /// For TCP connections that begin with a PROXY header, which names the true client.
    pub proxied: Option<SocketAddr>,
    pub backend: SocketAddr,
    #[serde(default)]
    pub recursive: bool,
    /// Questions about other names are refused.
    pub only_domain: Option<String>,
    #[serde(default)]
    pub cache_megabytes: u32,
}

impl Config {
    pub fn from_text(text: &str) -> anyhow::Result<Self> {
        let config: Self = toml::from_str(text)?;
        ensure!(!config.control_key.is_empty(), "control_key is empty");
        ensure!(!config.runs_key.is_empty(), "runs_key is empty");
        for (name, front) in &config.fronts {
            ensure!(
                front.listen.iter().all(|address| !address.ip().is_unspecified()),
                "{name} must listen on named addresses, or its replies could leave from another"
            );
            ensure!(
                front.proxied.is_none_or(|address| address.ip().is_loopback()),
                "{name} must take proxied connections on loopback: they can claim any address"
            );
            ensure!(
                !(front.recursive && front.cache_megabytes > 0),
                "{name} is recursive and so can have no cache: its TTLs must count down"
            );
        }
        Ok(config)
    }

    pub fn cookie_secret(&self) -> anyhow::Result<[u8; 16]> {
        let bytes = data_encoding::HEXLOWER_PERMISSIVE.decode(self.cookie_secret.as_bytes());
        bytes.ok().and_then(|b| b.try_into().ok()).context("cookie_secret must be 32 hex digits")
    }
}
