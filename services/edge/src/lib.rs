//! The public DNS listener, which stands before PowerDNS. docs/edge.md says what it promises.

mod admission;
mod backend;
mod beacon;
pub mod budget;
mod cache;
pub mod clients;
pub mod clock;
mod config;
mod connections;
mod control;
pub mod cookies;
mod database;
mod denials;
mod directory;
mod front;
mod mtu;
pub mod policy;
mod proxied;
pub mod runs;
mod scope;
mod server;
mod tcp;
pub mod telemetry;
mod udp;
mod upstream;
pub mod wire;

pub use config::Config;
pub use server::serve;
