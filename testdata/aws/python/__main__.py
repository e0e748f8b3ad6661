"""Uses what pulumi-aws adds to the Terraform provider. ../README.md lists the settings."""

import pulumi
import pulumi_aws as aws

config = pulumi.Config()
edition = config.get_int("edition") or 1


def allow(**statement):
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]}


account = aws.get_caller_identity_output()

# Storage: both tokens of a bucket, and both kinds of asset.
site = aws.s3.Bucket("Site", force_destroy=True, tags={"edition": str(edition)})
archive = aws.s3.BucketV2("archive", force_destroy=True)
page = aws.s3.BucketObjectv2(
    "index.html",
    bucket=site,  # A resource stands for its ID.
    source=pulumi.FileAsset("www/index.html"),
    content_type="text/html",
)
note = aws.s3.BucketObjectv2(
    "note",
    bucket=archive.bucket,
    key="notes/edition.txt",
    source=pulumi.StringAsset(f"edition {edition}"),
)
aws.s3.BucketPolicy(
    "site-policy",
    bucket=site.bucket,
    policy=allow(
        Principal={"AWS": pulumi.Output.format("arn:aws:iam::{0}:root", account.account_id)},
        Action="s3:GetObject",
        Resource=pulumi.Output.concat(site.arn, "/*"),
    ),
)
aws.s3.BucketPublicAccessBlock("archive-block", bucket=archive.bucket, block_public_acls=True)

# Access: policies as objects, and one from a data source.
role = aws.iam.Role(
    "worker",
    assume_role_policy=allow(
        Principal={"Service": "lambda.amazonaws.com"}, Action="sts:AssumeRole"
    ),
)
reading = aws.iam.Policy(
    "reading",
    policy=allow(Action=["s3:GetObject", "s3:ListBucket"][:edition], Resource="*"),
)
aws.iam.RolePolicyAttachment("worker-reading", role=role, policy_arn=reading.arn)
aws.iam.RolePolicy(
    "worker-logging", role=role.name, policy=allow(Action="logs:PutLogEvents", Resource="*")
)
auditor = aws.iam.User("auditor")
aws.iam.UserPolicy(
    "auditor-listing",
    user=auditor.name,
    policy=aws.iam.get_policy_document_output(
        statements=[{"actions": ["s3:ListBucket"], "resources": [site.arn]}]
    ).json,
)

# Functions: an archive that is put together here, and a folder.
assembled = aws.lambda_.Function(
    "assembled",
    role=role.arn,
    runtime=aws.lambda_.Runtime.PYTHON3D12,
    handler="index.handler",
    code=pulumi.AssetArchive(
        {
            "index.py": pulumi.StringAsset(f"def handler(event, context):\n    return {edition}\n"),
            "index.html": pulumi.FileAsset("www/index.html"),
            "library": pulumi.FileArchive("library"),
        }
    ),
)
folder = aws.lambda_.Function(
    "folder",
    role=role.arn,
    runtime=aws.lambda_.Runtime.PYTHON3D12,
    handler="index.handler",
    code=pulumi.FileArchive("handler"),
    environment={"variables": {"EDITION": str(edition)}},
)
logs = aws.cloudwatch.LogGroup("logs", retention_in_days=7 * edition)
nightly = aws.cloudwatch.EventRule("nightly", schedule_expression="rate(1 day)")
aws.cloudwatch.EventTarget("nightly-folder", rule=nightly.name, arn=folder.arn)
aws.lambda_.Permission(
    "nightly-may-invoke",
    function=folder.name,
    action="lambda:InvokeFunction",
    principal="events.amazonaws.com",
    source_arn=nightly.arn,
)

# Generated names with a suffix or a prefix.
orders = aws.sns.Topic("orders", fifo_topic=True)
key = aws.kms.Key("key", description="Seals the orders", deletion_window_in_days=7)
alias = aws.kms.Alias("orders-key", target_key_id=key.key_id)

# Network.
network = aws.ec2.Vpc("network", cidr_block="10.0.0.0/16")
aws.ec2.Subnet("subnet", vpc_id=network.id, cidr_block="10.0.1.0/24")
web = aws.ec2.SecurityGroup(
    "web",
    vpc_id=network.id,
    ingress=[{"protocol": "tcp", "from_port": 443, "to_port": 443, "cidr_blocks": ["10.0.0.0/16"]}],
)
targets = aws.lb.TargetGroup(
    "targets", vpc_id=network.id, port=80, protocol="HTTP", deregistration_delay=30 * edition
)

aws.dynamodb.Table(
    "animals",
    billing_mode="PAY_PER_REQUEST",
    hash_key="name",
    attributes=[{"name": "name", "type": "S"}],
)
parameter = aws.ssm.Parameter("edition", type="String", value=f"edition {edition}")

# Two more regions: one through a provider, one through the input.
west = aws.Provider(
    "west",
    region="us-west-2",
    s3_use_path_style=True,
    skip_credentials_validation=True,
    skip_requesting_account_id=True,
    default_tags={"tags": {"coast": "west"}},
)
replica = aws.s3.Bucket("replica", opts=pulumi.ResourceOptions(provider=west))
alerts = aws.sns.Topic("alerts", region="eu-west-1")

if existing := config.get("imported"):
    imported = aws.s3.Bucket(
        "imported", bucket=existing, opts=pulumi.ResourceOptions(import_=existing)
    )
    pulumi.export("importedArn", imported.arn)

for name, value in {
    "accountId": account.account_id,
    "siteBucket": site.bucket,
    "siteTags": site.tags_all,
    "archiveBucket": archive.bucket,
    "pageKey": page.key,
    "noteEtag": note.etag,
    "roleName": role.name,
    "assembledName": assembled.name,
    "assembledHash": assembled.code_sha256,
    "folderName": folder.name,
    "folderHash": folder.code_sha256,
    "logGroup": logs.name,
    "topicName": orders.name,
    "aliasName": alias.name,
    "groupName": web.name,
    "groupDescription": web.description,
    "targetGroupName": targets.name,
    "deregistrationDelay": targets.deregistration_delay,
    "parameterName": parameter.name,
    "replicaRegion": replica.region,
    "replicaTags": replica.tags_all,
    "alertsArn": alerts.arn,
}.items():
    pulumi.export(name, value)
