# The primary makes every secret, and writes here what one secondary needs. With a write-only
# placeholder, Terraform never keeps the value.
resource "aws_ssm_parameter" "invitation" {
  for_each         = local.secondaries
  name             = "/${local.name}/${each.key}"
  type             = "SecureString"
  value_wo         = "not written yet"
  value_wo_version = 1
}

data "aws_partition" "this" {}

locals {
  trusting = {
    for service in ["ec2", "dlm"] : service => jsonencode({
      Version   = "2012-10-17"
      Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "${service}.amazonaws.com" } }]
    })
  }
  # AWS's own policy for the agent would also let each machine read every parameter.
  agent = [
    "ssm:DescribeAssociation", "ssm:DescribeDocument", "ssm:GetDocument", "ssm:ListAssociations",
    "ssm:ListInstanceAssociations", "ssm:PutComplianceItems", "ssm:UpdateAssociationStatus",
    "ssm:UpdateInstanceAssociationStatus", "ssm:UpdateInstanceInformation", "ssmmessages:*", "ec2messages:*",
  ]
}

resource "aws_iam_role" "host" {
  for_each           = local.hosts
  name               = "${local.name}-${each.key}"
  assume_role_policy = local.trusting.ec2
}

resource "aws_iam_role_policy" "host" {
  for_each = local.hosts
  role     = aws_iam_role.host[each.key].id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = concat(
      [
        { Effect = "Allow", Action = local.agent, Resource = ["*"] },
        { Effect = "Allow", Action = ["s3:GetObject"], Resource = ["${aws_s3_bucket.source.arn}/*"] },
      ],
      [
        for name, parameter in aws_ssm_parameter.invitation :
        { Effect = "Allow", Action = [name == each.key ? "ssm:GetParameter" : "ssm:PutParameter"], Resource = [parameter.arn] }
        if contains(["ns1", name], each.key)
      ],
    )
  })
}

resource "aws_iam_instance_profile" "this" {
  for_each = local.hosts
  name     = aws_iam_role.host[each.key].name
  role     = aws_iam_role.host[each.key].name
}

resource "aws_iam_role" "snapshots" {
  name               = "${local.name}-snapshots"
  assume_role_policy = local.trusting.dlm
}

resource "aws_iam_role_policy_attachment" "snapshots" {
  role       = aws_iam_role.snapshots.name
  policy_arn = "arn:${data.aws_partition.this.partition}:iam::aws:policy/service-role/AWSDataLifecycleManagerServiceRole"
}
