output "registrar" {
  description = "The NS and glue records."
  value       = module.setup.printed
}

output "first_login" {
  description = "How to get a password."
  value       = "Run `docker exec ${local.project}-worker-1 manage password NAME`, and log in at https://${trimsuffix(var.domain, ".")}/login"
}
