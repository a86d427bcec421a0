//! The address lists, DNS and keys that the settings let us check a claim against.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use agentedge_config::Bots;

use crate::addresses::Addresses;
use crate::background::Background;
use crate::directories::Directories;
use crate::dns::{Dns, ReverseDns};
use crate::feed::{Feed, Place, Supply};
use crate::{Error, Verification, signature};

/// An older list may lack a crawler's newest addresses, so it can only confirm.
const LIST_REFUTES_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

struct Whereabouts {
    list: Option<Arc<Feed<Addresses>>>,
    domains: Arc<[String]>,
}

pub struct Proofs {
    /// In the order of the list of crawlers.
    whereabouts: Vec<Whereabouts>,
    reverse_dns: Option<ReverseDns>,
    pub directories: Directories,
    _background: Background,
}

impl Proofs {
    pub fn open(settings: &Bots, supply: Supply, dns: &Dns) -> Result<Self, Error> {
        let (verify, supply, background) = (&settings.verify, Arc::new(supply), Background::start()?);
        let mut directories = Directories::new(supply.clone(), background.tasks.clone(), verify.fetch_keys);
        let mut lists: HashMap<Place, Arc<Feed<Addresses>>> = HashMap::new();
        let mut whereabouts = Vec::new();
        for crawler in settings.crawlers.all() {
            let own = settings.own_proofs(crawler);
            if let Some(agent) = &crawler.signature_agent {
                directories.list(&signature::keys_url(agent), own.keys)?;
            }
            let vendors = crawler.addresses.clone().filter(|_| verify.fetch_addresses).map(Place::Listed);
            let list = match own.addresses.map(Place::Operators).or(vendors).map(|place| lists.entry(place)) {
                Some(Entry::Occupied(shared)) => Some(shared.get().clone()),
                Some(Entry::Vacant(free)) => {
                    let feed = Feed::open(free.key().clone(), &supply)?;
                    Some(free.insert(feed).clone())
                }
                None => None,
            };
            whereabouts.push(Whereabouts { list, domains: crawler.domains.as_slice().into() });
        }
        let resolver = verify.reverse_dns.then(|| dns.resolver()).transpose().map_err(Error::Dns)?;
        let reverse_dns =
            resolver.map(|resolver| ReverseDns::new(resolver.clone(), background.tasks.clone()));
        for feed in lists.into_values() {
            background.tasks.spawn(feed.keep_fresh());
        }
        Ok(Self { whereabouts, reverse_dns, directories, _background: background })
    }

    /// Whether the crawler at this position in the list sends from `client`.
    pub async fn check_address(&self, position: usize, client: IpAddr) -> Verification {
        let Whereabouts { list, domains } = &self.whereabouts[position];
        let by_list = match list.as_ref().and_then(|feed| feed.current()) {
            Some(edition) if edition.document.contains(client) => return Verification::Verified,
            Some(edition) if edition.age() < LIST_REFUTES_FOR => Verification::Failed,
            _ => Verification::Unverifiable,
        };
        match self.reverse_dns.as_ref().filter(|_| !domains.is_empty()) {
            Some(dns) => by_list.max(dns.verify(client.to_canonical(), domains).await),
            None => by_list,
        }
    }
}
