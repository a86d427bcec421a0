//! A mock DNS server on loopback.

use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};

const A: u16 = 1;
const PTR: u16 = 12;
const AAAA: u16 = 28;
const SERVER_FAILURE: u8 = 2;
const NO_SUCH_NAME: u8 = 3;

#[derive(Default)]
struct Zone {
    records: Vec<(String, u16, Vec<u8>)>,
    failing: Vec<String>,
    silent: Vec<String>,
    asked: Vec<String>,
}

pub struct Dns {
    pub address: SocketAddr,
    zone: Arc<Mutex<Zone>>,
}

impl Dns {
    pub fn start() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        let dns = Self { address: socket.local_addr().unwrap(), zone: Arc::default() };
        let zone = dns.zone.clone();
        std::thread::spawn(move || {
            let mut query = [0; 1500];
            while let Ok((length, client)) = socket.recv_from(&mut query) {
                if let Some(answer) = zone.lock().unwrap().answer(&query[..length]) {
                    socket.send_to(&answer, client).unwrap();
                }
            }
        });
        dns
    }

    pub fn forward(&self, name: &str, address: &str) {
        let (kind, data) = match address.parse().unwrap() {
            IpAddr::V4(ip) => (A, ip.octets().to_vec()),
            IpAddr::V6(ip) => (AAAA, ip.octets().to_vec()),
        };
        self.zone.lock().unwrap().records.push((name.to_owned(), kind, data));
    }

    pub fn reverse(&self, address: &str, name: &str) {
        let labels = name.split('.').chain([""]);
        let data = labels.flat_map(|label| [&[label.len() as u8], label.as_bytes()].concat()).collect();
        self.zone.lock().unwrap().records.push((reverse_name(address), PTR, data));
    }

    pub fn fail_for(&self, address: &str) {
        self.zone.lock().unwrap().failing.push(reverse_name(address));
    }

    pub fn stay_silent_for(&self, address: &str) {
        self.zone.lock().unwrap().silent.push(reverse_name(address));
    }

    pub fn asked(&self) -> Vec<String> {
        self.zone.lock().unwrap().asked.clone()
    }
}

fn reverse_name(address: &str) -> String {
    match address.parse().unwrap() {
        IpAddr::V4(ip) => {
            ip.octets().iter().rev().map(|byte| format!("{byte}.")).collect::<String>() + "in-addr.arpa"
        }
        IpAddr::V6(ip) => {
            let nibbles =
                ip.octets().into_iter().rev().map(|byte| format!("{:x}.{:x}.", byte & 15, byte >> 4));
            nibbles.collect::<String>() + "ip6.arpa"
        }
    }
}

impl Zone {
    fn answer(&mut self, query: &[u8]) -> Option<Vec<u8>> {
        let (mut labels, mut at) = (Vec::new(), 12);
        while query[at] > 0 {
            let end = at + 1 + usize::from(query[at]);
            labels.push(String::from_utf8_lossy(&query[at + 1..end]).to_lowercase());
            at = end;
        }
        let (name, kind) = (labels.join("."), u16::from_be_bytes([query[at + 1], query[at + 2]]));
        self.asked.push(name.clone());
        if self.silent.contains(&name) {
            return None;
        }
        let named = || self.records.iter().filter(|(owner, ..)| *owner == name);
        let found: Vec<_> = named().filter(|record| record.1 == kind).map(|record| &record.2).collect();
        let code = match named().next() {
            _ if self.failing.contains(&name) => SERVER_FAILURE,
            Some(_) => 0,
            None => NO_SUCH_NAME,
        };
        let head = [query[0], query[1], 0x85, 0x80 | code, 0, 1, 0, found.len() as u8, 0, 0, 0, 0];
        let mut answer = [&head, &query[12..at + 5]].concat();
        for data in found {
            // A pointer to the question's name, its type and class, a lifetime of a minute, and the length.
            answer.extend(
                [&[0xc0, 12], &query[at + 1..at + 5], &[0, 0, 0, 60, 0, data.len() as u8], data].concat(),
            );
        }
        Some(answer)
    }
}
