terraform {
  required_providers {
    fw = { source = "example.test/acme/fw" }
  }

  # It has no address, so any use of it fails.
  backend "http" {}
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
  width = 1

  lifecycle {
    ignore_changes  = [width]
    prevent_destroy = true
  }
}

module "pens" {
  source   = "../pen"
  for_each = toset(["owls", "bat cave"])
  name     = each.key
  near     = fw_thing.hub.serial
}

data "fw_secret" "later" {
  key        = "later"
  depends_on = [fw_thing.hub]
}

resource "fw_cage" "row" {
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

action "fw_notify" "opened" {
  config {
    value = fw_thing.hub.serial
  }
}

resource "terraform_data" "opening" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.fw_notify.opened]
    }
  }
}
