"""Naming a process so that no other has its name: not in a container with the same host name, nor after it."""

import os
import socket
from pathlib import Path

import psutil

_LINUX = Path("/proc/sys/kernel/random/boot_id")


def own_name() -> str:
    return f"{_place()}:{os.getpid()}:{_birth(os.getpid())}"


def known_dead(name: str) -> bool:
    """Where its process can be seen, there is no need to wait for a heartbeat to run out."""
    if not name.startswith(f"{_place()}:"):
        return False
    _, pid, birth = name.rsplit(":", 2)
    try:
        return _birth(int(pid)) != birth or psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except (psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
        return True


def _place() -> str:
    """Within one place, a PID means the same to everyone. Other users' processes may be hidden."""
    space = f"{_LINUX.read_text().strip()} {Path('/proc/self/ns/pid').stat().st_ino}" if _LINUX.exists() else ""
    return f"{socket.gethostname()[:100]} {os.getuid()} {space}"


def _birth(pid: int) -> str:
    if _LINUX.exists():  # in ticks since boot, as psutil's date moves when the clock is set
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19]
    return str(psutil.Process(pid).create_time())
