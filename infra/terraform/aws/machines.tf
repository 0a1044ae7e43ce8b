data "aws_ami" "ubuntu" {
  most_recent = true
  # Canonical's account.
  owners = ["099720109477"]
  filter {
    name   = "name"
    values = ["ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-*"]
  }
}

resource "aws_instance" "this" {
  for_each             = local.hosts
  ami                  = data.aws_ami.ubuntu.id
  instance_type        = each.key == "ns1" ? var.primary_type : var.secondary_type
  iam_instance_profile = aws_iam_instance_profile.this[each.key].name
  tags                 = { Name = "${each.key}.${local.domain}" }

  primary_network_interface {
    network_interface_id = aws_network_interface.this[each.key].id
  }

  root_block_device {
    encrypted   = true
    volume_size = 40
    volume_type = "gp3"
  }

  metadata_options {
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  lifecycle {
    # The machine updates itself. A new image is no cause to replace it.
    ignore_changes = [ami]
  }

  # It has no way out without them.
  depends_on = [aws_eip.this, aws_default_route_table.this]
}

# The database and the secrets, apart from the machine so that they outlast it.
resource "aws_ebs_volume" "data" {
  availability_zone = aws_subnet.this[0].availability_zone
  size              = var.data_gigabytes
  type              = "gp3"
  encrypted         = true
  snapshot_id       = var.restore_snapshot
  final_snapshot    = true
  tags              = { Backup = local.name }

  lifecycle {
    ignore_changes = [snapshot_id]
  }
}

resource "aws_volume_attachment" "data" {
  device_name                    = "/dev/sdf"
  volume_id                      = aws_ebs_volume.data.id
  instance_id                    = aws_instance.this["ns1"].id
  stop_instance_before_detaching = true
}

resource "aws_dlm_lifecycle_policy" "data" {
  description        = "Daily snapshots of ${local.name}"
  execution_role_arn = aws_iam_role.snapshots.arn

  policy_details {
    resource_types = ["VOLUME"]
    target_tags    = aws_ebs_volume.data.tags

    schedule {
      name = "daily"
      create_rule {
        interval = 24
        times    = ["03:00"]
      }
      retain_rule {
        count = var.snapshots_kept
      }
    }
  }
}
