terraform {
  required_providers {
    fw = { source = "example.test/acme/fw" }
  }
}

provider "fw" {
  region = "east"
}

provider "fw" {
  alias  = "far"
  region = "far ${var.site}"
}

variable "keeper" {}
variable "site" { default = "east" }

resource "null_resource" "other" {
  triggers = { site = var.site }
}

resource "fw_thing" "hub" {
  key   = "hub"
  label = "kept by ${var.keeper}"
  width = 2

  lifecycle {
    ignore_changes  = [width]
    prevent_destroy = true
  }
}

module "pens" {
  source   = "../pen"
  for_each = toset(["owls", "voles"])
  name     = each.key
  near     = fw_thing.hub.serial
}

data "fw_secret" "later" {
  key        = "later"
  depends_on = [fw_thing.hub]
}

resource "fw_cage" "line" {
  provider = fw.far
  count    = 2
  key      = "cage-${count.index}"
  animal   = count.index == 0 ? data.fw_secret.later.plain : null_resource.other.id
}

resource "fw_cage" "none" {
  count = 0
  key   = "none"
}

resource "fw_named" "triggered" {
  name = "triggered"

  lifecycle {
    replace_triggered_by = [null_resource.other]
  }
}

ephemeral "fw_lease" "pin" {
  key = "pin"
}

resource "fw_login" "door" {
  pin = ephemeral.fw_lease.pin.token
}

resource "fw_dynamic" "list" {
  extra = tolist(["a", "b"])
}

output "words" {
  value = provider::fw::join_words("-", var.keeper, "$${b}")
}

moved {
  from = fw_cage.row
  to   = fw_cage.line
}
