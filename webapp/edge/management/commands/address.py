from ...commands import NetworkCommand
from ...models import ListedAddress


class Command(NetworkCommand):
    help = "List an address that the edge is to trust without a cookie, or show the list."
    model = ListedAddress
