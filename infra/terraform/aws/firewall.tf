# There is no SSH: maintainers come in through Session Manager. The subnets keep the default
# network ACL, which passes everything, since a rule by port would drop all but a first fragment.

locals {
  everyone  = { ipv4 = "0.0.0.0/0", ipv6 = "::/0" }
  dns_ports = { primary = var.recursors_have_addresses ? [53] : [53, 5300, 5301], secondary = [53] }
  # The site, DoT, and the listener of the browser's probe.
  web_ports = { primary = [80, 443, 853, 5443], secondary = [] }

  public_rules = merge(flatten([
    for role, ports in local.dns_ports : [
      for family in keys(local.everyone) : {
        for rule in concat(
          [for port in ports : { protocol = "udp", from = port, to = port }],
          [for port in concat(ports, local.web_ports[role]) : { protocol = "tcp", from = port, to = port }],
          # For ICMP, the type and the code of "too big". 44 is IPv6's fragment header.
          family == "ipv4" ? [{ protocol = "icmp", from = 3, to = 4 }] : [{ protocol = "icmpv6", from = 2, to = 0 }],
          family == "ipv6" ? [{ protocol = "44", from = null, to = null }] : [],
        ) : join("/", compact([role, family, rule.protocol, rule.from])) => merge(rule, { role = role, family = family })
      }
    ]
  ])...)

  private_rules = {
    transfers = { role = "primary", peer = "secondary", protocol = "tcp", from = 5382, to = 5383 }
    serials   = { role = "primary", peer = "secondary", protocol = "udp", from = 5382, to = 5383 }
    telemetry = { role = "primary", peer = "secondary", protocol = "tcp", from = 5453, to = 5453 }
    orders    = { role = "secondary", peer = "primary", protocol = "tcp", from = 5381, to = 5383 }
  }
}

resource "aws_security_group" "this" {
  for_each = local.dns_ports
  name     = "${local.name}-${each.key}"
  vpc_id   = aws_vpc.this.id
}

resource "aws_vpc_security_group_ingress_rule" "public" {
  for_each          = local.public_rules
  security_group_id = aws_security_group.this[each.value.role].id
  ip_protocol       = each.value.protocol
  from_port         = each.value.from
  to_port           = each.value.to
  cidr_ipv4         = each.value.family == "ipv4" ? local.everyone.ipv4 : null
  cidr_ipv6         = each.value.family == "ipv6" ? local.everyone.ipv6 : null
}

resource "aws_vpc_security_group_ingress_rule" "private" {
  for_each                     = local.private_rules
  security_group_id            = aws_security_group.this[each.value.role].id
  referenced_security_group_id = aws_security_group.this[each.value.peer].id
  ip_protocol                  = each.value.protocol
  from_port                    = each.value.from
  to_port                      = each.value.to
}

# Every protocol, so the fragments of a large answer leave too.
resource "aws_vpc_security_group_egress_rule" "all" {
  for_each          = { for pair in setproduct(keys(local.dns_ports), keys(local.everyone)) : join("/", pair) => pair }
  security_group_id = aws_security_group.this[each.value[0]].id
  ip_protocol       = "-1"
  cidr_ipv4         = each.value[1] == "ipv4" ? local.everyone.ipv4 : null
  cidr_ipv6         = each.value[1] == "ipv6" ? local.everyone.ipv6 : null
}
