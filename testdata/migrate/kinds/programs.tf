# What a program in another language must get right beside main.tf: awkward text, typed secrets, lifecycle rules.

locals {
  awkward = "q\"uote' \\n `tick` $${a} %%{b} {c} 100% é😀 \u0001\u2028\ttfbridgetext0x\nend"
}

resource "sdk_thing" "class" {
  key   = "class"
  label = local.awkward
  width = -3
  ratio = 0.00000025
  notes = { (local.awkward) = "key", camelKey = "a", "dash-key" = "b", gone = null }

  lifecycle {
    prevent_destroy = true
    ignore_changes  = [old_label, notes["a \"b\".c"], serial]
  }
}

resource "fw_thing" "template" {
  key     = "template"
  label   = "${local.awkward} ${sdk_thing.class.serial} and {${sdk_thing.counted[0].serial}}"
  items   = ["/${sdk_thing.class.serial}", sdk_thing.class.id]
  enabled = sensitive(true)
  chip    = 9007199254740995
  notes   = { camelKey = "a", gone = null }

  lifecycle {
    replace_triggered_by = [sdk_thing.class.site]
  }
}

resource "fw_blocks" "hidden" {
  key = "hidden"
  gate {
    side        = "east"
    swing_angle = 45
  }

  lifecycle {
    ignore_changes = all
  }
}

resource "fw_nested" "hidden" {
  key   = "hidden"
  gates = sensitive([{ side = "hidden-side" }])
  grid  = [[1, 2], []]
}

resource "fw_dynamic" "plain" {
  key   = "plain"
  extra = { camelKey = [1, "two", true], snake_key = { "" = 1.5 } }
}

output "dashed-name" {
  value = { camelKey = sdk_thing.class.serial, list = [1, 2] }
}

output "default" {
  value = local.awkward
}

output "account" {
  value = 12345678901234567891
}
