output "registrar" {
  description = "The NS and glue records."
  value = join("\n", flatten([
    for name in keys(local.hosts) : [
      "${local.domain}. IN NS ${name}.${local.domain}.",
      "${name}.${local.domain}. IN A ${aws_eip.this["${name}/parent"].public_ip}",
      "${name}.${local.domain}. IN AAAA ${local.addresses["${name}/parent"].ipv6}",
    ]
  ]))
}

output "first_login" {
  description = "What to do next."
  value       = <<-TEXT
    The machines now build the images; /var/log/pqdns-deploy.log on each shows how far they are.
    Give the registrar the records, and then run: pqdns doctor ${local.domain}
    For a password to https://${local.domain}/login, run:
      aws ssm start-session --region ${var.region} --target ${aws_instance.this["ns1"].id}
      sudo docker exec pqdns-worker-1 manage password NAME
  TEXT
}

output "settings" {
  description = "The primary's .env, without PQDNS_."
  value       = local.settings
}
