//! Keeps heavy work from delaying relayed traffic.

const NICENESS: i32 = 5;

/// Lowers the calling thread's priority. Only Linux keeps one for each thread.
pub fn give_way_to_requests() {
    if cfg!(target_os = "linux")
        && let Ok(current) = rustix::process::getpriority_process(None)
    {
        // A sandbox that forbids this costs only latency.
        let _ = rustix::process::setpriority_process(None, current + NICENESS);
    }
}
