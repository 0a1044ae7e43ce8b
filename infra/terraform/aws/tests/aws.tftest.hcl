mock_provider "aws" {
  mock_data "aws_availability_zones" {
    defaults = { names = ["zone-a", "zone-b", "zone-c", "zone-d"] }
  }
  mock_data "aws_partition" {
    defaults = { partition = "aws" }
  }
  mock_resource "aws_vpc" {
    defaults = { ipv6_cidr_block = "2001:db8:0:100::/56" }
  }
  mock_resource "aws_eip" {
    defaults = { public_ip = "203.0.113.9" }
  }
  mock_resource "aws_iam_role" {
    defaults = { arn = "arn:aws:iam::123456789012:role/test" }
  }
}

variables {
  domain      = "PQ.Example.org."
  region      = "eu-west-1"
  secondaries = 3
}

run "a_primary_and_three_secondaries" {
  assert {
    condition     = [for host in values(local.hosts) : aws_subnet.this[host.zone].availability_zone] == ["zone-a", "zone-b", "zone-c", "zone-b"]
    error_message = "No secondary may share the primary's zone."
  }

  assert {
    condition = alltrue([
      for each in aws_network_interface.this : length(each.private_ip_list) == 2 && length(each.ipv6_address_list) == 2
    ]) && length(aws_eip.this) == 8 && length(distinct(values(local.addresses)[*].ipv6)) == 8
    error_message = "Each machine needs two addresses of its own in each family."
  }

  assert {
    condition     = length(split("\n", output.registrar)) == 12 && strcontains(output.registrar, "ns2.pq.example.org. IN AAAA 2001:db8:0:101::c")
    error_message = "The registrar needs NS, A and AAAA for each machine."
  }

  assert {
    condition = alltrue([
      for role in ["primary", "secondary"] : alltrue([
        aws_vpc_security_group_ingress_rule.public["${role}/ipv4/icmp/3"].to_port == 4,
        aws_vpc_security_group_ingress_rule.public["${role}/ipv6/icmpv6/2"].cidr_ipv6 == "::/0",
        aws_vpc_security_group_ingress_rule.public["${role}/ipv6/44"].cidr_ipv6 == "::/0",
        aws_vpc_security_group_egress_rule.all["${role}/ipv4"].ip_protocol == "-1",
        aws_vpc_security_group_egress_rule.all["${role}/ipv6"].ip_protocol == "-1",
      ])
    ])
    error_message = "Fragments and ICMP too-big must pass."
  }

  assert {
    condition = toset([
      for key, rule in aws_vpc_security_group_ingress_rule.public : "${split("/", key)[0]} ${rule.from_port}" if rule.ip_protocol == "tcp"
    ]) == toset(["secondary 53", "primary 53", "primary 80", "primary 443", "primary 853", "primary 5300", "primary 5301", "primary 5443"])
    error_message = "Only DNS and the web may be open to everyone."
  }

  assert {
    condition     = aws_ebs_volume.data.encrypted && alltrue([for each in aws_instance.this : each.root_block_device[0].encrypted])
    error_message = "Every disk must be encrypted."
  }

  assert {
    condition     = aws_dlm_lifecycle_policy.data.policy_details[0].target_tags == aws_ebs_volume.data.tags && aws_ebs_volume.data.final_snapshot
    error_message = "The data must be backed up, and outlast a destroy."
  }

  assert {
    condition = [
      for name, parameter in aws_ssm_parameter.invitation : name if strcontains(aws_iam_role_policy.host["ns3"].policy, parameter.arn)
    ] == ["ns3"] && !strcontains(aws_iam_role_policy.host["ns3"].policy, "PutParameter")
    error_message = "A secondary may only read, and only its own invitation."
  }

  assert {
    condition     = !anytrue([for name in module.source.files : can(regex("tfstate|tfvars|^\\.env|^\\.git|\\.so$", name))])
    error_message = "Only source may be uploaded."
  }
}

run "recursors_on_addresses_of_their_own" {
  variables {
    secondaries              = 0
    recursors_have_addresses = true
  }

  assert {
    condition     = output.settings.STRICT_ADDRESSES == "203.0.113.9=10.53.0.11,2001:db8:0:100::b" && length(aws_instance.this) == 1
    error_message = "The strict recursor must have the primary's fourth address."
  }

  assert {
    condition     = !contains(keys(aws_vpc_security_group_ingress_rule.public), "primary/ipv4/udp/5300")
    error_message = "Their other ports must then be closed."
  }
}

run "a_setting_stays_text" {
  command = plan
  variables {
    settings = { PROBE_POOL = "1'; reboot; '" }
  }
  expect_failures = [var.settings]
}
