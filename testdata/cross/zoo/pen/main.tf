terraform {
  required_providers {
    fw = { source = "example.test/acme/fw" }
  }
}

variable "name" {}
variable "near" {}

resource "fw_thing" "pen" {
  key     = replace(var.name, " ", "-")
  label   = "near ${var.near}"
  keepers = [var.near, "kim"]
}

resource "fw_blocks" "door" {
  key   = fw_thing.pen.key
  label = upper(fw_thing.pen.serial)

  # Not even their number is known in the first plan.
  dynamic "gate" {
    for_each = slice(split("-", fw_thing.pen.serial), 0, 2)
    content {
      side = gate.value
    }
  }
}
