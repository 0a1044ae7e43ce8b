//! Server cookies (RFC 7873), in the form that other servers can check too (RFC 9018).

use std::net::IpAddr;

use domain::base::Serial;
use domain::base::opt::Cookie;
use serde::Serialize;

use crate::clock::Now;

// RFC 9018 §4.3.
const LIFETIME_SECONDS: i32 = 3600;
const RENEW_SECONDS: i32 = 1800;
const SKEW_SECONDS: i32 = 300;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CookieState {
    None,
    Client,
    Invalid,
    Valid,
}

pub struct Cookies {
    pub secret: [u8; 16],
}

impl Cookies {
    /// Also gives the cookie to answer with.
    pub fn check(
        &self,
        sent: Option<&Cookie>,
        address: IpAddr,
        now: Now,
    ) -> (CookieState, Option<Cookie>) {
        let Some(sent) = sent else { return (CookieState::None, None) };
        let (seconds, mut age) = (now.unix.as_secs() as u32, 0);
        let is_valid = sent.check_server_hash(address, &self.secret, |made| {
            age = seconds.wrapping_sub(made.into_int()) as i32;
            (-SKEW_SECONDS..=LIFETIME_SECONDS).contains(&age)
        });
        let state = match sent.server() {
            None => CookieState::Client,
            Some(_) if is_valid => CookieState::Valid,
            Some(_) => CookieState::Invalid,
        };
        if is_valid && age < RENEW_SECONDS {
            return (state, Some(sent.clone()));
        }
        (state, Some(sent.create_response(Serial(seconds), address, &self.secret)))
    }
}
