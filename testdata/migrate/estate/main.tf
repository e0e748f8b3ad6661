# A shop in two regions, to be applied on moto. Providers find it through AWS_ENDPOINT_URL.

provider "aws" {
  region                      = "us-east-1"
  s3_use_path_style           = true
  skip_credentials_validation = true
  skip_requesting_account_id  = true
}

provider "aws" {
  alias                       = "west"
  region                      = local.west
  s3_use_path_style           = true
  skip_credentials_validation = true
  skip_requesting_account_id  = true

  default_tags {
    tags = { coast = "west" }
  }
}

variable "database_password" {
  sensitive = true
  default   = "correct-horse-battery"
}

locals {
  west = "us-west-2"
}

module "east" {
  source  = "./site"
  name    = "east"
  cidr    = "10.1.0.0/16"
  zones   = ["us-east-1a", "us-east-1b"]
  inboxes = ["orders", "mail"]
}

module "west" {
  source    = "./site"
  providers = { aws = aws.west }
  name      = "west"
  cidr      = "10.2.0.0/16"
  zones     = ["us-west-2a", "us-west-2b"]
  inboxes   = ["orders"]
}

resource "aws_s3_bucket" "assets" {
  bucket = "shop-assets"

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_s3_bucket_versioning" "assets" {
  bucket = aws_s3_bucket.assets.id

  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_iam_role" "app" {
  name = "shop-app"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

data "aws_iam_policy_document" "assets" {
  statement {
    actions   = ["s3:GetObject"]
    resources = ["${aws_s3_bucket.assets.arn}/*"]
  }
}

resource "aws_iam_role_policy" "assets" {
  name   = "assets"
  role   = aws_iam_role.app.name
  policy = data.aws_iam_policy_document.assets.json
}

resource "aws_iam_instance_profile" "app" {
  name = "shop-app"
  role = aws_iam_role.app.name
}

resource "aws_dynamodb_table" "carts" {
  name         = "shop-carts"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "customer"

  attribute {
    name = "customer"
    type = "S"
  }
}

resource "aws_ssm_parameter" "password" {
  name  = "/shop/database/password"
  type  = "SecureString"
  value = var.database_password
}

resource "aws_cloudwatch_log_group" "app" {
  name              = "/shop/app"
  retention_in_days = 14
  tags              = { owner = "owls" }

  lifecycle {
    ignore_changes = [tags["owner"]]
  }
}

# In the second region by an argument of its own, and not by its provider.
resource "aws_sns_topic" "alarms" {
  name   = "shop-alarms"
  region = local.west
}

resource "aws_ssm_parameter" "vpc" {
  for_each = { east = module.east.vpc_id, west = module.west.vpc_id }
  name     = "/shop/${each.key}/vpc"
  type     = "String"
  value    = each.value
}

output "east_vpc" {
  value = module.east.vpc_id
}

output "west_queues" {
  value = module.west.queue_urls
}
