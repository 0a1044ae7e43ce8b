# The whole of docker-compose.yml on any Docker host: the provider's, or else DOCKER_HOST.
# The containers make their own secrets, so none is in the state.

terraform {
  required_version = ">= 1.11"
  required_providers {
    docker = { source = "kreuzwerker/docker", version = "~> 4.2" }
  }
}

module "source" {
  source = "../source"
}

locals {
  settings = merge(var.settings, {
    DOMAIN             = var.domain
    PARENT_ADDRESSES   = join(",", var.parent_addresses)
    CHILDREN_ADDRESSES = join(",", var.children_addresses)
  })
  environment = { for name, value in local.settings : "PQDNS_${name}" => value }

  # Fills in each ${NAME:-default}, as Compose does.
  pieces  = regexall("\\$\\{(\\w+):-([^}]*)\\}|([^$]+)", file("${module.source.root}/docker-compose.yml"))
  compose = yamldecode(join("", [for piece in local.pieces : piece[2] != null ? piece[2] : lookup(local.environment, piece[0], piece[1])]))
  project = local.compose.name

  services = { for name, service in local.compose.services : name => service if try(service.scale, 1) > 0 }
  targets  = { for service in values(local.services) : service.image => service.build if can(service.build) }
  # A service starts once the one-off containers that it waits for have ended.
  waits_for_prepare = [for name, service in local.services : name if can(service.depends_on.prepare)]
  storage           = setsubtract(keys(local.services), concat(["setup", "prepare"], local.waits_for_prepare))

  stack = {
    project  = local.project
    services = local.services
    images   = { for name, image in docker_image.this : name => image.image_id }
    networks = { for name, network in docker_network.this : name => network.name }
    volumes  = { for name, volume in docker_volume.this : name => volume.name }
  }
}

resource "docker_image" "this" {
  for_each = local.targets
  name     = each.key
  triggers = { source = module.source.digest }

  build {
    context      = abspath(module.source.root)
    dockerfile   = each.value.dockerfile
    target       = each.value.target
    build_args   = merge(each.value.args, var.build_arguments)
    network_mode = var.build_network
    version      = "2"
  }
}

# With Compose's names and labels, so that `docker compose run` works here too.
resource "docker_network" "this" {
  for_each = local.compose.networks
  name     = "${local.project}_${each.key}"
  internal = try(each.value.internal, false)
  options  = try(each.value.driver_opts, {})

  ipam_config {
    subnet   = each.value.ipam.config[0].subnet
    gateway  = each.value.ipam.config[0].gateway
    ip_range = each.value.ipam.config[0].ip_range
  }

  dynamic "labels" {
    for_each = { project = local.project, network = each.key }
    content {
      label = "com.docker.compose.${labels.key}"
      value = labels.value
    }
  }

  lifecycle {
    # Later engines add options of their own.
    ignore_changes = [options]
  }
}

resource "docker_volume" "this" {
  for_each = local.compose.volumes
  name     = "${local.project}_${each.key}"

  dynamic "labels" {
    for_each = { project = local.project, volume = each.key }
    content {
      label = "com.docker.compose.${labels.key}"
      value = labels.value
    }
  }

  lifecycle {
    # One that a restore has made is taken over. To replace it would lose the keys.
    ignore_changes = all
  }
}

module "setup" {
  source      = "./stage"
  stack       = local.stack
  names       = ["setup"]
  environment = local.environment
}

module "storage" {
  source = "./stage"
  stack  = local.stack
  names  = local.storage
  after  = module.setup.done
}

module "prepare" {
  source = "./stage"
  stack  = local.stack
  names  = ["prepare"]
  after  = module.storage.done
}

module "services" {
  source = "./stage"
  stack  = local.stack
  names  = local.waits_for_prepare
  after  = module.prepare.done
}
