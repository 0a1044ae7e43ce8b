from ...commands import NetworkCommand
from ...models import BlockedNetwork


class Command(NetworkCommand):
    help = "Have every edge ignore a network, or show those that are blocked."
    model = BlockedNetwork
