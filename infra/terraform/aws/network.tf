resource "aws_vpc" "this" {
  cidr_block                       = "10.53.0.0/16"
  assign_generated_ipv6_cidr_block = true
}

resource "aws_subnet" "this" {
  count             = length(local.zones)
  vpc_id            = aws_vpc.this.id
  availability_zone = local.zones[count.index]
  cidr_block        = cidrsubnet(aws_vpc.this.cidr_block, 8, count.index)
  ipv6_cidr_block   = cidrsubnet(aws_vpc.this.ipv6_cidr_block, 8, count.index)

  lifecycle {
    # A new zone in the region must not move a subnet, and the primary's disk with it.
    ignore_changes = [availability_zone]
  }
}

resource "aws_internet_gateway" "this" {
  vpc_id = aws_vpc.this.id
}

resource "aws_default_route_table" "this" {
  default_route_table_id = aws_vpc.this.default_route_table_id

  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.this.id
  }

  route {
    ipv6_cidr_block = "::/0"
    gateway_id      = aws_internet_gateway.this.id
  }
}

resource "aws_network_interface" "this" {
  for_each                  = local.hosts
  subnet_id                 = aws_subnet.this[each.value.zone].id
  security_groups           = [aws_security_group.this[each.key == "ns1" ? "primary" : "secondary"].id]
  private_ip_list_enabled   = true
  private_ip_list           = [for server in each.value.servers : local.addresses["${each.key}/${server}"].private]
  ipv6_address_list_enabled = true
  ipv6_address_list         = [for server in each.value.servers : local.addresses["${each.key}/${server}"].ipv6]
}

# They belong to the interface, so the glue outlasts a machine.
resource "aws_eip" "this" {
  for_each                  = local.addresses
  domain                    = "vpc"
  network_interface         = aws_network_interface.this[each.value.host].id
  associate_with_private_ip = each.value.private
  depends_on                = [aws_internet_gateway.this]
}
