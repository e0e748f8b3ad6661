variable "name" {}
variable "cidr" {}
variable "zones" {}
variable "inboxes" {}

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

module "network" {
  source = "../network"
  name   = var.name
  cidr   = var.cidr
  zones  = var.zones
}

module "inbox" {
  source    = "../inbox"
  for_each  = toset(var.inboxes)
  name      = "${var.name}-${each.key}"
  topic_arn = aws_sns_topic.events.arn
}

resource "aws_sns_topic" "events" {
  name = "${var.name}-events"
}

output "vpc_id" {
  value = module.network.vpc_id
}

output "queue_urls" {
  value = { for key, inbox in module.inbox : key => inbox.url }
}
