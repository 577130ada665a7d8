//! How much more memory this process can take, as far as the system tells.

use std::fs::read_to_string;
use std::path::Path;

use rustix::process::{Resource, getrlimit};

/// In bytes: the least of what is free, and of what resource limits and control groups leave.
pub fn headroom() -> Option<u64> {
    let free = read_to_string("/proc/meminfo").ok().and_then(|text| kibibytes(&text, "MemAvailable:"));
    let status = read_to_string("/proc/self/status").unwrap_or_default();
    let limits = [(Resource::As, "VmSize:"), (Resource::Data, "VmData:")]
        .map(|(resource, key)| Some(getrlimit(resource).current?.saturating_sub(kibibytes(&status, key)?)));
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    [free, in_groups(&groups, Path::new("/sys/fs/cgroup"))].into_iter().chain(limits).flatten().min()
}

fn entry(text: &str, key: &str) -> Option<u64> {
    let mut lines = text.lines().map(str::split_whitespace);
    lines.find_map(|mut words| (words.next() == Some(key)).then(|| words.next()?.parse().ok())?)
}

fn kibibytes(text: &str, key: &str) -> Option<u64> {
    entry(text, key).map(|amount| amount.saturating_mul(1024))
}

/// The least room in the listed control groups, of either version, and in those above them.
fn in_groups(listing: &str, mount: &Path) -> Option<u64> {
    let in_group = |line: &str| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        let (folder, limit, usage, cache) = match controllers {
            "" => ("", "memory.max", "memory.current", "inactive_file"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")
            }
            _ => return None,
        };
        let room = |group: &Path| {
            let read = |name| read_to_string(mount.join(folder).join(group).join(name)).ok();
            let number = |name| read(name)?.trim().parse::<u64>().ok();
            let reclaimable = read("memory.stat").and_then(|text| entry(&text, cache)).unwrap_or(0);
            Some(number(limit)?.saturating_sub(number(usage)?.saturating_sub(reclaimable)))
        };
        Path::new(path.trim_start_matches('/')).ancestors().filter_map(room).min()
    };
    listing.lines().filter_map(in_group).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_counts_and_its_cache_is_free() {
        let mount = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("a/b/memory.max", "max\n"),
            ("a/b/memory.current", "10\n"),
            ("a/memory.max", "1000\n"),
            ("a/memory.current", "700\n"),
            ("a/memory.stat", "active_file 50\ninactive_file 200\n"),
            ("memory/memory.limit_in_bytes", "400\n"),
            ("memory/memory.usage_in_bytes", "100\n"),
        ] {
            let path = mount.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        assert_eq!(in_groups("0::/a/b\n", mount.path()), Some(500));
        assert_eq!(in_groups("4:cpu,memory:/docker/x\n0::/a/b\n", mount.path()), Some(300));
        assert_eq!(in_groups("3:cpu:/\n0::/\n", mount.path()), None);
    }
}
