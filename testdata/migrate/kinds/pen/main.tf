variable "key" {}

variable "label" {}

resource "fw_private" "gate" {
  key   = var.key
  label = var.label
}

resource "fw_thing" "lock" {
  key        = "lock-${var.key}"
  depends_on = [fw_private.gate]
}
