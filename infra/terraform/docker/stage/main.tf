# Some services of docker-compose.yml, as containers. One with no `restart` runs once, to its end.

terraform {
  required_version = ">= 1.11"
  required_providers {
    docker = { source = "kreuzwerker/docker", version = "~> 4.2" }
  }
}

variable "stack" {
  description = "The project's name and services, and the images, networks and volumes made for them."
  type        = any
}

variable "names" {
  description = "The services of this stage."
  type        = set(string)
}

variable "environment" {
  description = "For each of them."
  type        = map(string)
  default     = {}
}

variable "after" {
  description = "The stage before. When that is made anew, so is this."
  type        = string
  default     = ""
}

locals {
  services = { for name in var.names : name => var.stack.services[name] }
}

resource "docker_container" "this" {
  for_each   = local.services
  name       = "${var.stack.project}-${each.key}-1"
  image      = var.stack.images[each.value.image]
  entrypoint = try(each.value.entrypoint, null)
  command    = try(each.value.command, null)
  env        = [for name, value in var.environment : "${name}=${value}"]

  restart      = try(each.value.restart, "no")
  must_run     = can(each.value.restart)
  wait         = can(each.value.restart)
  wait_timeout = 300
  attach       = !can(each.value.restart)
  logs         = !can(each.value.restart)

  stop_signal           = try(each.value.stop_signal, null)
  destroy_grace_seconds = trimsuffix(try(each.value.stop_grace_period, "10s"), "s")
  read_only             = each.value.read_only
  tmpfs                 = { for path in each.value.tmpfs : path => "" }
  shm_size              = try(each.value.shm_size / 1048576, null)
  security_opts         = each.value.security_opt
  log_driver            = each.value.logging.driver
  log_opts              = each.value.logging.options
  network_mode          = try(each.value.network_mode, "bridge")

  capabilities {
    drop = each.value.cap_drop
    add  = [for name in try(each.value.cap_add, []) : "CAP_${name}"]
  }

  dynamic "networks_advanced" {
    for_each = try(each.value.networks, {})
    content {
      name         = var.stack.networks[networks_advanced.key]
      aliases      = [each.key]
      ipv4_address = try(networks_advanced.value.ipv4_address, null)
    }
  }

  dynamic "volumes" {
    for_each = [for mount in each.value.volumes : split(":", mount)]
    content {
      volume_name    = var.stack.volumes[volumes.value[0]]
      container_path = volumes.value[1]
      read_only      = length(volumes.value) > 2
    }
  }

  dynamic "ports" {
    for_each = [for port in try(each.value.ports, []) : regex("^(.*):(\\d+):(\\d+)/?(\\w+)?$", port)]
    content {
      ip       = ports.value[0]
      external = ports.value[1]
      internal = ports.value[2]
      protocol = coalesce(ports.value[3], "tcp")
    }
  }

  labels {
    label = "pqdns.after"
    value = sha256(var.after)
  }

  lifecycle {
    postcondition {
      condition     = can(each.value.restart) || self.exit_code == 0
      error_message = "${each.key} failed: ${self.container_logs == null ? "" : self.container_logs}"
    }
  }
}

output "done" {
  description = "For the next stage's `after`."
  value       = join(" ", [for container in docker_container.this : container.id])
}

output "printed" {
  description = "The records among what the one-off containers printed."
  value = join("\n", flatten([
    for container in docker_container.this : regexall("[a-z0-9.-]+ IN [A-Z]+ \\S+", coalesce(container.container_logs, "-"))
  ]))
}
