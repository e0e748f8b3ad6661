variable "name" {}
variable "topic_arn" {}

variable "policy" {
  default = null
}

resource "aws_sqs_queue" "this" {
  name                       = var.name
  visibility_timeout_seconds = 45
  policy                     = var.policy
}

resource "aws_sns_topic_subscription" "this" {
  topic_arn = var.topic_arn
  protocol  = "sqs"
  endpoint  = aws_sqs_queue.this.arn
}

output "url" {
  value = aws_sqs_queue.this.url
}
