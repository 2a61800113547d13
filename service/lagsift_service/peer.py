"""Whether the other end of a loopback connection belongs to the user who runs this server.

The kernel knows who owns each socket, as identd relied on. So the owner's programs and browser
need no secret, and other users of the machine cannot pass for the owner.
"""

import os
import socket
import struct
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

Address = tuple[str, int]

# From sock_diag(7).
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, _TCP_LISTEN = 4, 20, 1, 10
_HEADER = struct.Struct("=IHH8x")  # Length, type, flags.
_REQUEST = struct.Struct("=BB2xi2s2s16s16s4xq")  # Family, protocol, states, both ends, cookie.
_ANSWER = struct.Struct("=4xH10xxB62xII")  # Type, state, user, inode.


@dataclass(frozen=True)
class Peer:
    address: Address
    server: Address

    @cached_property
    def is_own_user(self) -> bool:
        if sys.platform == "linux":
            with suppress(OSError):
                return self.user_by_kernel() == os.geteuid()
        return self.is_in_own_process()

    def user_by_kernel(self) -> int | None:
        """None if no process holds the socket: the kernel would call a closed one root's."""
        ends = self.address, self.server
        family = socket.AF_INET6 if ":" in self.address[0] else socket.AF_INET
        ports = (port.to_bytes(2, "big") for _, port in ends)
        hosts = (socket.inet_pton(family, host) for host, _ in ends)
        request = _REQUEST.pack(family, socket.IPPROTO_TCP, -1, *ports, *hosts, -1)
        header = _HEADER.pack(_HEADER.size + len(request), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST)
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(header + request)
            kind, state, user, inode = _ANSWER.unpack_from(kernel.recv(4096).ljust(_ANSWER.size))
        if kind != _SOCK_DIAG_BY_FAMILY:
            raise OSError("The kernel has no such socket, or no such service.")
        return int(user) if inode and state != _TCP_LISTEN else None

    def is_in_own_process(self) -> bool:
        """Slower, but it works on every system."""
        import psutil

        # The caller is most often among the newest processes.
        for process in reversed(list(psutil.process_iter())):
            with suppress(psutil.Error):
                own = process.uids().effective == os.geteuid()
                for held in process.net_connections("tcp") if own else ():
                    ends = [
                        (host.removeprefix("::ffff:"), port)
                        for host, port in filter(None, (held.laddr, held.raddr))
                    ]
                    if ends == [self.address, self.server]:
                        return True
        return False
