module.east: east
module.west: west
aws_cloudwatch_log_group.app: logs
provider.aws.west: oregon
