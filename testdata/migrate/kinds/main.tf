# Each kind of address, mark and value that a state file can hold, on the fixture providers.

provider "sdk" {
  region = "east"
}

provider "sdk" {
  alias  = "west"
  region = "west"
}

variable "hidden" {
  sensitive = true
  default   = { note = "hidden-note\n", code = "007", width = 4711, items = ["hidden-item"] }
}

module "pen" {
  source   = "./pen"
  for_each = toset(["a.b", "arn:x::$${y}"])
  key      = md5(each.key)
  label    = sdk_thing.counted[1].serial
}

resource "sdk_thing" "counted" {
  count    = 2
  key      = "counted-${count.index}"
  depth    = 0
  password = "password-${count.index}"
}

resource "sdk_thing" "west" {
  provider = sdk.west
  key      = "west"
  label    = sdk_thing.counted[0].token
  notes    = { "$${key}" = "$${text} $$ $", open = "yes", closed = var.hidden.note, code = var.hidden.code }
}

resource "fw_thing" "each" {
  for_each = toset(["x \"y\"", "0"])
  key      = md5(each.key)
  label    = ""
  width    = var.hidden.width
  ratio    = 0.1
  items    = var.hidden.items
  notes    = { "fn::secret" = "2024_01" }
}

resource "sdk_blocks" "blocks" {
  roof {
    material = "tin"
    code     = "roof-code"
  }
  gate {
    side = var.hidden.note
  }
  feed {
    food   = "hay"
    recipe = "feed-recipe"
  }
}

resource "fw_nested" "nested" {
  pens     = { north = { animal_name = "emu", code = "pen-code" } }
  feeds    = [{ food = "hay" }]
  position = { east_west = var.hidden.width, north_south = 2 }
}

resource "fw_dynamic" "dynamic" {
  extra = { list = tolist(["a"]), map = tomap({ k = var.hidden.note }) }
}

resource "sdk_script" "script" {
  body = "echo hello"
}

resource "sdk_tank" "tank" {
  litres = 90
}

resource "fw_login" "login" {
  pin         = "write-only-pin"
  pin_version = 1
}

resource "fw_identified" "identified" {
  label = "known"
}

resource "fw_no_id" "no_id" {
  label    = sensitive("{\"json\": true}")
  password = ""
}

data "sdk_settings" "settings" {}

output "serials" {
  value = sdk_thing.counted[*].serial
}

output "position" {
  value     = fw_nested.nested.position
  sensitive = true
}
