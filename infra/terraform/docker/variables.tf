variable "domain" {
  description = "The domain that the registrar delegates to this test bed."
  type        = string
}

variable "parent_addresses" {
  description = "For the parent zone and the site: one IPv4 address, and one IPv6 if there is any. Behind NAT, PUBLIC=LOCAL."
  type        = list(string)
}

variable "children_addresses" {
  description = "The same for the test zones. They must differ from the parent's."
  type        = list(string)
}

variable "settings" {
  description = "Any other setting of .env.example, without PQDNS_."
  type        = map(string)
  default     = {}
}

variable "build_arguments" {
  description = "For the Dockerfile: BASE_IMAGE, POSTGRES_IMAGE and so on."
  type        = map(string)
  default     = {}
}

variable "build_network" {
  description = "The network mode of the build's steps."
  type        = string
  default     = "default"
}
