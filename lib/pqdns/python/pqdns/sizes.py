"""Sizes of DNS messages."""

# It crosses any path in one packet.
SAFE_UDP_BYTES = 1232
MAX_MESSAGE_BYTES = 65_535
