//! What the database says that the edge must know: the zones, and who is listed or blocked.

use std::net::IpAddr;
use std::time::Duration;

use arc_swap::ArcSwap;
use domain::base::Name;
use foldhash::HashMap;
use ipnet::IpNet;

use crate::database::Database;
use crate::wire::suffixes;

const INTERVAL: Duration = Duration::from_secs(1);

/// The default stands for a name in no zone of ours.
#[derive(Clone, Copy, Default)]
pub struct Zone {
    pub id: i64,
    pub fragments: bool,
}

#[derive(Default)]
pub struct Directory {
    /// With the server that holds each.
    zones: HashMap<Vec<u8>, (String, Zone)>,
    listed: Vec<IpNet>,
    /// In order, and none within another.
    blocked: Vec<IpNet>,
}

impl Directory {
    /// The closest zone that the server holds; with no server, the closest of all.
    pub fn zone(&self, name: &[u8], server: Option<&str>) -> Zone {
        suffixes(name)
            .filter_map(|suffix| self.zones.get(suffix))
            .find(|(holder, _)| server.is_none_or(|server| server == holder))
            .map_or(Zone::default(), |&(_, zone)| zone)
    }

    pub fn lists(&self, address: IpAddr) -> bool {
        self.listed.iter().any(|network| network.contains(&address))
    }

    pub fn blocks(&self, address: IpAddr) -> bool {
        let after = self.blocked.partition_point(|network| network.network() <= address);
        self.blocked[..after].last().is_some_and(|network| network.contains(&address))
    }
}

/// On a failure, what was last read stays in force.
pub async fn refresh(current: &ArcSwap<Directory>, database: &mut Database) {
    let read = database.run(async |client| {
        let mut directory = Directory::default();
        for row in
            client.query_typed("SELECT name, server, id, fragments FROM edge.zones", &[]).await?
        {
            let name: Name<Vec<u8>> = row.try_get::<_, &str>(0)?.parse()?;
            let zone = Zone { id: row.try_get(2)?, fragments: row.try_get(3)? };
            directory.zones.insert(name.into_octets(), (row.try_get(1)?, zone));
        }
        for row in client.query_typed("SELECT network, is_blocked FROM edge.networks", &[]).await? {
            let list = if row.try_get(1)? { &mut directory.blocked } else { &mut directory.listed };
            list.push(row.try_get::<_, &str>(0)?.parse()?);
        }
        directory.blocked = IpNet::aggregate(&directory.blocked);
        directory.blocked.sort();
        Ok(directory)
    });
    if let Some(directory) = read.await {
        current.store(directory.into());
    }
}

pub async fn keep_fresh(current: &ArcSwap<Directory>, mut database: Database) {
    loop {
        tokio::time::sleep(INTERVAL).await;
        refresh(current, &mut database).await;
    }
}
