# Systems Manager runs deploy.sh on each machine: at first, and whenever the source or a setting changes.

module "source" {
  source = "../source"
}

data "archive_file" "source" {
  type             = "zip"
  output_path      = "${path.root}/.terraform/source.zip"
  output_file_mode = "0755"

  dynamic "source" {
    for_each = module.source.files
    content {
      filename = source.value
      # The provider takes an empty text for none.
      content = coalesce(file("${module.source.root}/${source.value}"), "\n")
    }
  }
}

# A new bucket is private and encrypted by default.
resource "aws_s3_bucket" "source" {
  bucket_prefix = "${local.name}-"
  force_destroy = true
}

resource "aws_s3_object" "source" {
  bucket = aws_s3_bucket.source.id
  key    = "${module.source.digest}.zip"
  source = data.archive_file.source.output_path
}

locals {
  variables = {
    for name, host in local.hosts : name => {
      HOST        = name
      SECONDARIES = join(" ", local.secondaries)
      SOURCE      = "s3://${aws_s3_bucket.source.id}/${aws_s3_object.source.key}"
      PARAMETERS  = "/${local.name}"
      AWS_REGION  = var.region
      MAC         = aws_network_interface.this[name].mac_address
      # DHCP gives only the first IPv4 address.
      ADDRESSES = join(", ", concat(
        [for server in slice(host.servers, 1, length(host.servers)) : "${local.addresses["${name}/${server}"].private}/32"],
        [for server in host.servers : "\"${local.addresses["${name}/${server}"].ipv6}/128\""],
      ))
      DATA_DISK = name == "ns1" ? replace(aws_volume_attachment.data.volume_id, "-", "") : ""
      SETTINGS  = name == "ns1" ? join("\n", [for key, value in local.settings : "PQDNS_${key}=${value}"]) : ""
    }
  }
  scripts = {
    for name, variables in local.variables : name => join("\n", concat(
      ["#!/bin/bash"],
      [for key, value in variables : "export ${key}='${value}'"],
      [file("${path.module}/deploy.sh")],
    ))
  }
}

resource "aws_ssm_association" "deploy" {
  for_each         = local.hosts
  name             = "AWS-RunShellScript"
  association_name = "${local.name}-${each.key}"
  parameters       = { commands = local.scripts[each.key], executionTimeout = "10800" }

  targets {
    key    = "InstanceIds"
    values = [aws_instance.this[each.key].id]
  }

  depends_on = [aws_iam_role_policy.host]
}
