# A primary and its secondaries on AWS. Each machine builds the images from this checkout.

terraform {
  required_version = ">= 1.11"
  required_providers {
    archive = { source = "hashicorp/archive", version = "~> 2.8" }
    aws     = { source = "hashicorp/aws", version = "~> 6.46" }
  }
}

provider "aws" {
  region = var.region
  default_tags {
    tags = { Project = local.name }
  }
}

locals {
  domain = trimsuffix(lower(var.domain), ".")
  name   = "pqdns-${substr(sha256(local.domain), 0, 8)}"

  zones       = slice(data.aws_availability_zones.this.names, 0, min(3, length(data.aws_availability_zones.this.names)))
  secondaries = toset([for number in range(var.secondaries) : "ns${number + 2}"])
  hosts = {
    for number in range(1 + var.secondaries) : "ns${number + 1}" => {
      zone = number == 0 ? 0 : 1 + (number - 1) % (length(local.zones) - 1)
      # In the order of their addresses. The first is the machine's own.
      servers = concat(["parent", "children"], number == 0 && var.recursors_have_addresses ? ["resolver", "strict"] : [])
      first   = 8 + 4 * number
    }
  }
  addresses = merge([
    for name, host in local.hosts : {
      for offset, server in host.servers : "${name}/${server}" => {
        host    = name
        private = cidrhost(aws_subnet.this[host.zone].cidr_block, host.first + offset)
        ipv6    = cidrhost(aws_subnet.this[host.zone].ipv6_cidr_block, host.first + offset)
      }
    }
  ]...)
  given = { for key, at in local.addresses : key => "${aws_eip.this[key].public_ip}=${at.private},${at.ipv6}" }

  settings = merge(
    var.settings,
    { DOMAIN = local.domain, PRIVATE_ADDRESS = local.addresses["ns1/parent"].private },
    { for server in local.hosts.ns1.servers : "${upper(server)}_ADDRESSES" => local.given["ns1/${server}"] },
    {
      for name in local.secondaries : upper(name) => join(";", [
        local.addresses["${name}/parent"].private, local.given["${name}/parent"], local.given["${name}/children"]
      ])
    },
  )
}

data "aws_availability_zones" "this" {
  state = "available"
  filter {
    name   = "zone-type"
    values = ["availability-zone"]
  }
}
