variable "domain" {
  description = "The domain that the registrar delegates to this test bed."
  type        = string

  validation {
    condition     = can(regex("^([a-z0-9]([a-z0-9-]*[a-z0-9])?\\.)+[a-z0-9-]+\\.?$", lower(var.domain)))
    error_message = "Write the domain like pq.example.org, and an international one in its xn-- form."
  }
}

variable "region" {
  description = "The AWS region."
  type        = string
}

variable "secondaries" {
  description = "DNS-only machines, in other zones than the primary's. Most registrars want one."
  type        = number
  default     = 1

  validation {
    condition     = contains(range(50), var.secondaries)
    error_message = "Give a whole number from 0 to 49."
  }
}

variable "recursors_have_addresses" {
  description = "Give each recursor port 53 on addresses of its own, in place of ports 5300 and 5301."
  type        = bool
  default     = false
}

variable "settings" {
  description = "Any setting of .env.example but the addresses, without PQDNS_."
  type        = map(string)
  default     = {}

  validation {
    condition     = alltrue([for name, value in var.settings : can(regex("^[A-Z_]+=[\\w .:/,=-]*$", "${name}=${value}"))])
    error_message = "A setting's name is in capitals, and its value has only letters, digits, spaces and .:/,=_-"
  }
}

variable "primary_type" {
  description = "An x86-64 instance type with 8 GB or more, which building the images needs."
  type        = string
  default     = "m7i.large"
}

variable "secondary_type" {
  description = "An x86-64 instance type with 4 GB or more."
  type        = string
  default     = "c7i.large"
}

variable "data_gigabytes" {
  description = "The size of the primary's disk for the database and the keys."
  type        = number
  default     = 40
}

variable "snapshots_kept" {
  description = "How many daily snapshots of that disk to keep."
  type        = number
  default     = 14
}

variable "restore_snapshot" {
  description = "The id of a snapshot for a new deployment's disk to start from."
  type        = string
  default     = null
}
