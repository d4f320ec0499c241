"""Which network addresses the catalogue may send requests to."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

# Ranges that carry an IPv4 address in their last four bytes: the compatible, mapped and NAT64 forms.
_WRAPPERS = [ip_network(network) for network in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]


def may_reach(address: str, allowed_networks: Iterable[str] = ()) -> bool:
    """Public addresses, and whatever an administrator has allowed."""
    found = _unwrapped(ip_address(address.partition("%")[0]))
    public = found.is_global and not found.is_multicast and not getattr(found, "is_site_local", False)
    return public or any(found in ip_network(network, strict=False) for network in allowed_networks)


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(address, IPv4Address) or address.is_loopback:
        return address
    if any(address in network for network in _WRAPPERS):
        return IPv4Address(address.packed[-4:])
    return address.sixtofour or address
