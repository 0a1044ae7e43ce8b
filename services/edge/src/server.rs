//! Starts every part, and stops on a signal.

use std::net::{IpAddr, UdpSocket};
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use arc_swap::ArcSwap;
use foldhash::HashMap;
use nix::libc;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::runtime::{Builder, Handle};
use tokio::signal::unix::{SignalKind, signal};

use crate::budget::Budget;
use crate::clients::{Client, PUBLIC};
use crate::config::Config;
use crate::connections::Connections;
use crate::cookies::Cookies;
use crate::database::Database;
use crate::directory::{self, Directory};
use crate::front::Front;
use crate::runs::Runs;
use crate::scope::Scope;
use crate::telemetry::{self, Health, Names, Telemetry};
use crate::upstream::Upstream;
use crate::{beacon, control, proxied, tcp, udp};

/// Open files beside the connections: listeners, and sockets to PowerDNS.
const SPARE_FILES: usize = 1000;
const FIRST_READ: Duration = Duration::from_secs(1);

/// What all fronts share.
pub struct Edge {
    pub directory: ArcSwap<Directory>,
    pub cookies: Cookies,
    pub budget: Budget,
    pub connections: Connections,
    pub telemetry: Telemetry,
    pub runs: Runs,
    /// The addresses in the configuration.
    known: HashMap<IpAddr, Client>,
}

impl Edge {
    fn new(config: &Config) -> anyhow::Result<Self> {
        let own = config.own.values().zip(PUBLIC + 1..);
        let known = [(&config.listed, PUBLIC)].into_iter().chain(own).flat_map(|(all, source)| {
            all.iter().map(move |&address| {
                (address, Client { address, source, listed: config.listed.contains(&address) })
            })
        });
        Ok(Self {
            directory: ArcSwap::default(),
            cookies: Cookies { secret: config.cookie_secret()? },
            budget: Budget::new(config.network_bytes_per_second, config.total_bytes_per_second),
            connections: Connections::new(config.max_connections.get()),
            telemetry: Telemetry::default(),
            runs: Runs::default(),
            known: known.collect(),
        })
    }

    /// None if it is blocked, which the test bed's own parts never are.
    pub fn client(&self, address: IpAddr, directory: &Directory) -> Option<Client> {
        let stranger = || Client { address, source: PUBLIC, listed: directory.lists(address) };
        self.known.get(&address).copied().or_else(|| (!directory.blocks(address)).then(stranger))
    }

    fn health(&self, fronts: &[Front], sockets: &[&UdpSocket]) -> Health {
        let sum = |figure: fn(&Upstream) -> u64| fronts.iter().map(|f| figure(&f.upstream)).sum();
        let mut health = self.telemetry.health();
        health.extend([
            ("unread_datagrams", sockets.iter().copied().map(udp::unread).sum()),
            ("connections", self.connections.count() as u64),
            ("cache_bytes", sum(|upstream| upstream.cache.as_ref().map_or(0, |c| c.bytes()))),
            ("backend_queries", sum(|upstream| upstream.asked.load(Relaxed))),
            ("backend_failures", sum(|upstream| upstream.failed.load(Relaxed))),
        ]);
        health
    }
}

pub fn serve(config: Config) -> anyhow::Result<()> {
    // These last as long as the process, and every thread reads them.
    let config: &'static Config = Box::leak(config.into());
    let edge: &'static Edge = Box::leak(Edge::new(config)?.into());
    let fronts = config.fronts.iter().enumerate().map(|(number, (name, front))| {
        let scope = front.only_domain.as_deref().map(Scope::new).transpose()?;
        let (recursive, upstream) = (front.recursive, Upstream::new(front));
        Ok(Front { edge, name, number, recursive, scope, upstream })
    });
    let fronts: &'static [Front] = fronts.collect::<anyhow::Result<Vec<_>>>()?.leak();
    let database = config.database.parse().context("database is not a connection string")?;
    raise_file_limit(config.max_connections.get() + SPARE_FILES)?;

    schedule_for_batches();
    let threads = config.threads.map_or_else(thread::available_parallelism, Ok)?;
    let runtime = Builder::new_multi_thread().worker_threads(threads.get()).enable_all().build()?;
    // The database work below runs on this thread, and so apart from all that answers.
    runtime.block_on(async {
        let (mut terminate, mut interrupt) =
            (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let mut reader = Database::new(&database, "read the zones");
        // Without the database the edge still answers, by the stricter rules.
        let _ = tokio::time::timeout(FIRST_READ, directory::refresh(&edge.directory, &mut reader))
            .await;
        let sockets: &[_] = listen(config, fronts, threads)?.leak();
        let server = tiny_http::Server::http(config.control)
            .map_err(|error| anyhow!("cannot listen on {}: {error}", config.control))?;
        let health = move || edge.health(fronts, sockets);
        thread::spawn(move || control::serve(server, config, fronts, &edge.runs, health));
        for &address in &config.beacon {
            let failed = || format!("cannot listen on {address}");
            tokio::spawn(beacon::serve(edge, tcp::bind(address).with_context(failed)?));
        }

        let names = Names {
            edge: &config.name,
            servers: fronts.iter().map(|front| front.name).collect(),
            sources: ["public"].into_iter().chain(config.own.keys().map(String::as_str)).collect(),
        };
        let stop = async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
                () = directory::keep_fresh(&edge.directory, reader) => {}
            }
        };
        let writer = Database::new(&database, "store telemetry");
        telemetry::deliver_until(stop, &edge.telemetry, names, health, writer).await;
        Ok(())
    })
}

fn listen(
    config: &Config,
    fronts: &'static [Front],
    threads: NonZeroUsize,
) -> anyhow::Result<Vec<&'static UdpSocket>> {
    let mut sockets = Vec::new();
    for (front, front_config) in fronts.iter().zip(config.fronts.values()) {
        if let Some(address) = front_config.proxied {
            let failed = || format!("cannot listen on {address}");
            tokio::spawn(proxied::serve(front, tcp::bind(address).with_context(failed)?));
        }
        for &address in &front_config.listen {
            let failed = || format!("cannot listen on {address}");
            // TCP first: it fails if another edge has the address, where UDP would share it.
            tokio::spawn(tcp::serve(front, tcp::bind(address).with_context(failed)?));
            for _ in 0..threads.get() {
                let socket: &_ = Box::leak(udp::bind(address).with_context(failed)?.into());
                sockets.push(socket);
                let runtime = Handle::current();
                thread::Builder::new()
                    .name("udp".into())
                    .spawn(|| udp::serve(front, socket, runtime))?;
            }
        }
    }
    Ok(sockets)
}

fn raise_file_limit(needed: usize) -> anyhow::Result<()> {
    let maximum = getrlimit(Resource::Nofile).maximum;
    ensure!(
        maximum.is_none_or(|allowed| allowed >= needed as u64),
        "max_connections needs {needed} open files; lower it, or raise `ulimit -Hn`"
    );
    Ok(setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?)
}

/// A thread that wakes then waits for a free core instead of taking one, and so finds more
/// queries for each system call. Threads inherit this. A sandbox may refuse it, at no other cost.
fn schedule_for_batches() {
    // SAFETY: all zeros is a valid `sched_param`, and the call only reads it.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed()) };
}
