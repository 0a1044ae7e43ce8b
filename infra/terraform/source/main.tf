# The files that the images are built from: those that .dockerignore lets through.

terraform {
  required_version = ">= 1.11"
}

locals {
  root    = "${path.module}/../../.."
  rules   = split("\n", file("${local.root}/.dockerignore"))
  allowed = [for rule in local.rules : trimprefix(rule, "!") if startswith(rule, "!")]
  found   = flatten([for name in local.allowed : [fileset(local.root, name), fileset(local.root, "${name}/**")]])
  files = sort(concat(
    [".dockerignore", "docker-compose.secondary.yml"],
    [for name in local.found : name if !can(regex("/(__pycache__|tests)/|\\.so$", name))],
  ))
}

output "root" {
  description = "The checkout."
  value       = local.root
}

output "files" {
  description = "Their paths in the checkout."
  value       = local.files
}

output "digest" {
  description = "It changes whenever one of them does."
  value       = sha256(join("", [for name in local.files : "${name} ${filesha256("${local.root}/${name}")}"]))
}
